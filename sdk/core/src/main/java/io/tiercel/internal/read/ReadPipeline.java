package io.tiercel.internal.read;

import io.tiercel.internal.l1.LoadGroup;
import io.tiercel.internal.l1.LocalInvalidator;
import io.tiercel.internal.l1.SingleFlight;
import io.tiercel.internal.l2.LeaseBatch;
import io.tiercel.internal.l2.RemoteCache;
import io.tiercel.internal.l2.RemoteSession;
import io.tiercel.internal.load.BatchLoader;
import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import java.util.List;
import java.util.Map;

/**
 * The order of the stages of a read. Each stage takes keys and returns results; {@link LoadGroup#completeAll} stores
 * those in L1 and hands them to the callers that joined.
 *
 * @param localFilter costs no round trip, so it runs before L2
 * @param sharedFilter runs after L2, for keys that Redis does not have
 */
public record ReadPipeline<K, V>(
        CacheContext context,
        SingleFlight<K, V> singleFlight,
        LocalInvalidator<K, V> localInvalidator,
        MissFilter<K, V> localFilter,
        RemoteCache<K, V> remoteCache,
        MissFilter<K, V> sharedFilter,
        BatchLoader<K, V> batchLoader)
        implements CacheReader<K, V> {

    @Override
    public ReadResults<K, V> readEntries(List<CacheKey<K>> keys, LoadSource<K, V> source) {
        if (keys.size() > source.getBatchSize()) {
            // Each batch is leased just before its own load, so that no other caller waits for the loads before it.
            ReadResults<K, V> known = source.getBatchSize() == 1 ? peekEntries(keys) : ReadResults.empty();
            return SequentialLoads.loadMisses(
                    context, keys, known, source.getBatchSize(), batch -> readEntries(batch, source));
        }
        long deadline = context.now() + context.loadTimeoutNanos();
        ReadResults<K, V> results = ReadResults.empty();
        // A joined load ends as a miss if its owner only peeked, or was interrupted.
        for (List<CacheKey<K>> misses = keys; !misses.isEmpty(); misses = results.selectMisses(keys)) {
            results = results.merge(readThroughTiers(misses, source, deadline));
        }
        return results;
    }

    private ReadResults<K, V> readThroughTiers(List<CacheKey<K>> keys, LoadSource<K, V> source, long deadline) {
        try (LoadGroup<K, V> loads = singleFlight.registerLoads(keys)) {
            RemoteSession<K, V> remote = remoteCache.beginRead();
            loads.completeAll(localFilter.findAbsentKeys(loads.getPendingKeys()));
            loads.completeAll(remote.getEntries(loads.getPendingKeys()));
            loads.completeAll(sharedFilter.findAbsentKeys(remote.selectVacantKeys(loads.getPendingKeys())));
            for (long since = loads.startedAt; !loads.getPendingKeys().isEmpty(); since = context.now()) {
                try (var leases = remote.acquireLeases(loads.getPendingKeys(), loads::mayWait, since)) {
                    loads.completeAll(leases.getExistingEntries());
                    var loaded =
                            batchLoader.loadValues(leases.getKeysToLoad(), source.afterWait(context.now() - since));
                    loads.completeAll(leases.storeEntries(loaded));
                    loads.completeAll(leases.awaitContendedKeys(deadline));
                }
            }
            return loads.awaitResults(deadline);
        }
    }

    @Override
    public ReadResults<K, V> peekEntries(List<CacheKey<K>> keys) {
        if (keys.size() > LoadSource.MAX_BATCH_SIZE) {
            return SequentialLoads.loadMisses(
                    context, keys, ReadResults.empty(), LoadSource.MAX_BATCH_SIZE, this::peekEntries);
        }
        try (LoadGroup<K, V> loads = singleFlight.registerLookups(keys)) {
            loads.completeAll(remoteCache.peekEntries(loads.getPendingKeys()));
            return loads.results;
        }
    }

    @Override
    public ReadResults<K, V> reloadEntries(List<CacheKey<K>> keys, LoadSource<K, V> source) {
        if (keys.size() > source.getBatchSize()) {
            return SequentialLoads.loadMisses(
                    context, keys, ReadResults.empty(), source.getBatchSize(), batch -> reloadEntries(batch, source));
        }
        try (LoadGroup<K, V> loads = singleFlight.registerReloads(keys);
                LeaseBatch<K, V> leases = remoteCache.beginRefresh().forceLeases(loads.getPendingKeys())) {
            loads.completeAll(leases.getExistingEntries());
            var loaded = batchLoader.loadValues(leases.getKeysToLoad(), source);
            leases.storeEntries(loaded).forEach((key, result) -> {
                if (!loads.complete(key, result) && result instanceof ReadResult.Found) {
                    // An invalidation of other entries may have cancelled the load, and left this one in L1.
                    localInvalidator.invalidateKey(key.localKey(), /* sparePut= */ true);
                }
            });
            return loads.results;
        }
    }

    /** Loads entries that are due again, unless another caller is doing so. One loader call must take them all. */
    ReadResults<K, V> refreshEntries(Map<CacheKey<K>, LocalEntry<V>> dueEntries, LoadSource<K, V> source) {
        try (LoadGroup<K, V> loads = singleFlight.registerRefreshes(dueEntries)) {
            RemoteSession<K, V> remote = remoteCache.beginRefresh();
            loads.completeAll(remote.getEntries(loads.getPendingKeys()));
            try (LeaseBatch<K, V> leases = remote.tryAcquireLeases(loads.getPendingKeys())) {
                loads.completeAll(leases.getExistingEntries());
                context.metrics()
                        .increment(CacheEvent.REFRESH, leases.getKeysToLoad().size());
                loads.completeAll(leases.storeEntries(batchLoader.loadValues(leases.getKeysToLoad(), source)));
            }
            return loads.results;
        }
    }
}
