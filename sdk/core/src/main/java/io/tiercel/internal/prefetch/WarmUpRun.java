package io.tiercel.internal.prefetch;

import dev.failsafe.RateLimiter;
import io.tiercel.api.CacheException;
import io.tiercel.api.WarmUp;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A warm-up: batches of ordinary reads, paced by a rate limiter. */
public final class WarmUpRun<K, V> implements WarmUp<K> {
    private static final int MAX_REPORTED_FAILURES = 1000;

    private final Prefetcher<K, V> prefetcher;
    private final Checks checks;
    private final Iterable<? extends K> keys;
    private int batchSize = 500;
    private int keysPerSecond = 5000;
    private Consumer<? super Report<K>> listener = _ -> {};

    public WarmUpRun(Prefetcher<K, V> prefetcher, Iterable<? extends K> keys) {
        this.prefetcher = prefetcher;
        this.checks = prefetcher.context().checks();
        this.keys = checks.requireNonNull("keys", keys);
    }

    @Override
    public WarmUp<K> batchSize(int size) {
        batchSize = checks.requireAtLeast("batchSize", size, 1);
        return this;
    }

    @Override
    public WarmUp<K> keysPerSecond(int rate) {
        keysPerSecond = Math.min(1_000_000_000, checks.requireAtLeast("keysPerSecond", rate, 1));
        return this;
    }

    @Override
    public WarmUp<K> onProgress(Consumer<? super Report<K>> listener) {
        this.listener = checks.requireNonNull("listener", listener);
        return this;
    }

    @Override
    public Report<K> run() {
        RateLimiter<Object> rate =
                RateLimiter.smoothBuilder(keysPerSecond, Duration.ofSeconds(1)).build();
        Report<K> report = new Report<>(0, 0, 0, Map.of());
        for (var remaining = keys.iterator(); remaining.hasNext(); ) {
            List<CacheKey<K>> batch = new ArrayList<>();
            while (remaining.hasNext() && batch.size() < batchSize) {
                batch.add(prefetcher
                        .keyFactory()
                        .createKey(prefetcher.keyFactory().retainKey(remaining.next())));
            }
            checks.runUserCode("the warm-up", () -> rate.acquirePermits(batch.size()));
            report = addResults(report, batch, prefetcher.readEntries(batch));
            listener.accept(report);
        }
        return report;
    }

    private Report<K> addResults(Report<K> before, List<CacheKey<K>> batch, ReadResults<K, V> results) {
        long cached = before.cached();
        long absent = before.absent();
        long failed = before.failed();
        Map<K, CacheException> failures = new LinkedHashMap<>(before.failures());
        for (CacheKey<K> key : batch) {
            switch (results.get(key)) {
                case ReadResult.Value<V> _ -> cached++;
                case ReadResult.Absent<V> _, ReadResult.Miss<V> _ -> absent++;
                case ReadResult.Failure<V> failure -> {
                    failed++;
                    if (failures.size() < MAX_REPORTED_FAILURES) {
                        failures.put(key.key(), failure.error());
                    }
                }
            }
        }
        return new Report<>(cached, absent, failed, Collections.unmodifiableMap(failures));
    }
}
