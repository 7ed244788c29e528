package io.tiercel.internal.read;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.tiercel.internal.concurrent.ContextPropagation;
import io.tiercel.internal.concurrent.ThrottledLog;
import io.tiercel.internal.key.CacheKeyFactory;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/** Lets one reader at a time refresh an entry that is due, and spaces the attempts that do not succeed. */
public final class RefreshRunner<K> {
    private static final int MAX_BACKGROUND_KEYS = 2048;
    private static final long RETRY_AFTER_FAILURE_NANOS = SECONDS.toNanos(1);
    private static final long RETRY_WHILE_CONTENDED_NANOS = MILLISECONDS.toNanos(50);

    private final CacheContext context;
    private final Executor executor;
    private final CacheKeyFactory<K> keyFactory;
    private final AtomicInteger backgroundKeyCount = new AtomicInteger();
    private final ThrottledLog log;

    public interface Refresh<K, V> {
        ReadResults<K, V> refreshEntries(Map<CacheKey<K>, LocalEntry<V>> dueEntries);
    }

    public RefreshRunner(CacheContext context, CacheKeyFactory<K> keyFactory, Executor executor) {
        this.keyFactory = keyFactory;
        this.context = context;
        this.executor = executor;
        this.log = new ThrottledLog(RefreshRunner.class, context.clock());
    }

    /** Returns {@code results}, with the new entries unless {@code inBackground}. A later read takes those over {@code maxKeys}. */
    public <V> ReadResults<K, V> refreshDueEntries(
            ReadResults<K, V> results, boolean inBackground, int maxKeys, Refresh<K, V> refresh) {
        long now = context.now();
        Map<CacheKey<K>, LocalEntry<V>> dueEntries = new HashMap<>();
        int limit = inBackground ? Math.min(maxKeys, MAX_BACKGROUND_KEYS - backgroundKeyCount.get()) : maxKeys;
        results.forEach((key, result) -> {
            if (result instanceof ReadResult.Found<V> found
                    && found.isHit()
                    && found.entry().isDue(now)
                    && dueEntries.size() < limit
                    && found.entry().tryBeginRefresh(now, RETRY_AFTER_FAILURE_NANOS)) {
                dueEntries.put(inBackground ? keyFactory.retainCacheKey(key) : key, found.entry());
            }
        });
        if (dueEntries.isEmpty()) {
            return results;
        }
        if (!inBackground) {
            return results.merge(runRefresh(dueEntries, refresh));
        }
        backgroundKeyCount.addAndGet(dueEntries.size());
        executor.execute(ContextPropagation.wrapTask(() -> {
            try {
                runRefresh(dueEntries, refresh);
            } finally {
                backgroundKeyCount.addAndGet(-dueEntries.size());
            }
        }));
        return results;
    }

    private <V> ReadResults<K, V> runRefresh(Map<CacheKey<K>, LocalEntry<V>> dueEntries, Refresh<K, V> refresh) {
        ReadResults<K, V> results = refresh.refreshEntries(dueEntries);
        ReadResults<K, V> refreshed = new ReadResults<>(dueEntries.size());
        long now = context.now();
        dueEntries.forEach((key, old) -> {
            switch (results.get(key)) {
                case ReadResult.Found<V> found -> refreshed.put(key, found);
                case ReadResult.Miss<V> _ -> old.postponeRefresh(now + RETRY_WHILE_CONTENDED_NANOS);
                case ReadResult.Failure<V> _ when Thread.currentThread().isInterrupted() -> old.postponeRefresh(now);
                case ReadResult.Failure<V> failure -> {
                    old.postponeRefresh(now + RETRY_AFTER_FAILURE_NANOS);
                    String problem = "a refresh failed; the old value is served until it expires";
                    log.warn(context.checks().formatMessage(problem), failure.error());
                }
            }
        });
        return refreshed;
    }
}
