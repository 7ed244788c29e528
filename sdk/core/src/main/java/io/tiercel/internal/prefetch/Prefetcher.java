package io.tiercel.internal.prefetch;

import io.tiercel.api.CacheException;
import io.tiercel.internal.key.CacheKeyFactory;
import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.model.Batches;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import io.tiercel.internal.read.CacheReader;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;

/** Reads keys for no caller: nothing counts as a hit or a miss. The tiers are filled even while reads bypass them. */
public record Prefetcher<K, V>(
        CacheContext context,
        CacheKeyFactory<K> keyFactory,
        CacheReader<K, V> reader,
        Supplier<LoadSource<K, V>> source) {
    ReadResults<K, V> readEntries(List<CacheKey<K>> keys) {
        return reader.readEntries(keys.stream().distinct().toList(), source.get());
    }

    /** Reloads every key away from any caller, in batches of 500, and then throws the last failure, if any. */
    public void reloadKeys(Collection<? extends K> keys) {
        CacheException lastError = null;
        for (List<CacheKey<K>> batch : Batches.partition(
                keyFactory.createKeys(keys).stream().distinct().toList(), 500)) {
            ReadResults<K, V> results =
                    reader.reloadEntries(batch, source.get().withOrigin(LoadSource.Origin.BACKGROUND));
            for (CacheKey<K> key : batch) {
                lastError = results.get(key) instanceof ReadResult.Failure<V> failure ? failure.error() : lastError;
            }
        }
        if (lastError != null) {
            throw lastError;
        }
    }
}
