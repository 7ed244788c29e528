package io.tiercel.internal.client;

import io.tiercel.api.Action;
import io.tiercel.api.AsyncCache;
import io.tiercel.api.CacheException;
import io.tiercel.api.Invalidation;
import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.model.ReadResult;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The asynchronous view: the blocking calls on virtual threads, except that L1 hits and joined loads need none. A call
 * keeps a copy of its keys, as the caller may reuse them.
 */
record AsyncView<K, V>(TieredCache<K, V> cache, ClientRuntime client, AsyncCalls.CallQueue calls)
        implements AsyncCache<K, V> {
    @Override
    public CompletableFuture<@Nullable V> get(K callerKey) {
        CompletableFuture<?> writes = findOwnWrites(callerKey);
        var hit = writes == null ? cache.getIfFresh(callerKey) : null;
        if (hit != null) {
            return CompletableFuture.completedFuture(cache.resolver.resolveHit(callerKey, hit));
        }
        var source = cache.requireSource();
        K key = cache.keyFactory.retainKey(callerKey);
        var cacheKey = cache.keyFactory.createKey(key);
        var joined = writes == null && cache.reader.usesSharedTiers()
                ? cache.resolver.singleFlight().tryJoinLoad(cacheKey)
                : null;
        if (joined == null) {
            return submitCall(writes, key, () -> cache.get(key));
        }
        long timeoutNanos = cache.reader.context().loadTimeoutNanos();
        long deadline = client.scheduler.clock.now() + timeoutNanos;
        Supplier<@Nullable V> completion = () -> {
            var results = joined.awaitResults(deadline);
            return results.get(cacheKey) instanceof ReadResult.Miss
                    ? cache.get(key)
                    : cache.resolveResult(cacheKey, results, true).value();
        };
        CompletableFuture<?> load = joined.getJoinedLoad(cacheKey);
        if (load != null) {
            return submitCall(client.asyncCalls.withTimeout(load, timeoutNanos), key, completion);
        }
        // L1 has answered, and the refresh of an entry that is due must not block this thread.
        cache.reader.refreshPolicy().refreshDueEntries(joined.results, source.withOrigin(LoadSource.Origin.BACKGROUND));
        return callInline(completion);
    }

    @Override
    public CompletableFuture<Map<K, V>> getAll(Collection<? extends K> keys) {
        List<K> copy = new ArrayList<>(cache.checks.requireNonNull("keys", keys));
        CompletableFuture<?> writes = findOwnWritesOfAll(copy);
        if (writes == null && copy.stream().allMatch(key -> cache.getIfFresh(key) != null)) {
            return callInline(() -> cache.getAll(copy));
        }
        // The result has the caller's own keys, which need not equal their copies.
        List<K> retained = copy.stream().map(cache.keyFactory::retainKey).toList();
        return submitCall(writes, retained, () -> {
            Map<K, V> found = cache.getAll(retained);
            Map<K, V> values = LinkedHashMap.newLinkedHashMap(found.size());
            IntStream.range(0, copy.size())
                    .forEach(index -> values.computeIfAbsent(copy.get(index), _ -> found.get(retained.get(index))));
            return values;
        });
    }

    @Override
    public CompletableFuture<@Nullable V> getIfPresent(K callerKey) {
        CompletableFuture<?> writes = findOwnWrites(callerKey);
        var hit = writes == null ? cache.getIfFresh(callerKey) : null;
        if (hit != null) {
            return CompletableFuture.completedFuture(cache.resolver.resolveHit(callerKey, hit));
        }
        K key = cache.keyFactory.retainKey(callerKey);
        return submitCall(writes, key, () -> cache.getIfPresent(key));
    }

    @Override
    public CompletableFuture<Invalidation> put(K key, V value) {
        V copy;
        try {
            // The caller may change the value once this call has returned.
            copy = value == null
                    ? value
                    : cache.resolver.values().encodeAndVerify(value).value();
        } catch (CacheException e) {
            return CompletableFuture.failedFuture(e);
        }
        return submitWrite(key, copy, retained -> cache.put(retained, copy));
    }

    @Override
    public CompletableFuture<Invalidation> update(K key, Action write) {
        return submitWrite(key, null, retained -> cache.update(retained, write));
    }

    @Override
    public CompletableFuture<Invalidation> invalidate(K key) {
        return submitWrite(key, null, cache::invalidate);
    }

    @Override
    public CompletableFuture<Invalidation> remove(K key) {
        return submitWrite(key, null, cache::remove);
    }

    /** Always on another thread: there it sees only committed rows, so it may store them. */
    @SuppressWarnings("NullAway") // Void has no other value.
    CompletableFuture<Void> refresh(K callerKey) {
        K key = cache.keyFactory.retainKey(callerKey);
        return calls.submitAfter(findOwnWrites(key), estimateBytes(key), () -> {
            cache.prefetcher.reloadKeys(List.of(key));
            return null;
        });
    }

    /** A call that is made inside a write or a transaction belongs to it, and so stays on its thread. */
    private <T extends @Nullable Object> CompletableFuture<T> submitCall(
            @Nullable CompletableFuture<?> event, Object arguments, Supplier<T> call) {
        client.state.checkOpen();
        return client.scopes.getCurrent() == null
                ? calls.submitAfter(event, estimateBytes(arguments), call)
                : callInline(call);
    }

    private CompletableFuture<Invalidation> submitWrite(
            K callerKey, @Nullable V value, Function<K, Invalidation> write) {
        client.state.checkOpen();
        if (client.scopes.getCurrent() != null) {
            return callInline(() -> write.apply(callerKey));
        }
        K key = cache.keyFactory.retainKey(callerKey);
        return calls.submitWrite(toSubject(key), estimateBytes(key) + estimateBytes(value), () -> write.apply(key));
    }

    private long estimateBytes(@Nullable Object argument) {
        return cache.resolver.values().estimateHeapBytes(argument);
    }

    private @Nullable CompletableFuture<?> findOwnWrites(K key) {
        return client.asyncCalls.writes.isEmpty() ? null : findOwnWritesOfAll(Collections.singletonList(key));
    }

    /** The end of the writes of these keys that this thread has submitted; null if a read need not wait for any. */
    private @Nullable CompletableFuture<?> findOwnWritesOfAll(List<K> keys) {
        PendingWrites writes = client.asyncCalls.writes;
        if (writes.isEmpty() || client.scopes.getCurrent() != null) {
            return null;
        }
        var own = keys.stream()
                .map(key -> writes.findWrite(toSubject(key)))
                .filter(Objects::nonNull)
                .toArray(CompletableFuture<?>[]::new);
        return own.length == 0 ? null : CompletableFuture.allOf(own);
    }

    private PendingWrites.Subject toSubject(K key) {
        return new PendingWrites.Subject(cache.name(), cache.keyFactory.ids().formatId(key));
    }

    private static <T extends @Nullable Object> CompletableFuture<T> callInline(Supplier<T> call) {
        try {
            return CompletableFuture.completedFuture(call.get());
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }
}
