package io.tiercel.internal.client;

import static java.util.Objects.requireNonNullElse;

import io.tiercel.api.BulkLoader;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.CacheException;
import io.tiercel.api.CacheWriter;
import io.tiercel.api.Codec;
import io.tiercel.api.Loader;
import io.tiercel.api.SequencedWriter;
import io.tiercel.api.ValueUpgrader;
import io.tiercel.internal.bloom.BloomMissFilter;
import io.tiercel.internal.format.ChunkRef;
import io.tiercel.internal.l1.LocalCache;
import io.tiercel.internal.l2.ChunkStore;
import io.tiercel.internal.load.LoadLimiter;
import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.StorageMode;
import io.tiercel.internal.monitoring.Auditor;
import io.tiercel.internal.prefetch.PinnedKeys;
import io.tiercel.internal.writebehind.RedisWriteQueue;
import io.tiercel.internal.writebehind.UnsequencedWriter;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.ObjectMapper;

/** The cache builder: it checks and holds the options, and {@link CacheFactory} builds a cache from them. */
final class CacheOptions<K, V> implements CacheBuilder<K, V> {
    private static final int MAX_VERSION = 999_999_999;
    private static final Duration DEFAULT_ABSENT_TTL = Duration.ofSeconds(60);

    private static final long DEFAULT_LOCAL_SIZE = 10_000;

    final String name;
    final Class<K> keyType;
    final Type valueType;
    final Checks checks;
    private final ClientRuntime client;

    int version = 1;
    int chunkSize = ChunkStore.DEFAULT_CHUNK_BYTES;
    boolean shareValues;
    boolean strong;
    Duration staleFor = Duration.ZERO;
    Duration staleOnError = Duration.ZERO;
    Duration localMaxAge = Duration.ofSeconds(60);
    Duration loadTimeout = Duration.ofSeconds(30);
    RedisWriteQueue.Settings queue =
            new RedisWriteQueue.Settings(500, Duration.ofMillis(100), 100_000, Duration.ofSeconds(5));
    Auditor.@Nullable Settings audit;
    PinnedKeys.@Nullable Settings<K> pinned;

    public @Nullable Duration ttl;
    public @Nullable Function<? super V, Duration> ttlFrom;
    public @Nullable Duration slidingLimit;
    public @Nullable Long localSize;
    public @Nullable Long localBytes;
    public @Nullable Codec<V> codec;
    public @Nullable ObjectMapper objectMapper;
    public @Nullable Function<? super K, String> keyMapper;
    public @Nullable BiFunction<? super K, ? super V, ? extends Collection<String>> tags;
    public @Nullable Function<? super K, ? extends Collection<String>> keyTags;
    public @Nullable CacheWriter<K, V> writer;

    @Nullable
    SequencedWriter<K, V> writeBehind;

    @Nullable
    ValueUpgrader<V> upgrader;

    boolean plainIds;
    BloomMissFilter.@Nullable Settings<K> bloom;
    public @Nullable BiFunction<? super K, ? super CacheException, ? extends @Nullable V> fallback;
    private @Nullable Duration absentTtl;
    private @Nullable Loader<? super K, ? extends V> loader;
    private @Nullable BulkLoader<K, V> bulkLoader;
    private boolean detachedLoads;
    private int maxConcurrentLoads = 32;
    private int maxLoadsPerSecond;
    private int breakerFailures;
    private Duration breakerPause = Duration.ZERO;

    CacheOptions(ClientRuntime client, String name, Class<K> keyType, Type valueType) {
        this.client = client;
        this.name = name;
        this.keyType = keyType;
        this.valueType = valueType;
        this.checks = Checks.ofCache(name);
    }

    /** Any option that only makes sense with a database says that there is one. */
    StorageMode getStorageMode(boolean hasRedis) {
        if (getLoadSource() != null || writer != null || writeBehind != null || bloom != null || strong) {
            return StorageMode.DATABASE;
        }
        return hasRedis ? StorageMode.REDIS_ONLY : StorageMode.LOCAL_ONLY;
    }

    @Nullable
    LoadSource<K, V> getLoadSource() {
        return loader == null && bulkLoader == null
                ? null
                : new LoadSource<>(loader, bulkLoader, LoadSource.Origin.BUILDER);
    }

    LoadLimiter.Limits getLoadLimits() {
        return new LoadLimiter.Limits(
                detachedLoads, maxConcurrentLoads, maxLoadsPerSecond, breakerFailures, breakerPause);
    }

    Duration getAbsentTtl() {
        return requireNonNullElse(
                absentTtl, ttl != null && ttl.compareTo(DEFAULT_ABSENT_TTL) < 0 ? ttl : DEFAULT_ABSENT_TTL);
    }

    LocalCache.Capacity getLocalCapacity() {
        long entries = strong ? 0 : requireNonNullElse(localSize, DEFAULT_LOCAL_SIZE);
        return new LocalCache.Capacity(requireNonNullElse(localBytes, entries), localBytes != null);
    }

    boolean hasSharedFilter() {
        return bloom != null && bloom.shared();
    }

    @Override
    public CacheBuilder<K, V> version(int version) {
        if (version < 1 || version > MAX_VERSION) {
            throw checks.rejectArgument("version is " + version + "; give from 1 to " + MAX_VERSION);
        }
        this.version = version;
        return this;
    }

    @Override
    public CacheBuilder<K, V> ttl(Duration ttl) {
        this.ttl = checks.requirePositive("ttl", ttl);
        return this;
    }

    @Override
    public CacheBuilder<K, V> ttlFrom(Function<? super V, Duration> ttl) {
        ttlFrom = checks.requireNonNull("ttlFrom", ttl);
        return this;
    }

    @Override
    public CacheBuilder<K, V> absentTtl(Duration ttl) {
        absentTtl = checks.requireNonNegative("absentTtl", ttl);
        return this;
    }

    @Override
    public CacheBuilder<K, V> staleFor(Duration window) {
        staleFor = checks.requireNonNegative("staleFor", window);
        return this;
    }

    @Override
    public CacheBuilder<K, V> staleOnError(Duration window) {
        staleOnError = checks.requireNonNegative("staleOnError", window);
        return this;
    }

    @Override
    public CacheBuilder<K, V> sliding() {
        return sliding(Checks.MAX_DURATION);
    }

    @Override
    public CacheBuilder<K, V> sliding(Duration absoluteLimit) {
        slidingLimit = checks.requirePositive("the limit of sliding", absoluteLimit);
        return this;
    }

    @Override
    public CacheBuilder<K, V> localSize(long entries) {
        localSize = checks.requireAtLeast("localSize", entries, 0);
        return this;
    }

    @Override
    public CacheBuilder<K, V> localBytes(long bytes) {
        localBytes = checks.requireAtLeast("localBytes", bytes, 0);
        return this;
    }

    @Override
    public CacheBuilder<K, V> localMaxAge(Duration age) {
        localMaxAge = checks.requirePositive("localMaxAge", age);
        return this;
    }

    @Override
    public CacheBuilder<K, V> shareValues() {
        shareValues = true;
        return this;
    }

    @Override
    public CacheBuilder<K, V> codec(Codec<V> codec) {
        this.codec = checks.requireNonNull("codec", codec);
        return this;
    }

    @Override
    public CacheBuilder<K, V> objectMapper(ObjectMapper mapper) {
        objectMapper = checks.requireNonNull("objectMapper", mapper);
        return this;
    }

    @Override
    public CacheBuilder<K, V> keyMapper(Function<? super K, String> mapper) {
        keyMapper = checks.requireNonNull("keyMapper", mapper);
        return this;
    }

    @Override
    public CacheBuilder<K, V> chunkSize(int bytes) {
        chunkSize = checks.requireAtLeast("chunkSize", bytes, ChunkRef.MIN_CHUNK_BYTES);
        return this;
    }

    @Override
    public CacheBuilder<K, V> tags(BiFunction<? super K, ? super V, ? extends Collection<String>> tags) {
        this.tags = checks.requireNonNull("tags", tags);
        return this;
    }

    @Override
    public CacheBuilder<K, V> keyTags(Function<? super K, ? extends Collection<String>> tags) {
        keyTags = checks.requireNonNull("keyTags", tags);
        return this;
    }

    @Override
    public CacheBuilder<K, V> loader(Loader<? super K, ? extends V> loader) {
        this.loader = checks.requireNonNull("loader", loader);
        return this;
    }

    @Override
    public CacheBuilder<K, V> bulkLoader(BulkLoader<K, V> loader) {
        bulkLoader = checks.requireNonNull("bulkLoader", loader);
        return this;
    }

    @Override
    public CacheBuilder<K, V> writer(CacheWriter<K, V> writer) {
        this.writer = checks.requireNonNull("writer", writer);
        return this;
    }

    @Override
    public CacheBuilder<K, V> writeBehind(CacheWriter<K, V> writer) {
        writeBehind = new UnsequencedWriter<>(checks.requireNonNull("writeBehind", writer));

        return this;
    }

    @Override
    public CacheBuilder<K, V> writeBehindSequenced(SequencedWriter<K, V> writer) {
        writeBehind = checks.requireNonNull("writeBehindSequenced", writer);

        return this;
    }

    @Override
    public CacheBuilder<K, V> upgradeWith(ValueUpgrader<V> upgrader) {
        this.upgrader = checks.requireNonNull("upgradeWith", upgrader);
        return this;
    }

    @Override
    public CacheBuilder<K, V> plainIds() {
        plainIds = true;
        return this;
    }

    @Override
    public CacheBuilder<K, V> writeBehindBatch(int keys, Duration pause) {
        checks.requireAtLeast("writeBehindBatch", keys, 1);
        checks.requirePositive("the pause of writeBehindBatch", pause);
        queue = new RedisWriteQueue.Settings(keys, pause, queue.capacity(), queue.capacityWait());
        return this;
    }

    @Override
    public CacheBuilder<K, V> writeBehindCapacity(int keys, Duration wait) {
        checks.requireAtLeast("writeBehindCapacity", keys, 1);
        checks.requireNonNegative("the wait of writeBehindCapacity", wait);
        queue = new RedisWriteQueue.Settings(queue.batchSize(), queue.pause(), keys, wait);
        return this;
    }

    @Override
    public CacheBuilder<K, V> bloomFilter(
            long expectedIds, double errorRate, Callable<? extends Stream<? extends K>> allIds) {
        return setBloomFilter(true, expectedIds, errorRate, allIds);
    }

    @Override
    public CacheBuilder<K, V> localBloomFilter(
            long expectedIds, double errorRate, Callable<? extends Stream<? extends K>> allIds) {
        return setBloomFilter(false, expectedIds, errorRate, allIds);
    }

    @Override
    public CacheBuilder<K, V> pinned(Duration period, Callable<? extends Collection<? extends K>> keys) {
        pinned = new PinnedKeys.Settings<>(
                checks.requirePositive("the period of pinned", period), checks.requireNonNull("keys", keys));
        return this;
    }

    @Override
    public CacheBuilder<K, V> loadTimeout(Duration timeout) {
        loadTimeout = checks.requirePositive("loadTimeout", timeout);
        detachedLoads = true;
        return this;
    }

    @Override
    public CacheBuilder<K, V> maxConcurrentLoads(int loads) {
        maxConcurrentLoads = checks.requireAtLeast("maxConcurrentLoads", loads, 1);
        return this;
    }

    @Override
    public CacheBuilder<K, V> maxLoadsPerSecond(int loads) {
        maxLoadsPerSecond = Math.min(1_000_000_000, checks.requireAtLeast("maxLoadsPerSecond", loads, 1));
        return this;
    }

    @Override
    public CacheBuilder<K, V> loaderBreaker(int failures, Duration pause) {
        breakerFailures = checks.requireAtLeast("the failures of loaderBreaker", failures, 1);
        breakerPause = checks.requirePositive("the pause of loaderBreaker", pause);
        return this;
    }

    @Override
    public CacheBuilder<K, V> fallback(BiFunction<? super K, ? super CacheException, ? extends @Nullable V> fallback) {
        this.fallback = checks.requireNonNull("fallback", fallback);
        return this;
    }

    @Override
    public CacheBuilder<K, V> strong() {
        strong = true;
        return this;
    }

    @Override
    public CacheBuilder<K, V> audit(double share, Duration grace) {
        if (!(share > 0 && share <= 1)) {
            throw checks.rejectArgument(
                    "the share of audit is " + share + "; give a fraction above 0 and up to 1, such as 0.001");
        }
        audit = new Auditor.Settings(share, checks.requirePositive("the grace time of audit", grace));
        return this;
    }

    private CacheBuilder<K, V> setBloomFilter(
            boolean shared, long expectedIds, double errorRate, Callable<? extends Stream<? extends K>> allIds) {
        checks.requireAtLeast("expectedIds", expectedIds, 1);
        if (!(errorRate >= 1e-9 && errorRate <= 0.5)) {
            throw checks.rejectArgument(
                    "errorRate is " + errorRate + "; give a fraction from 1e-9 to 0.5, such as 0.01");
        }
        var settings = new BloomMissFilter.Settings<K>(
                shared, expectedIds, errorRate, checks.requireNonNull("allIds", allIds));
        if (settings.countBits() >= BloomMissFilter.Settings.MAX_BITS - 1024) {
            throw checks.rejectArgument("a Bloom filter of " + expectedIds
                    + " ids at that error rate would take over 512 MB; allow more errors");
        }
        bloom = settings;
        return this;
    }

    @Override
    public Cache<K, V> build() {
        new OptionConflicts(this).checkOptions();
        return client.openCache(this);
    }
}
