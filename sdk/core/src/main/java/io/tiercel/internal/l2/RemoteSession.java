package io.tiercel.internal.l2;

import static java.util.Objects.requireNonNull;

import io.tiercel.api.Tier;
import io.tiercel.internal.format.ChunkRef;
import io.tiercel.internal.l2.RemoteEntryState.Acquired;
import io.tiercel.internal.l2.RemoteEntryState.Occupied;
import io.tiercel.internal.l2.RemoteEntryState.Present;
import io.tiercel.internal.l2.RemoteEntryState.Unreachable;
import io.tiercel.internal.l2.RemoteEntryState.Unusable;
import io.tiercel.internal.l2.RemoteEntryState.Vacant;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One caller's exchange with L2. It remembers each unanswered key's state, which decides how its lease is requested. */
public final class RemoteSession<K, V> {
    /** A key that is invalidated faster than it loads would otherwise keep a caller waiting until its deadline. */
    private static final int MAX_LEASE_ATTEMPTS = 4;

    final RemoteCache<K, V> cache;
    private final Acceptance acceptance;
    private final boolean skipsLookup;
    private final Map<CacheKey<K>, KeyHistory> histories = new HashMap<>(2);

    /** Whether an entry answers the read. */
    interface Acceptance {
        boolean accepts(LocalEntry<?> entry, long now);
    }

    final class KeyHistory {
        RemoteEntryState<V> state = cache.store == null ? new Unreachable<>() : new Vacant<>();
        ReadResult.@Nullable Found<V> expired;
        LeaseRequest.Mode lastMode = LeaseRequest.Mode.TAKE;
        int remainingLeaseAttempts = MAX_LEASE_ATTEMPTS;
        boolean waitCounted;

        void recordState(RemoteEntryState<V> next) {
            if (state instanceof Occupied<V> before
                    && next instanceof Occupied<V> after
                    && before.header().token() != after.header().token()) {
                remainingLeaseAttempts--;
            }
            if (!(next instanceof Acquired)) {
                expired = next instanceof Present<V> present ? ReadResult.of(present.entry(), Tier.L2) : null;
            }
            state = next;
        }

        /** Counts the wait for another caller's lease, once. */
        void countWait() {
            if (!waitCounted && state.isLeasedByOther()) {
                waitCounted = true;
                cache.context.metrics().increment(CacheEvent.LOCK_WAIT);
            }
        }
    }

    RemoteSession(RemoteCache<K, V> cache, Acceptance acceptance, boolean skipsLookup) {
        this.cache = cache;
        this.acceptance = acceptance;
        this.skipsLookup = skipsLookup;
    }

    /** Returns the keys that L2 answers. */
    public ReadResults<K, V> getEntries(Collection<CacheKey<K>> keys) {
        return cache.store == null || skipsLookup || keys.isEmpty()
                ? ReadResults.empty()
                : recordStates(cache.store.readEntries(keys), false);
    }

    /** Those of {@code keys} under which Redis, up to date with this node's invalidations, held nothing. */
    public List<CacheKey<K>> selectVacantKeys(Collection<CacheKey<K>> keys) {
        List<CacheKey<K>> vacant = new ArrayList<>();
        for (CacheKey<K> key : keys) {
            if (getHistory(key).state instanceof Vacant) {
                vacant.add(key);
            }
        }
        return vacant;
    }

    /** Leases the keys that have no live holder, and watches the others. One that {@code mayWait} rejects is loaded. Under
     * overload it first waits for a slot, within the {@code loadWait} that began at {@code waitStartedAt}. */
    public LeaseBatch<K, V> acquireLeases(
            Collection<CacheKey<K>> keys, Predicate<CacheKey<K>> mayWait, long waitStartedAt) {
        return new LeaseBatch<>(
                this,
                keys,
                planRequests(keys, false),
                mayWait,
                false,
                () -> cache.limiter.acquireLeaseSlot(waitStartedAt));
    }

    /** Leases the keys that have no live holder, and skips the others. */
    public LeaseBatch<K, V> tryAcquireLeases(Collection<CacheKey<K>> keys) {
        List<LeaseRequest<K, V>> requests = planRequests(keys, false);
        requests.removeIf(request -> request.mode() == LeaseRequest.Mode.WATCH);
        return new LeaseBatch<>(this, keys, requests, _ -> true, false, null);
    }

    /** Takes the leases from any holder, and leaves old values readable. A fill makes other nodes drop their copies. */
    public LeaseBatch<K, V> forceLeases(Collection<CacheKey<K>> keys) {
        return new LeaseBatch<>(this, keys, planRequests(keys, true), _ -> false, true, null);
    }

    private List<LeaseRequest<K, V>> planRequests(Collection<CacheKey<K>> keys, boolean forced) {
        List<LeaseRequest<K, V>> requests = new ArrayList<>(keys.size());
        Map<Long, LeaseRequest.Mode> modesByHolder = new HashMap<>();
        for (CacheKey<K> key : keys) {
            KeyHistory history = getHistory(key);
            RemoteEntryState<V> seen = history.state;
            history.lastMode = forced ? LeaseRequest.Mode.FORCE : LeaseRequest.Mode.TAKE;
            if (seen instanceof Occupied<V> occupied && seen.isLeasedByOther() && !(seen instanceof Unusable)) {
                history.lastMode = modesByHolder.computeIfAbsent(
                        occupied.header().token(),
                        _ -> requireNonNull(cache.store).chooseContendedMode(key, occupied.header()));
            }
            if (!(seen instanceof Unreachable)) {
                requests.add(new LeaseRequest<>(key, history.lastMode, seen));
            }
        }
        return requests;
    }

    /** Returns the keys that these states answer, and remembers the others. */
    ReadResults<K, V> recordStates(Map<CacheKey<K>, RemoteEntryState<V>> states, boolean forced) {
        ReadResults<K, V> results = new ReadResults<>(states.size());
        long now = cache.context.now();
        states.forEach((key, state) -> {
            cache.countMisses(state, forced);
            switch (state) {
                case Present<V> present
                when acceptance.accepts(present.entry(), now) ->
                    results.put(key, ReadResult.of(present.entry(), Tier.L2));
                case RemoteEntryState.Undecodable<V> undecodable ->
                    results.put(key, new ReadResult.Failure<>(undecodable.error(), null, true));
                case Unreachable<V> _
                when cache.requiresRedis ->
                    results.put(
                            key,
                            new ReadResult.Failure<>(cache.context
                                    .checks()
                                    .newUnavailableException("strong() needs Redis, which is unavailable")));
                default -> getHistory(key).recordState(state);
            }
        });
        return results;
    }

    KeyHistory getHistory(CacheKey<K> key) {
        return histories.computeIfAbsent(key, _ -> new KeyHistory());
    }

    /** The keys whose chunks could not be read, and are not yet in {@code attempted}, to which it adds them. */
    List<CacheKey<K>> selectTornKeys(Set<ChunkRef> attempted) {
        List<CacheKey<K>> torn = new ArrayList<>();
        histories.forEach((key, history) -> {
            if (history.state instanceof Unusable<V>(var _, ChunkRef chunks)
                    && chunks != null
                    && attempted.add(chunks)) {
                torn.add(key);
            }
        });
        return torn;
    }

    ReadResults<K, V> getMisses() {
        ReadResults<K, V> misses = new ReadResults<>(histories.size());
        histories.forEach((key, history) ->
                misses.put(key, new ReadResult.Miss<>(history.expired, history.state instanceof Unreachable)));
        return misses;
    }
}
