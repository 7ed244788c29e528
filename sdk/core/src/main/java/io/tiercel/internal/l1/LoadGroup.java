package io.tiercel.internal.l1;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.tiercel.api.CacheException;
import io.tiercel.api.Tier;
import io.tiercel.internal.concurrent.Futures;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One caller's keys in {@link SingleFlight}. Each is answered, pending (this caller owns its load), or joined. Closing
 * the group completes every pending load as a miss, so that joined callers retry.
 */
public final class LoadGroup<K, V> implements AutoCloseable {
    private static final String JOINED_LOAD = "another caller's load";
    private static final long MAX_WAIT_NANOS = SECONDS.toNanos(1);

    public final long startedAt;
    final Thread owner;
    private final SingleFlight<K, V> singleFlight;
    final Map<CacheKey<K>, InFlightLoad<V>> pendingLoads;
    final Map<CacheKey<K>, InFlightLoad<V>> joinedLoads = new HashMap<>();
    public final ReadResults<K, V> results;

    /** On a node whose bus is down, a joined load that began before this time may have missed an invalidation. */
    private final long minValidatedAt;

    LoadGroup(SingleFlight<K, V> singleFlight, int keyCount) {
        this.singleFlight = singleFlight;
        this.startedAt = singleFlight.context.now();
        this.owner = singleFlight.limiter.getOwnerThread();
        this.pendingLoads = LinkedHashMap.newLinkedHashMap(keyCount);
        this.results = new ReadResults<>(keyCount);
        this.minValidatedAt = singleFlight.localCache.validity.getMinValidatedAt();
    }

    InFlightLoad<V> newLoad(InFlightLoad.Kind kind) {
        return new InFlightLoad<>(startedAt, owner, kind);
    }

    boolean answerFromL1(CacheKey<K> key) {
        var entry = singleFlight.localCache.getIfServable(key.localKey(), startedAt);
        if (entry != null) {
            results.put(key, ReadResult.of(entry, Tier.L1));
        }
        return entry != null;
    }

    /** A view, in the caller's order, that shrinks as loads complete. */
    public Set<CacheKey<K>> getPendingKeys() {
        return pendingLoads.keySet();
    }

    /** Whether a pending key may wait for another's lease. It must not if that lease may depend on this thread's batch. */
    public boolean mayWait(CacheKey<K> key) {
        return requireNonNull(pendingLoads.get(key)).kind != InFlightLoad.Kind.REENTRANT;
    }

    /** Completes a pending key, and stores its entry in L1. Returns false if an invalidation or a put came first. */
    public boolean complete(CacheKey<K> key, ReadResult<V> result) {
        results.put(key, result);
        return singleFlight.completeLoad(key, requireNonNull(pendingLoads.remove(key)), result);
    }

    public void completeAll(ReadResults<K, V> stageResults) {
        stageResults.forEach(this::complete);
    }

    /** The future of the load that {@code key} has joined; null if it has joined none. */
    public @Nullable CompletableFuture<?> getJoinedLoad(CacheKey<K> key) {
        InFlightLoad<V> load = joinedLoads.get(key);
        return load == null ? null : load.result;
    }

    /** Waits for the joined loads. A key whose load gave no usable result is a miss, and must be read again. */
    public ReadResults<K, V> awaitResults(long deadline) {
        joinedLoads.forEach((key, load) -> results.put(key, awaitResult(load.result, deadline)));
        return results;
    }

    private ReadResult<V> awaitResult(CompletableFuture<ReadResult<V>> result, long deadline) {
        try {
            while (!result.isDone()) {
                singleFlight.limiter.checkDeadline(JOINED_LOAD, deadline);
                // Each iteration also notices that the client has closed.
                singleFlight.limiter.awaitWithoutPermit(
                        JOINED_LOAD,
                        () -> Futures.await(result, Math.min(MAX_WAIT_NANOS, deadline - singleFlight.context.now())));
            }
        } catch (CacheException e) {
            return new ReadResult.Failure<>(e);
        }
        return switch (result.join()) {
            case ReadResult.Found<V> found when !isValid(found) -> ReadResult.miss();
            case ReadResult.Failure<V> failure when !isValid(failure.expired()) -> failure.withExpired(null);
            case ReadResult<V> usable -> usable;
        };
    }

    private boolean isValid(ReadResult.@Nullable Found<V> found) {
        return found != null && found.entry().validatedAt >= minValidatedAt;
    }

    @Override
    public void close() {
        pendingLoads.forEach((key, load) -> singleFlight.completeLoad(key, load, ReadResult.miss()));
    }
}
