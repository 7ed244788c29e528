package io.tiercel.internal.load;

import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.LoadResult;
import java.util.List;
import java.util.Map;

/** Gets values from their source of truth. */
public interface BatchLoader<K, V> {
    /** Makes at most one loader call, and returns a result for each key. */
    Map<CacheKey<K>, LoadResult<V>> loadValues(List<CacheKey<K>> keys, LoadSource<K, V> source);

    /** The results that are known without a loader call. */
    default Map<CacheKey<K>, LoadResult<V>> peekValues(List<CacheKey<K>> keys) {
        return Map.of();
    }
}
