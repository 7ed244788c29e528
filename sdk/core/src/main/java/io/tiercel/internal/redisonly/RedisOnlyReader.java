package io.tiercel.internal.redisonly;

import io.tiercel.api.CacheException;
import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import io.tiercel.internal.read.CacheReader;
import io.tiercel.internal.redis.RedisRouter;
import java.util.List;

/**
 * Makes a lookup conclusive: where Redis holds the only copy, "not found" must mean that Redis has none. A lookup waits
 * out a short stall, and then fails. A read that brings its own loader has another source, and calls it as usual.
 */
public final class RedisOnlyReader<K, V> implements CacheReader<K, V> {
    private final CacheReader<K, V> delegate;
    private final RedisOnlyAccess<K, V> access;
    private final CacheContext context;
    private volatile boolean usedWithLoader;

    public RedisOnlyReader(CacheReader<K, V> delegate, RedisOnlyAccess<K, V> access) {
        this.delegate = delegate;
        this.access = access;
        this.context = access.store.context.cache();
    }

    @Override
    public ReadResults<K, V> readEntries(List<CacheKey<K>> keys, LoadSource<K, V> source) {
        if (!usedWithLoader) {
            usedWithLoader = true;
        }
        if (access.mayHavePlainEntry(keys.getFirst())) {
            delegate.peekEntries(keys).selectMisses(keys).forEach(access::tryMigrateEntry);
        }
        return delegate.readEntries(keys, source);
    }

    @Override
    public ReadResults<K, V> peekEntries(List<CacheKey<K>> keys) {
        ReadResults<K, V> results = delegate.peekEntries(keys);
        for (CacheKey<K> key : results.selectMisses(keys)) {
            ReadResults<K, V> confirmed = new ReadResults<>(1);
            confirmed.put(key, confirmMiss(key, results.get(key)));
            results = results.merge(confirmed);
        }
        return results;
    }

    private ReadResult<V> confirmMiss(CacheKey<K> key, ReadResult<V> firstResult) {
        long deadline = context.now() + RedisRouter.MAX_STALL_NANOS;
        boolean migrated = !access.mayHavePlainEntry(key);
        ReadResult<V> result = firstResult;
        try {
            while (result instanceof ReadResult.Miss<V> miss
                    && !mayReportMiss(key)
                    && (miss.inconclusive() || !migrated)) {
                if (miss.inconclusive()) {
                    access.awaitRetry(key, deadline);
                } else {
                    migrated = access.migrateEntry(key, deadline);
                }
                result = delegate.peekEntries(List.of(key)).get(key);
            }
            return result;
        } catch (CacheException e) {
            return new ReadResult.Failure<>(e);
        }
    }

    /** Whether the answer does not depend on Redis: this node has removed the key, or the cache holds only loaded copies. */
    private boolean mayReportMiss(CacheKey<K> key) {
        return (usedWithLoader && !access.holdsPutValues())
                || access.invalidator.pending.isRemoved(context.name(), key.id());
    }

    @Override
    public ReadResults<K, V> reloadEntries(List<CacheKey<K>> keys, LoadSource<K, V> source) {
        return delegate.reloadEntries(keys, source);
    }
}
