package io.tiercel.internal.read;

import io.tiercel.internal.model.Batches;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Loads one batch after another, where no loader takes them all. Once failed loads have used a whole timeout, the
 * remaining keys share the last failure: an unresponsive database would cost a timeout for each.
 */
public final class SequentialLoads<K, V> {
    private final CacheContext context;
    private ReadResult.@Nullable Failure<V> lastFailure;
    private long failedNanos;

    public SequentialLoads(CacheContext context) {
        this.context = context;
    }

    /** Returns {@code known}, with a load's result for each of {@code keys} that is a miss there. */
    public static <K, V> ReadResults<K, V> loadMisses(
            CacheContext context,
            List<CacheKey<K>> keys,
            ReadResults<K, V> known,
            int batchSize,
            Function<List<CacheKey<K>>, ReadResults<K, V>> load) {
        SequentialLoads<K, V> sequence = new SequentialLoads<>(context);
        ReadResults<K, V> loaded = ReadResults.empty();
        for (List<CacheKey<K>> batch : Batches.partition(known.selectMisses(keys), batchSize)) {
            sequence.loadBatch(batch, load, _ -> known).forEach(loaded::put);
        }
        return known.merge(loaded);
    }

    /** {@code peek} replaces {@code load} once failed loads have used the timeout, and its misses fail. */
    public ReadResults<K, V> loadBatch(
            List<CacheKey<K>> batch,
            Function<List<CacheKey<K>>, ReadResults<K, V>> load,
            Function<List<CacheKey<K>>, ReadResults<K, V>> peek) {
        if (lastFailure != null && failedNanos >= context.loadTimeoutNanos()) {
            ReadResults<K, V> cached = peek.apply(batch);
            ReadResults<K, V> results = new ReadResults<>(batch.size());
            for (CacheKey<K> key : batch) {
                ReadResult<V> result = cached.get(key);
                results.put(
                        key,
                        result instanceof ReadResult.Miss<V> miss ? lastFailure.withExpired(miss.expired()) : result);
            }
            return results;
        }
        long startedAt = context.now();
        ReadResults<K, V> results = load.apply(batch);
        ReadResult.Failure<V> failure = results.findFailure();
        if (failure != null) {
            lastFailure = failure;
            failedNanos += context.now() - startedAt;
        }
        return results;
    }
}
