package io.tiercel.internal.l2;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tiercel.api.CacheException;
import io.tiercel.api.Tier;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.Lifetime;
import io.tiercel.internal.model.LoadResult;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to lease keys. Each key is then answered, to be loaded, or contended. The caller loads and stores before it
 * waits for the contended keys, and so never waits while it holds a lease: two batches cannot deadlock.
 */
public final class LeaseBatch<K, V> implements AutoCloseable {
    private static final String CONTENDED_LOAD = "another node's load";

    /** How often a waiter reads again, in case the holder has died or its message is lost. */
    private static final long POLL_NANOS = MILLISECONDS.toNanos(250);

    private final RemoteCache<K, V> cache;
    private final RemoteSession<K, V> session;
    private final boolean forced;
    private final long acquiredAt;
    private final ReadResults<K, V> existingEntries;
    private final List<CacheKey<K>> leasedKeys = new ArrayList<>(1);
    private final List<CacheKey<K>> keysToLoad = new ArrayList<>(1);
    private final List<CacheKey<K>> contendedKeys = new ArrayList<>();
    private @Nullable Lease lease;
    private @Nullable Runnable slotRelease;
    private LeaseRenewer.@Nullable Holder holder;
    private LeaseWaiters.@Nullable Waiter waiter;

    LeaseBatch(
            RemoteSession<K, V> session,
            Collection<CacheKey<K>> keys,
            List<LeaseRequest<K, V>> requests,
            Predicate<CacheKey<K>> mayWait,
            boolean forced,
            @Nullable Supplier<Runnable> slotAcquisition) {
        this.cache = session.cache;
        this.session = session;
        this.forced = forced;
        try {
            this.existingEntries = requests.isEmpty()
                    ? ReadResults.empty()
                    : sendRequests(requireNonNull(cache.store), keys, requests, slotAcquisition);
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
        this.acquiredAt = cache.context.now();
        for (CacheKey<K> key : keys) {
            if (existingEntries.get(key) instanceof ReadResult.Miss) {
                classifyKey(key, mayWait);
            }
        }
    }

    private ReadResults<K, V> sendRequests(
            RedisEntryStore<K, V> store,
            Collection<CacheKey<K>> keys,
            List<LeaseRequest<K, V>> requests,
            @Nullable Supplier<Runnable> slotAcquisition) {
        if (slotAcquisition != null && requests.getFirst().mode() != LeaseRequest.Mode.WATCH) {
            try {
                slotRelease = slotAcquisition.get();
            } catch (CacheException e) {
                return failKeys(keys, e);
            }
        }
        holder = store.beginLoad();
        waiter = store.watchLeases(requests);
        return session.recordStates(store.acquireLeases(requests, holder), forced);
    }

    private void classifyKey(CacheKey<K> key, Predicate<CacheKey<K>> mayWait) {
        RemoteSession<K, V>.KeyHistory history = session.getHistory(key);
        switch (history.state) {
            case RemoteEntryState.Acquired<V> acquired -> {
                lease = acquired.lease();
                leasedKeys.add(key);
                keysToLoad.add(key);
            }
            case RemoteEntryState.Unreachable<V> _ -> keysToLoad.add(key);
            default -> (history.remainingLeaseAttempts > 0 && mayWait.test(key) ? contendedKeys : keysToLoad).add(key);
        }
    }

    /** The keys that were answered instead of leased, as by an entry that another node has just stored. */
    public ReadResults<K, V> getExistingEntries() {
        return existingEntries;
    }

    /** The leased keys, and those that must be loaded without a lease, as when Redis is unreachable. */
    public List<CacheKey<K>> getKeysToLoad() {
        return keysToLoad;
    }

    /** Ends every lease, and returns each key's result. An entry whose fill was refused is not cacheable. */
    public ReadResults<K, V> storeEntries(Map<CacheKey<K>, LoadResult<V>> loaded) {
        long loadedAt = cache.context.now();
        Map<CacheKey<K>, FillResult> fills = fillEntries(loaded, loadedAt, forced);
        ReadResults<K, V> results = new ReadResults<>(loaded.size());
        loaded.forEach((key, result) -> results.put(
                key,
                switch (result) {
                    case EncodedEntry<V> entry -> toResult(entry, fills.getOrDefault(key, FillResult.FAILED), loadedAt);
                    case ReadResult.Failure<V> failure -> failure.withExpired(session.getHistory(key).expired);
                }));
        return results;
    }

    /** A fill that Redis accepted proves the value current as of then. Any other is current as of its load's start. */
    private ReadResult<V> toResult(EncodedEntry<V> entry, FillResult fill, long loadedAt) {
        Lifetime lifetime = entry.startLifetime(loadedAt);
        if (fill.status() == FillResult.Status.REFUSED) {
            cache.context.metrics().increment(CacheEvent.REFUSED_FILL);
            lifetime = new Lifetime(loadedAt, loadedAt, loadedAt);
        }
        long validatedAt = fill.isStored() ? loadedAt : acquiredAt;
        return ReadResult.of(
                new LocalEntry<>(entry.content(), lifetime, validatedAt, cache.context.expiry()), Tier.LOADER);
    }

    /** Ends every lease, and returns the results of the keys that had both a lease and an entry. */
    public Map<CacheKey<K>, FillResult> fillEntries(
            Map<CacheKey<K>, ? extends LoadResult<V>> results, long now, boolean announce) {
        Map<CacheKey<K>, EncodedEntry<V>> entries = HashMap.newHashMap(leasedKeys.size());
        for (CacheKey<K> key : leasedKeys) {
            if (results.get(key) instanceof EncodedEntry<V> entry) {
                entries.put(key, entry);
            }
        }
        Map<CacheKey<K>, FillResult> fills = entries.isEmpty()
                ? Map.of()
                : requireNonNull(cache.store).writer.writeEntries(entries, lease, now, announce);
        leasedKeys.removeIf(key -> fills.getOrDefault(key, FillResult.FAILED).isStored());
        releaseLeases();
        return fills;
    }

    /** A lease that outlived its load, as when Redis is full, would block the key's readers. */
    private void releaseLeases() {
        if (lease != null && !leasedKeys.isEmpty()) {
            requireNonNull(cache.store).writer.releaseLeases(leasedKeys, lease);
            leasedKeys.clear();
        }
        if (holder != null) {
            holder.close();
            holder = null;
        }
        if (slotRelease != null) {
            slotRelease.run();
            slotRelease = null;
        }
    }

    /** Waits until some contended key is worth another attempt. If the wait fails, it returns a failure for each. */
    public ReadResults<K, V> awaitContendedKeys(long deadline) {
        if (contendedKeys.isEmpty()) {
            return ReadResults.empty();
        }
        contendedKeys.forEach(key -> session.getHistory(key).countWait());
        try {
            cache.limiter.checkDeadline(CONTENDED_LOAD, deadline);
            if (waiter != null && contendedKeys.stream().allMatch(this::isWatched)) {
                long nanos = Math.min(POLL_NANOS, deadline - cache.context.now());
                cache.limiter.awaitWithoutPermit(
                        CONTENDED_LOAD, () -> requireNonNull(waiter).await(nanos));
            }
        } catch (CacheException e) {
            return failKeys(contendedKeys, e);
        }
        return ReadResults.empty();
    }

    private ReadResults<K, V> failKeys(Collection<CacheKey<K>> keys, CacheException error) {
        ReadResults<K, V> failures = new ReadResults<>(keys.size());
        keys.forEach(key -> failures.put(key, new ReadResult.Failure<>(error, session.getHistory(key).expired, false)));
        return failures;
    }

    private boolean isWatched(CacheKey<K> key) {
        var history = session.getHistory(key);
        return history.lastMode == LeaseRequest.Mode.WATCH && history.state.isLeasedByOther();
    }

    @Override
    public void close() {
        if (waiter != null) {
            waiter.close();
        }
        releaseLeases();
    }
}
