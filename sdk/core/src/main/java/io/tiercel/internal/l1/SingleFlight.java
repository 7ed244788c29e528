package io.tiercel.internal.l1;

import io.tiercel.internal.l1.InFlightLoad.Kind;
import io.tiercel.internal.load.LoadLimiter;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResult;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One cache's in-flight loads. Of the callers on this node that miss a key, one owns the load and the others join it.
 *
 * <p>An entry enters L1 only through the load that is registered for its key, inside that key's lock in the map of
 * loads. An invalidation removes the load first and the entry second. So either the entry was stored before the
 * invalidation, which removes it, or its load is gone, and it is not stored. A later read finds no old load to join.
 */
public final class SingleFlight<K, V> {

    final CacheContext context;
    public final LoadLimiter limiter;
    final ConcurrentMap<Object, InFlightLoad<V>> loads = new ConcurrentHashMap<>();
    public final LocalCache<V> localCache;
    private final Predicate<CacheKey<K>> isRemoteReachable;
    private final boolean joinsLoads;

    /** Without {@code joinsLoads} no caller joins another's load, whose result may predate its call. */
    public SingleFlight(
            CacheContext context,
            LoadLimiter limiter,
            LocalCache<V> localCache,
            Predicate<CacheKey<K>> isRemoteReachable,
            boolean joinsLoads) {
        this.context = context;
        this.limiter = limiter;
        this.localCache = localCache;
        this.isRemoteReachable = isRemoteReachable;
        this.joinsLoads = joinsLoads;
    }

    /** Answers each key from L1, or else joins its load, or else starts one. It never blocks. */
    public LoadGroup<K, V> registerLoads(List<CacheKey<K>> keys) {
        LoadGroup<K, V> group = new LoadGroup<>(this, keys.size());
        for (CacheKey<K> key : keys) {
            if (group.answerFromL1(key) || rejectRecursiveRead(group, key)) {
                continue;
            }
            InFlightLoad<V> other = tryStartLoad(group, key);
            if (other != null && isJoinable(key, other, group)) {
                group.joinedLoads.put(key, other);
            } else if (other != null) {
                // It is not registered, so it cannot store into L1.
                group.pendingLoads.put(
                        key, group.newLoad(other.owner.equals(group.owner) ? Kind.REENTRANT : Kind.READ));
            }
        }
        return group;
    }

    /** As {@link #registerLoads}, for a caller that never waits for a load: it looks in L2 beside another's. */
    public LoadGroup<K, V> registerLookups(List<CacheKey<K>> keys) {
        LoadGroup<K, V> group = new LoadGroup<>(this, keys.size());
        for (CacheKey<K> key : keys) {
            if (!group.answerFromL1(key) && tryStartLoad(group, key) != null) {
                group.pendingLoads.put(key, group.newLoad(Kind.READ));
            }
        }
        return group;
    }

    /** Starts a load for each entry that is due, unless its key has one already. */
    public LoadGroup<K, V> registerRefreshes(Map<CacheKey<K>, LocalEntry<V>> dueEntries) {
        LoadGroup<K, V> group = new LoadGroup<>(this, dueEntries.size());
        dueEntries.forEach((key, entry) -> {
            InFlightLoad<V> load = group.newLoad(Kind.REFRESH);
            if (putIfAbsent(key, load) == null) {
                group.pendingLoads.put(key, load);
                // With Redis, the lookup that follows shows whether the entry was invalidated or replaced meanwhile.
                if (!isRemoteReachable.test(key) && !entry.equals(localCache.peekEntry(key.localKey()))) {
                    group.complete(key, ReadResult.miss());
                }
            }
        });
        return group;
    }

    /** Starts a load for each key in place of any other, which can then no longer store into L1. */
    public LoadGroup<K, V> registerReloads(List<CacheKey<K>> keys) {
        return replaceLoads(keys, Kind.REFRESH);
    }

    /** As {@link #registerReloads}, for values that the caller supplies. */
    public LoadGroup<K, V> registerPuts(List<CacheKey<K>> keys) {
        return replaceLoads(keys, Kind.PUT);
    }

    private LoadGroup<K, V> replaceLoads(List<CacheKey<K>> keys, Kind kind) {
        LoadGroup<K, V> group = new LoadGroup<>(this, keys.size());
        for (CacheKey<K> key : keys) {
            if (kind == Kind.PUT || !rejectRecursiveRead(group, key)) {
                group.pendingLoads.put(key, group.newLoad(kind));
                loads.put(key.localKey(), group.pendingLoads.get(key));
            }
        }
        return group;
    }

    /** Atomically replaces the key's entry where L1 is the only tier. A load in flight can then no longer store. */
    public void replaceEntry(CacheKey<K> key, Function<@Nullable LocalEntry<V>, @Nullable LocalEntry<V>> replacement) {
        loads.compute(key.localKey(), (_, _) -> {
            localCache.replaceEntry(key.localKey(), replacement);
            return null;
        });
        localCache.enforceHeapBudget();
    }

    /** A group that owns no load, if L1 or another caller's load can answer the key; else null. */
    public @Nullable LoadGroup<K, V> tryJoinLoad(CacheKey<K> key) {
        LoadGroup<K, V> group = new LoadGroup<>(this, 1);
        if (!group.answerFromL1(key) && !rejectRecursiveRead(group, key)) {
            InFlightLoad<V> other = loads.get(key.localKey());
            if (other == null || isOverdue(other, group.startedAt) || !isJoinable(key, other, group)) {
                return null;
            }
            group.joinedLoads.put(key, other);
        }
        return group;
    }

    private boolean rejectRecursiveRead(LoadGroup<K, V> group, CacheKey<K> key) {
        boolean recursive = limiter.isLoading(key);
        if (recursive) {
            String problem = "the loader of key \"" + key.id() + "\" reads that same key, or its tags, ttlFrom or"
                    + " codec function does, and would wait for itself; have it call the database instead";
            group.results.put(key, new ReadResult.Failure<>(context.checks().newCacheException(problem)));
        }
        return recursive;
    }

    /** Returns the key's existing load, or null if the group now has the key. */
    private @Nullable InFlightLoad<V> tryStartLoad(LoadGroup<K, V> group, CacheKey<K> key) {
        InFlightLoad<V> load = group.newLoad(Kind.READ);
        InFlightLoad<V> other = putIfAbsent(key, load);
        if (other == null && group.answerFromL1(key)) {
            // The previous load completed between the first L1 lookup and this registration.
            completeLoad(key, load, ReadResult.miss());
        } else if (other == null) {
            group.pendingLoads.put(key, load);
        }
        return other;
    }

    private @Nullable InFlightLoad<V> putIfAbsent(CacheKey<K> key, InFlightLoad<V> load) {
        InFlightLoad<V> other;
        while ((other = loads.putIfAbsent(key.localKey(), load)) != null && isOverdue(other, load.startedAt)) {
            loads.remove(key.localKey(), other);
        }
        return other;
    }

    private boolean isOverdue(InFlightLoad<V> load, long now) {
        return now - load.startedAt > context.loadTimeoutNanos();
    }

    private boolean isJoinable(CacheKey<K> key, InFlightLoad<V> load, LoadGroup<K, V> group) {
        return joinsLoads
                && !load.owner.equals(group.owner)
                && !(load.kind == Kind.REFRESH && isRemoteReachable.test(key));
    }

    /** Ends the load, and gives joined callers its result. Returns false if it was invalidated or replaced before. */
    boolean completeLoad(CacheKey<K> key, InFlightLoad<V> load, ReadResult<V> result) {
        boolean current = (result instanceof ReadResult.Found<V> found && localCache.enabled)
                ? putIfCurrent(key.localKey(), load, found.entry())
                : loads.remove(key.localKey(), load);
        // If the owner is interrupted, joined callers receive a miss and retry.
        boolean interrupted =
                result instanceof ReadResult.Failure && Thread.currentThread().isInterrupted();
        // A refresh may have run without its callers' context, so they load again if it found no row.
        boolean unconfirmedAbsence = load.kind == Kind.REFRESH
                && result instanceof ReadResult.Absent<V> absent
                && !absent.entry().isCacheable();
        load.result.complete(interrupted || unconfirmedAbsence || load.kind == Kind.PUT ? ReadResult.miss() : result);
        return current;
    }

    /** An entry that is not cacheable still supersedes the key's old one. */
    private boolean putIfCurrent(Object localKey, InFlightLoad<V> load, LocalEntry<V> entry) {
        localCache.hits.drainHits(); // So that the eviction policy knows them.
        boolean[] current = {false};
        loads.computeIfPresent(localKey, (_, registered) -> {
            if (!registered.equals(load)) {
                return registered;
            }
            if (entry.isCacheable()) {
                localCache.putEntry(localKey, entry);
            } else {
                localCache.removeKey(localKey);
            }
            current[0] = true;
            return null;
        });
        localCache.enforceHeapBudget();
        return current[0];
    }
}
