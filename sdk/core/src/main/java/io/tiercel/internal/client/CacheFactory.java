package io.tiercel.internal.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.SequencedWriter;
import io.tiercel.internal.bloom.BloomMissFilter;
import io.tiercel.internal.bloom.LocalFilter;
import io.tiercel.internal.bloom.SharedFilter;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.ThrottledLog;
import io.tiercel.internal.key.CacheKeyFactory;
import io.tiercel.internal.key.IdDigests;
import io.tiercel.internal.key.IdFormat;
import io.tiercel.internal.l1.EntryIndex;
import io.tiercel.internal.l1.LocalCache;
import io.tiercel.internal.l1.LocalInvalidator;
import io.tiercel.internal.l1.SingleFlight;
import io.tiercel.internal.l2.EntryValidator;
import io.tiercel.internal.l2.ReadInterceptor;
import io.tiercel.internal.l2.RedisCacheContext;
import io.tiercel.internal.l2.RedisEntryStore;
import io.tiercel.internal.l2.RemoteCache;
import io.tiercel.internal.load.BatchLoader;
import io.tiercel.internal.load.DatabaseLoader;
import io.tiercel.internal.load.EntryEncoder;
import io.tiercel.internal.load.LoadLimiter;
import io.tiercel.internal.metrics.CacheMetrics;
import io.tiercel.internal.metrics.KeySample;
import io.tiercel.internal.metrics.Meters;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.ExpiryPolicy;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.StorageMode;
import io.tiercel.internal.monitoring.Auditor;
import io.tiercel.internal.prefetch.PinnedKeys;
import io.tiercel.internal.read.CacheReader;
import io.tiercel.internal.read.MissFilter;
import io.tiercel.internal.read.ReadPipeline;
import io.tiercel.internal.read.ReadResultResolver;
import io.tiercel.internal.read.ReadRouter;
import io.tiercel.internal.read.RefreshAheadPolicy;
import io.tiercel.internal.read.RefreshAheadTtl;
import io.tiercel.internal.read.RefreshPolicy;
import io.tiercel.internal.read.RefreshRunner;
import io.tiercel.internal.redisonly.AtomicUpdater;
import io.tiercel.internal.redisonly.LocalValueStore;
import io.tiercel.internal.redisonly.RedisOnlyAccess;
import io.tiercel.internal.redisonly.RedisOnlyReader;
import io.tiercel.internal.redisonly.RedisValueStore;
import io.tiercel.internal.redisonly.ValueStore;
import io.tiercel.internal.sliding.RemoteEntryExtender;
import io.tiercel.internal.sliding.SlidingRefreshPolicy;
import io.tiercel.internal.sliding.SlidingTtl;
import io.tiercel.internal.strong.KeyLocks;
import io.tiercel.internal.strong.StrongReader;
import io.tiercel.internal.tags.LocalTagIndex;
import io.tiercel.internal.tags.RedisOnlyTags;
import io.tiercel.internal.tags.TagResolver;
import io.tiercel.internal.value.SchemaEvolution;
import io.tiercel.internal.value.ValueType;
import io.tiercel.internal.write.CacheAsidePolicy;
import io.tiercel.internal.write.CacheOnlyPolicy;
import io.tiercel.internal.write.KeyUpdater;
import io.tiercel.internal.write.LocalPutStore;
import io.tiercel.internal.write.PutStore;
import io.tiercel.internal.write.RedisPutStore;
import io.tiercel.internal.write.WritePolicy;
import io.tiercel.internal.write.WriteThroughPolicy;
import io.tiercel.internal.writebehind.QueueCodec;
import io.tiercel.internal.writebehind.QueueStore;
import io.tiercel.internal.writebehind.QueuedWriteLoader;
import io.tiercel.internal.writebehind.RedisWriteQueue;
import io.tiercel.internal.writebehind.WriteBehindPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.ObjectMapper;

/**
 * Wires one cache, and attaches the features that its options name. No other class knows them all. Whatever can refuse
 * the options comes first, so that a failed build leaves no listener or task behind.
 */
final class CacheFactory<K, V> {
    private static final int MAX_SAMPLED_KEY_BYTES = 2048;

    final ClientRuntime client;
    final CacheOptions<K, V> options;
    private final Meters meters;
    final CacheKeyFactory<K> keyFactory;
    private final ValueType<V> values;
    private final CacheContext context;
    private final KeyUpdater<K> updater;
    private final SchemaEvolution<V> evolution;
    private final TagResolver<K, V> tags;
    private final @Nullable IdDigests digests;
    private @Nullable RedisOnlyAccess<K, V> redisOnly;
    final EntryEncoder<K, V> encoder;
    private final LoadLimiter limiter;
    private final @Nullable KeyLocks keyLocks;
    final @Nullable BloomMissFilter<K, V> bloomFilter;
    final @Nullable RedisWriteQueue<K, V> writeQueue;

    CacheFactory(ClientRuntime client, CacheOptions<K, V> options, Meters meters) {
        this.client = client;
        this.options = options;
        this.meters = meters;
        IdFormat<K> ids = options.keyMapper == null
                ? IdFormat.of(options.name, options.keyType)
                : IdFormat.ofMapper(options.name, options.keyMapper);
        boolean mayUseDigests = options.keyType == String.class
                && options.getStorageMode(client.remote != null) == StorageMode.REDIS_ONLY;
        this.digests = mayUseDigests ? new IdDigests() : null;
        this.keyFactory = new CacheKeyFactory<>(
                digests == null ? ids : ids.withDigests(digests),
                client.keys,
                options.name,
                options.version,
                options.keyMapper == null ? key -> key : new KeyCopier<>(options.name, ids));
        this.values =
                createValueType(options, options.objectMapper != null ? options.objectMapper : client.objectMapper);
        this.context = createContext(options, client.remote != null, client.scheduler.clock, new CacheMetrics(meters));
        this.evolution = new SchemaEvolution<>(values, options.version, options.upgrader);
        this.tags = new TagResolver<>(options.checks, options.tags, options.keyTags);
        this.encoder = new EntryEncoder<>(
                context, values, options.ttlFrom, context.tagged() ? tags::resolveTags : (_, _) -> Set.of());
        this.limiter = new LoadLimiter(context, options.getLoadLimits(), client.runningLoads);
        this.keyLocks = options.strong ? createKeyLocks() : null;
        this.updater = new KeyUpdater<>(
                context,
                client.scopes,
                keyLocks == null ? (_, _) -> {} : keyLocks::lockForWrite,
                key -> redisOnly == null ? List.of() : redisOnly.prepareRemoval(key));
        this.writeQueue = options.writeBehind == null ? null : startWriteQueue(options.writeBehind);
        this.bloomFilter = options.bloom == null ? null : startBloomFilter(options.bloom);
    }

    private static <V> ValueType<V> createValueType(CacheOptions<?, V> options, @Nullable ObjectMapper mapper) {
        try {
            return options.codec == null
                    ? ValueType.ofJson(options.name, options.valueType, mapper, options.shareValues)
                    : ValueType.ofCodec(options.name, options.valueType, options.codec, options.shareValues);
        } catch (LinkageError e) {
            String problem = "a class could not be loaded. If your build has an older Jackson 2, give it"
                    + " com.fasterxml.jackson.core:jackson-annotations 2.23 or later, which serves both";
            throw new CacheException(options.checks.formatMessage(problem), e);
        }
    }

    private static CacheContext createContext(
            CacheOptions<?, ?> options, boolean hasRedis, Clock clock, CacheMetrics metrics) {
        var ttl = options.slidingLimit == null
                ? new RefreshAheadTtl(options.ttl, options.writer != null, metrics)
                : new SlidingTtl(requireNonNull(options.ttl), options.slidingLimit);
        var maxAge = hasRedis ? options.localMaxAge : ExpiryPolicy.UNLIMITED_AGE;
        var expiry = new ExpiryPolicy(ttl, options.getAbsentTtl(), options.staleFor, options.staleOnError, maxAge);
        boolean tagged = options.tags != null || options.keyTags != null;
        StorageMode mode = options.getStorageMode(hasRedis);
        long timeout = options.loadTimeout.toNanos();
        return new CacheContext(options.name, mode, tagged, expiry, timeout, options.checks, clock, metrics);
    }

    Cache<K, V> createCache() {
        LocalTagIndex tagIndex = new LocalTagIndex();
        LocalCache<V> localCache = new LocalCache<>(
                context,
                options.getLocalCapacity(),
                choosePutRetention(),
                context.tagged() ? tagIndex : EntryIndex.NONE,
                client.validity,
                client.l1Memory,
                values::estimateHeapBytes);
        RedisEntryStore<K, V> store = client.remote == null ? null : createEntryStore(client.remote);
        if (store != null && context.storageMode() == StorageMode.REDIS_ONLY) {
            redisOnly = RedisOnlyWiring.createAccess(this, store, digests);
        }
        var remoteCache = new RemoteCache<K, V>(context, limiter, store, options.strong, !options.hasSharedFilter());
        // In strong mode a load that began before a call may predate a write. The lease alone keeps loads single.
        var singleFlight =
                new SingleFlight<K, V>(context, limiter, localCache, remoteCache::isReachable, !options.strong);
        var localInvalidator = new LocalInvalidator<K, V>(keyFactory.ids(), singleFlight, store == null);
        client.invalidator.dispatcher.addListener(options.name, localInvalidator::applyCommand);
        if (context.tagged()) {
            client.invalidator.dispatcher.addListener(
                    InvalidationCommand.NO_CACHE, tag -> tagIndex.invalidateTag(tag, localInvalidator));
        }
        client.maintenanceTasks.addAll(
                List.of(localCache::runMaintenance, context.metrics().l1Hits::releaseDeadOwners));
        meters.registerGauge("cache.size", localCache::estimateSize);
        meters.registerGauge("tiercel.loader.breaker.open", () -> limiter.isBreakerOpen() ? 1 : 0);

        ReadRouter<K, V> reader = createReader(localInvalidator, remoteCache);
        var l1Hits = context.metrics().l1Hits;
        var resolver = new ReadResultResolver<K, V>(
                context,
                values,
                l1Hits,
                new KeySample<>(key ->
                        values.estimateHeapBytes(key) > MAX_SAMPLED_KEY_BYTES ? null : keyFactory.retainKey(key)),
                startAuditor(reader),
                new ThrottledLog(ReadResultResolver.class, context.clock()),
                singleFlight,
                options.fallback);
        PutStore<K, V> putStore = store == null
                ? new LocalPutStore<>(context, singleFlight, client.invalidator)
                : new RedisPutStore<>(context, remoteCache, store, client.invalidator);
        ValueStore<K, V> valueStore = createValueStore(singleFlight);
        var cache = new TieredCache<K, V>(
                this,
                reader,
                redisOnly == null ? reader : new RedisOnlyReader<>(reader, redisOnly),
                resolver,
                createWritePolicy(putStore, valueStore),
                valueStore == null ? null : new AtomicUpdater<>(updater, valueStore, encoder));
        PinnedKeys.Settings<K> settings = options.pinned;
        if (settings != null) {
            var pinned =
                    new PinnedKeys<K>(settings, cache.prefetcher, client.remote == null ? null : client.remote.redis);
            client.startCacheTask(client.scheduler.createCacheTask("pinned keys", settings.getPollInterval(), () -> {
                pinned.reloadIfDue();
                return true;
            }));
        }
        return cache;
    }

    private LocalCache.PutRetention choosePutRetention() {
        if (client.remote != null || options.getLocalCapacity().maximum() == 0) {
            return LocalCache.PutRetention.NONE;
        }
        boolean holdsSessions = options.slidingLimit != null && context.storageMode() == StorageMode.LOCAL_ONLY;
        return holdsSessions ? LocalCache.PutRetention.ALL : LocalCache.PutRetention.LATEST;
    }

    /** Null if the database owns the values, or no tier could keep them. */
    private @Nullable ValueStore<K, V> createValueStore(SingleFlight<K, V> singleFlight) {
        if (redisOnly != null) {
            return new RedisValueStore<>(redisOnly, options.slidingLimit);
        }
        return context.storageMode() == StorageMode.LOCAL_ONLY
                        && options.getLocalCapacity().maximum() > 0
                ? new LocalValueStore<>(context, singleFlight, client.invalidator, options.slidingLimit)
                : null;
    }

    private RedisEntryStore<K, V> createEntryStore(RedisServices services) {
        var registration = services.sender.versions.getRegistry(options.name).openVersion(options.version);
        EntryValidator validator = context.tagged() ? services.tagValidator : EntryValidator.NONE;
        List<ReadInterceptor<K, V>> interceptors = new ArrayList<>();
        if (context.storageMode() == StorageMode.REDIS_ONLY) {
            var redisOnlyTags = new RedisOnlyTags<K, V>(services.tagValidator, services.tagStore, tags, context);
            validator = redisOnlyTags;
            interceptors.add(redisOnlyTags);
        }
        var redis = new RedisCacheContext<V>(
                context, services.redis, options.chunkSize, values, evolution, validator, registration);
        if (context.expiry().ttlPolicy() instanceof SlidingTtl ttl) {
            interceptors.add(new RemoteEntryExtender<>(redis, ttl));
        }
        return new RedisEntryStore<>(
                redis, interceptors, client.invalidator.pending, services.leaseRenewer, limiter.getMaxLoadNanos());
    }

    private ReadRouter<K, V> createReader(LocalInvalidator<K, V> localInvalidator, RemoteCache<K, V> remoteCache) {
        SingleFlight<K, V> singleFlight = localInvalidator.singleFlight();
        BatchLoader<K, V> loader = new DatabaseLoader<>(options.checks, keyFactory.ids(), limiter, encoder);
        if (writeQueue != null) {
            loader = new QueuedWriteLoader<>(loader, writeQueue, encoder, client.scopes);
        }
        MissFilter<K, V> filter = requireNonNullElse(bloomFilter, MissFilter.none());
        MissFilter<K, V> localFilter = options.hasSharedFilter() ? MissFilter.none() : filter;
        MissFilter<K, V> sharedFilter = options.hasSharedFilter() ? filter : MissFilter.none();

        var pipeline = new ReadPipeline<K, V>(
                context, singleFlight, localInvalidator, localFilter, remoteCache, sharedFilter, loader);
        CacheReader<K, V> tiers = keyLocks == null ? pipeline : new StrongReader<>(pipeline, keyLocks);
        var runner = new RefreshRunner<K>(context, keyFactory, client.scheduler::startVirtualThread);
        RefreshPolicy<K, V> refresh =
                options.strong ? (results, _) -> results : new RefreshAheadPolicy<>(pipeline, runner);
        if (context.expiry().ttlPolicy() instanceof SlidingTtl ttl) {

            refresh = new SlidingRefreshPolicy<>(
                    context, ttl, singleFlight, client.remote == null ? null : remoteCache, runner);
        }
        return new ReadRouter<>(context, tiers, refresh, loader, client.scopes, client.state::isBypassed);
    }

    private WritePolicy<K, V> createWritePolicy(PutStore<K, V> store, @Nullable ValueStore<K, V> valueStore) {
        if (writeQueue != null) {
            return new WriteBehindPolicy<>(updater, writeQueue);
        }
        if (options.writer != null) {
            // In strong mode an entry is stored only under its read lock.
            return new WriteThroughPolicy<>(updater, options.writer, keyLocks == null ? store : null);
        }
        if (keyLocks != null || bloomFilter != null) {
            return new CacheAsidePolicy<>(
                    updater, "with strong() or a Bloom filter, every value must be in the database");
        }
        return client.remote == null && options.getLocalCapacity().maximum() == 0
                ? new CacheAsidePolicy<>(updater, "it has neither L1 nor Redis to keep a value in")
                : new CacheOnlyPolicy<>(
                        updater,
                        valueStore == null ? store::storeEntries : valueStore::storeEntries,
                        redisOnly == null ? () -> {} : redisOnly::protectCache);
    }

    private KeyLocks createKeyLocks() {
        var locks = client.requireRedis(options.checks, "strong()").locks;
        locks.startRedisson();
        return new KeyLocks(context, locks, client.invalidator);
    }

    private RedisWriteQueue<K, V> startWriteQueue(SequencedWriter<K, V> writer) {
        RedisServices services = client.requireRedis(options.checks, "writeBehind(...)");
        QueueStore store = new QueueStore(options.name, services.redis);
        var codec = new QueueCodec<K, V>(keyFactory, values, evolution, options.checks);
        var queue = new RedisWriteQueue<K, V>(
                context,
                options.queue,
                store,
                codec,
                writer,
                new RedisWriteQueue.Services(
                        client.invalidator,
                        services.locks,
                        client.scheduler,
                        client.idleTasks,
                        client.writeHistoryBudget,
                        timeoutNanos -> client.asyncCalls.writes.awaitCache(context, timeoutNanos),
                        client.alerts::dispatchAlert,
                        services.redis::runDetached));
        services.redisOnlyData.markPresent();
        client.healthChecks.add(queue::getStall);
        queue.registerMeters(meters);
        client.writeQueues.add(queue);
        client.monitor.watchQueue(options.name, queue::getDeadLetterCount);
        return queue;
    }

    private BloomMissFilter<K, V> startBloomFilter(BloomMissFilter.Settings<K> settings) {
        var owner = new BloomMissFilter.Owner<K>(keyFactory, updater, client.state, client.scheduler);
        BloomMissFilter<K, V> filter;
        if (settings.shared()) {
            var services = client.requireRedis(options.checks, "bloomFilter(...), unlike localBloomFilter(...),");
            filter = new SharedFilter<>(settings, owner, services.filterStore, services.locks, client.redisTimeout);
        } else {
            var local = new LocalFilter<K, V>(settings, owner, client.validity);
            client.invalidator.dispatcher.addListener(options.name, local::applyCommand);
            filter = local;
        }
        client.idleTasks.addTask(filter.maintenanceTask);
        client.startCacheTask(filter.maintenanceTask);
        return filter;
    }

    /** Returns the listener of hits; null without {@code audit(...)}. */
    private @Nullable Consumer<K> startAuditor(ReadRouter<K, V> reader) {
        if (options.audit == null) {
            return null;
        }
        var source = requireNonNull(options.getLoadSource());
        var auditor = new Auditor<K, V>(options.audit, keyFactory, reader, source, values, client.alerts, meters);
        var task = client.scheduler.createCacheTask("audit", Auditor.INTERVAL, auditor::auditSample);
        client.startCacheTask(task);
        return key -> {
            if (auditor.sampleHit(key)) {
                task.wake();
            }
        };
    }
}
