package io.tiercel.internal.sliding;

import static java.util.Objects.requireNonNull;

import io.tiercel.api.Tier;
import io.tiercel.internal.l1.SingleFlight;
import io.tiercel.internal.l2.RemoteCache;
import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import io.tiercel.internal.read.RefreshPolicy;
import io.tiercel.internal.read.RefreshRunner;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Extends the entries that a read has found to be due. With Redis that is a background read of L2, which
 * {@link RemoteEntryExtender} intercepts. Without it, the caller replaces the L1 entry.
 */
public record SlidingRefreshPolicy<K, V>(
        CacheContext context,
        SlidingTtl ttl,
        SingleFlight<K, V> singleFlight,
        @Nullable RemoteCache<K, V> remoteCache,
        RefreshRunner<K> runner)
        implements RefreshPolicy<K, V> {
    @Override
    public ReadResults<K, V> refreshDueEntries(ReadResults<K, V> results, @Nullable LoadSource<K, V> source) {
        return runner.refreshDueEntries(results, remoteCache != null, Integer.MAX_VALUE, this::extendEntries);
    }

    private ReadResults<K, V> extendEntries(Map<CacheKey<K>, LocalEntry<V>> dueEntries) {
        try (var loads = singleFlight.registerRefreshes(dueEntries)) {
            if (remoteCache != null) {
                loads.completeAll(remoteCache.peekEntries(loads.getPendingKeys()));
            } else {
                for (CacheKey<K> key : List.copyOf(loads.getPendingKeys())) {
                    LocalEntry<V> extended =
                            ttl.extendEntry(requireNonNull(dueEntries.get(key)), context, context.now());
                    loads.complete(key, ReadResult.of(extended, Tier.L1));
                }
            }
            return loads.results;
        }
    }
}
