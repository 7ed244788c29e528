package io.tiercel.internal.read;

import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.ReadResults;
import java.util.Collection;

/** Knows keys that do not exist, so that they need no load. */
public interface MissFilter<K, V> {
    /** Returns an absence for each key that certainly does not exist, and no result for the others. */
    ReadResults<K, V> findAbsentKeys(Collection<CacheKey<K>> keys);

    static <K, V> MissFilter<K, V> none() {
        return _ -> ReadResults.empty();
    }
}
