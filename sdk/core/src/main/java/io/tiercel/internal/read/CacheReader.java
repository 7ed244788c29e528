package io.tiercel.internal.read;

import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.ReadResults;
import java.util.List;

/** Reads keys through the tiers. The keys of one call must be distinct. A failed load is a result, not an exception. */
public interface CacheReader<K, V> {
    /** Answers each key from the first tier that has it, or else from {@code source}. */
    ReadResults<K, V> readEntries(List<CacheKey<K>> keys, LoadSource<K, V> source);

    /** Answers the keys that a tier has. It never loads, and never waits for a load. */
    ReadResults<K, V> peekEntries(List<CacheKey<K>> keys);

    /** Loads each key whatever the tiers hold, and replaces its entry on every node. */
    ReadResults<K, V> reloadEntries(List<CacheKey<K>> keys, LoadSource<K, V> source);
}
