package io.tiercel.internal.client;

import io.tiercel.api.Action;
import io.tiercel.api.AsyncCache;
import io.tiercel.api.BloomFilter;
import io.tiercel.api.BulkLoader;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheEntry;
import io.tiercel.api.CacheStats;
import io.tiercel.api.HotKey;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Loader;
import io.tiercel.api.WarmUp;
import io.tiercel.api.WriteQueue;
import io.tiercel.internal.key.CacheKeyFactory;
import io.tiercel.internal.l1.LocalCache;
import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.model.Batches;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.ClientState;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResults;
import io.tiercel.internal.prefetch.Prefetcher;
import io.tiercel.internal.prefetch.WarmUpRun;
import io.tiercel.internal.read.CacheReader;
import io.tiercel.internal.read.ReadResultResolver;
import io.tiercel.internal.read.ReadRouter;
import io.tiercel.internal.read.SequentialLoads;
import io.tiercel.internal.redisonly.AtomicUpdater;
import io.tiercel.internal.sliding.SlidingTtl;
import io.tiercel.internal.write.PutEntry;
import io.tiercel.internal.write.WritePolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The public cache. It answers plain L1 hits itself, and hands other reads to {@link ReadRouter} and writes to the {@link WritePolicy}. */
final class TieredCache<K, V> implements Cache<K, V> {
    final Checks checks;
    final CacheKeyFactory<K> keyFactory;
    final ReadRouter<K, V> reader;
    final ReadResultResolver<K, V> resolver;

    /** {@link #reader}, with any feature that wraps whole reads. */
    private final CacheReader<K, V> reads;

    final Prefetcher<K, V> prefetcher;
    private final ClientState clientState;
    private final LocalCache<V> localCache;
    private final boolean identityKeys;
    private final @Nullable LoadSource<K, V> builderSource;
    private final CacheFactory<K, V> factory;
    private final WritePolicy<K, V> writePolicy;
    private final @Nullable AtomicUpdater<K, V> atomicUpdater;
    private final PendingWrites pendingWrites;
    private final AsyncView<K, V> async;

    TieredCache(
            CacheFactory<K, V> factory,
            ReadRouter<K, V> reader,
            CacheReader<K, V> reads,
            ReadResultResolver<K, V> resolver,
            WritePolicy<K, V> writePolicy,
            @Nullable AtomicUpdater<K, V> atomicUpdater) {
        this.reads = reads;
        this.atomicUpdater = atomicUpdater;
        this.pendingWrites = factory.client.asyncCalls.writes;
        this.checks = factory.options.checks;
        this.clientState = factory.client.state;
        this.keyFactory = factory.keyFactory;
        this.identityKeys = keyFactory.ids().isIdentity();
        this.builderSource = factory.options.getLoadSource();
        this.localCache = resolver.singleFlight().localCache;
        this.reader = reader;
        this.resolver = resolver;
        this.factory = factory;
        this.writePolicy = writePolicy;
        this.prefetcher = new Prefetcher<>(reader.context(), keyFactory, reader.withoutBypass(), this::requireSource);
        this.async = new AsyncView<>(this, factory.client, factory.client.asyncCalls.new CallQueue(checks));
    }

    @Override
    public String name() {
        return keyFactory.cacheName();
    }

    /** A key of the wrong class equals none in L1, so only a miss needs to check it. */
    @Nullable
    LocalEntry<V> getIfFresh(K key) {
        LocalEntry<V> entry = localCache.getIfFresh(
                identityKeys && key != null ? key : keyFactory.ids().toLocalKey(key));
        return entry != null && (clientState.isFastPathEnabled() || mayUseL1()) ? entry : null;
    }

    private boolean mayUseL1() {
        clientState.checkOpen();
        return reader.usesSharedTiers() && !pendingWrites.hasOwnWrites();
    }

    @Override
    public @Nullable V get(K key) {
        LocalEntry<V> hit = getIfFresh(key);
        return hit != null
                ? resolver.resolveHit(key, hit)
                : readEntry(key, requireSource()).value();
    }

    @Override
    public @Nullable V get(K key, Loader<? super K, ? extends V> loader) {
        checks.requireNonNull("loader", loader);
        LocalEntry<V> hit = getIfFresh(key);
        return hit != null
                ? resolver.resolveHit(key, hit)
                : readEntry(key, new LoadSource<>(loader, null, LoadSource.Origin.CALLER))
                        .value();
    }

    @Override
    public CacheEntry<V> getEntry(K key) {
        var _ = getIfFresh(key); // Records the read with L1's eviction policy.
        return readEntry(key, requireSource());
    }

    private CacheEntry<V> readEntry(K key, LoadSource<K, V> source) {
        CacheKey<K> cacheKey = createKeyForRead(key);
        return resolveResult(cacheKey, reads.readEntries(List.of(cacheKey), source), true);
    }

    @Override
    public @Nullable V getIfPresent(K key) {
        LocalEntry<V> hit = getIfFresh(key);
        if (hit != null) {
            return resolver.resolveHit(key, hit);
        }
        CacheKey<K> cacheKey = createKeyForRead(key);
        return resolveResult(cacheKey, reads.peekEntries(List.of(cacheKey)), false)
                .value();
    }

    @Override
    public @Nullable V getFresh(K key) {
        CacheKey<K> cacheKey = createKeyForRead(key);
        return resolveResult(cacheKey, reader.reloadEntries(List.of(cacheKey), requireSource()), false)
                .value();
    }

    @Override
    public Map<K, V> getAll(Collection<? extends K> keys) {
        return readValues(keys, this::requireSource);
    }

    @Override
    public Map<K, V> getAll(Collection<? extends K> keys, BulkLoader<K, V> loader) {
        checks.requireNonNull("loader", loader);
        return readValues(keys, () -> new LoadSource<>(null, loader, LoadSource.Origin.CALLER));
    }

    private Map<K, V> readValues(Collection<? extends K> keys, Supplier<LoadSource<K, V>> source) {
        clientState.checkOpen();
        // A miss keeps its position with null until it is read.
        Map<K, @Nullable V> found = LinkedHashMap.newLinkedHashMap(
                checks.requireNonNull("keys", keys).size());
        List<K> misses = new ArrayList<>();
        for (K key : keys) {
            if (!found.containsKey(key)) {
                LocalEntry<V> hit = getIfFresh(key);
                found.put(key, hit == null ? null : resolver.resolveHit(key, hit));
                if (hit == null) {
                    misses.add(key);
                }
            }
        }
        // Each batch is resolved before the next is read, so that a huge call retains little beyond its values.
        SequentialLoads<K, V> sequence = new SequentialLoads<>(reader.context());
        for (List<K> batch : Batches.partition(misses, LoadSource.MAX_BATCH_SIZE)) {
            List<CacheKey<K>> cacheKeys = keyFactory.createKeys(batch);
            pendingWrites.awaitKeysForRead(reader.context(), cacheKeys);
            ReadResults<K, V> results = sequence.loadBatch(
                    identityKeys ? cacheKeys : cacheKeys.stream().distinct().toList(),
                    distinctKeys -> reads.readEntries(distinctKeys, source.get()),
                    reads::peekEntries);
            long now = reader.context().now();
            for (CacheKey<K> key : cacheKeys) {
                found.put(
                        key.key(),
                        resolver.resolveResult(key, results.get(key), true, now).value());
            }
        }
        found.values().removeIf(Objects::isNull);
        return found;
    }

    @Override
    public CompletableFuture<Void> refresh(K key) {
        clientState.checkOpen();
        return async.refresh(checks.requireNonNull("key", key));
    }

    @Override
    public Invalidation update(K key, Action write) {
        return writePolicy.updateEntries(List.of(createKeyForWrite(key)), checks.requireNonNull("write", write));
    }

    @Override
    public Invalidation invalidate(K key) {
        return invalidateAll(Collections.singletonList(key));
    }

    @Override
    public Invalidation invalidateAll(Collection<? extends K> keys) {
        clientState.checkOpen();
        List<CacheKey<K>> cacheKeys = keyFactory.createKeys(checks.requireNonNull("keys", keys));
        pendingWrites.awaitKeys(reader.context(), cacheKeys);
        return writePolicy.updater().invalidateKeys(cacheKeys);
    }

    @Override
    public Invalidation clear() {
        clientState.checkOpen();
        pendingWrites.awaitCaches(name()::equals);
        return writePolicy.updater().clearCache();
    }

    @Override
    public Invalidation put(K key, V value) {
        return putAll(Collections.singletonMap(key, value));
    }

    @Override
    public Invalidation put(K key, V value, Duration ttl) {
        if (reader.context().expiry().ttlPolicy() instanceof SlidingTtl || factory.writeQueue != null) {
            throw checks.rejectCall(
                    "with sliding() or write-behind a put does not decide the TTL; call put(key, value)");
        }
        return putValues(Collections.singletonMap(key, value), checks.requirePositive("ttl", ttl));
    }

    @Override
    public Invalidation putAll(Map<? extends K, ? extends V> values) {
        return putValues(values, null);
    }

    private Invalidation putValues(Map<? extends K, ? extends V> values, @Nullable Duration ttl) {
        clientState.checkOpen();
        Map<CacheKey<K>, PutEntry<K, V>> entries = new LinkedHashMap<>();
        checks.requireNonNull("values", values).forEach((key, value) -> {
            checks.requireNonNull("a put's value (use remove to delete)", value);
            CacheKey<K> cacheKey = keyFactory.createKey(key);
            entries.put(cacheKey, new PutEntry<>(cacheKey, value, factory.encoder.encodeEntry(key, value, true, ttl)));
        });
        pendingWrites.awaitKeys(reader.context(), entries.keySet());
        Invalidation result =
                entries.isEmpty() ? Invalidation.DONE : writePolicy.putEntries(new ArrayList<>(entries.values()));
        reader.context().metrics().increment(CacheEvent.PUT, entries.size());
        return result;
    }

    @Override
    public Invalidation remove(K key) {
        return writePolicy.removeEntries(List.of(createKeyForWrite(checks.requireNonNull("key", key))));
    }

    @Override
    public @Nullable V putIfAbsent(K key, V value) {
        return requireAtomicUpdater().putIfAbsent(createKeyForWrite(key), checks.requireNonNull("value", value));
    }

    @Override
    public boolean replace(K key, V expectedValue, V newValue) {
        return requireAtomicUpdater()
                .replace(
                        createKeyForWrite(key),
                        checks.requireNonNull("expectedValue", expectedValue),
                        checks.requireNonNull("newValue", newValue));
    }

    @Override
    public @Nullable V getAndRemove(K key) {
        return requireAtomicUpdater().getAndRemove(createKeyForWrite(key));
    }

    @Override
    public @Nullable V compute(K key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
        return requireAtomicUpdater().compute(createKeyForWrite(key), checks.requireNonNull("function", function));
    }

    private AtomicUpdater<K, V> requireAtomicUpdater() {
        return requireOption(
                atomicUpdater,
                "atomic operations need a cache that is its values' only store: with Redis or L1, and no loader, writer, Bloom filter or strong(). Change a database row with update(...), or under a lock");
    }

    @Override
    public AsyncCache<K, V> async() {
        return async;
    }

    @Override
    public WarmUp<K> warmUp(Iterable<? extends K> keys) {
        return new WarmUpRun<>(prefetcher, keys);
    }

    @Override
    public List<HotKey<K>> hotKeys(int count) {
        return resolver.sample().listHotKeys(checks.requireAtLeast("count", count, 1), keyFactory.ids()::toLocalKey);
    }

    @Override
    public BloomFilter<K> bloomFilter() {
        return requireOption(factory.bloomFilter, "it was built without bloomFilter(...) or localBloomFilter(...)");
    }

    @Override
    public WriteQueue<K, V> writeQueue() {
        return requireOption(factory.writeQueue, "it was built without writeBehind(...)");
    }

    LoadSource<K, V> requireSource() {
        return requireOption(
                builderSource, "it has no loader; give the builder loader(...), pass one to get, or use getIfPresent");
    }

    private <T> T requireOption(@Nullable T option, String problem) {
        clientState.checkOpen();
        if (option == null) {
            throw checks.rejectCall(problem);
        }
        return option;
    }

    CacheEntry<V> resolveResult(CacheKey<K> key, ReadResults<K, V> results, boolean fallbackAllowed) {
        return resolver.resolveResult(
                key, results.get(key), fallbackAllowed, reader.context().now());
    }

    /** Also waits for the asynchronous writes of the key that this thread has submitted. */
    private CacheKey<K> createKeyForWrite(K key) {
        CacheKey<K> cacheKey = createKey(key);
        pendingWrites.awaitKeys(reader.context(), List.of(cacheKey));
        return cacheKey;
    }

    private CacheKey<K> createKeyForRead(K key) {
        CacheKey<K> cacheKey = createKey(key);
        if (!clientState.isFastPathEnabled()) {
            pendingWrites.awaitKeysForRead(reader.context(), List.of(cacheKey));
        }
        return cacheKey;
    }

    private CacheKey<K> createKey(K key) {
        clientState.checkOpen();
        return keyFactory.createKey(key);
    }

    @Override
    public CacheStats stats() {
        return reader.context().metrics().createSnapshot(localCache.estimateSize());
    }

    @Override
    public String toString() {
        return checks.owner();
    }
}
