package io.tiercel.internal.l2;

import io.tiercel.internal.format.ChunkRef;
import io.tiercel.internal.load.LoadLimiter;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResults;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One cache's L2. To store a loaded value a caller first acquires the key's lease: a token under the entry's own key. An
 * invalidation deletes the key, and a fill needs the token. So no load that began before an invalidation is stored.
 *
 * <p>A client without Redis has no {@code store}. Every key is then unreachable, and is loaded without a lease.
 */
public final class RemoteCache<K, V> {
    /** After this many consecutive misses the lookup is skipped: the lease request reads too, which saves a round trip. */
    private static final int COLD_MISS_COUNT = 4;

    private static final int MAX_CHUNKED_READ_ATTEMPTS = 50;

    final CacheContext context;
    final LoadLimiter limiter;
    final @Nullable RedisEntryStore<K, V> store;
    final boolean requiresRedis;
    private final boolean maySkipLookup;

    // Only a hint, so races on it do not affect correctness.
    private int consecutiveMisses;

    /**
     * Creates the L2 of a cache.
     *
     * @param requiresRedis whether a key that is unreachable fails, instead of being loaded without a lease
     * @param maySkipLookup false if a stage between the lookup and the lease needs to know which keys are vacant
     */
    public RemoteCache(
            CacheContext context,
            LoadLimiter limiter,
            @Nullable RedisEntryStore<K, V> store,
            boolean requiresRedis,
            boolean maySkipLookup) {
        this.context = context;
        this.limiter = limiter;
        this.store = store;
        this.requiresRedis = requiresRedis;
        this.maySkipLookup = maySkipLookup;
    }

    public boolean isReachable(CacheKey<K> key) {
        return store != null && store.isReachable(key);
    }

    /** Reads entries for a caller that will not load them. */
    public ReadResults<K, V> peekEntries(Collection<CacheKey<K>> keys) {
        RemoteSession<K, V> session = new RemoteSession<>(this, LocalEntry::isServable, false);
        ReadResults<K, V> results = session.getEntries(keys);
        // A put may replace a value, and delete its chunks, between the two round trips of a chunked read.
        Set<ChunkRef> attempted = new HashSet<>();
        var torn = session.selectTornKeys(attempted);
        for (int attempt = 1; !torn.isEmpty() && attempt < MAX_CHUNKED_READ_ATTEMPTS; attempt++) {
            results = results.merge(session.getEntries(torn));
            torn = session.selectTornKeys(attempted);
        }
        return session.getMisses().merge(results);
    }

    /** Begins a read that any servable entry answers. */
    public RemoteSession<K, V> beginRead() {
        return new RemoteSession<>(
                this,
                LocalEntry::isServable,
                maySkipLookup && consecutiveMisses >= COLD_MISS_COUNT && limiter.hasLeaseSlot());
    }

    /** Begins a read that only an entry which is not due answers. */
    public RemoteSession<K, V> beginRefresh() {
        return new RemoteSession<>(this, (entry, now) -> !entry.isDue(now), false);
    }

    void countMisses(RemoteEntryState<V> state, boolean forced) {
        int missCount = switch (state) {
            case RemoteEntryState.Acquired<V> _ when !forced -> Math.min(COLD_MISS_COUNT, consecutiveMisses + 1);
            case RemoteEntryState.Acquired<V> _, RemoteEntryState.Vacant<V> _ -> consecutiveMisses;
            default -> 0;
        };
        if (missCount != consecutiveMisses) {
            consecutiveMisses = missCount;
        }
    }
}
