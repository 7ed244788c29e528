package io.tiercel.internal.write;

import io.tiercel.api.Action;
import io.tiercel.api.Invalidation;
import io.tiercel.internal.model.CacheKey;
import java.util.List;

/**
 * What a cache's calls that change data do. A cache has one policy, chosen at build. The keys of a call are distinct. The
 * defaults are those of cache-aside: the caller writes the database, and the cache only invalidates.
 */
public interface WritePolicy<K, V> {
    KeyUpdater<K> updater();

    Invalidation putEntries(List<PutEntry<K, V>> entries);

    default Invalidation removeEntries(List<CacheKey<K>> keys) {
        return updater().invalidateKeys(keys);
    }

    /** Runs the caller's own database write, which changes these keys. */
    default Invalidation updateEntries(List<CacheKey<K>> keys, Action write) {
        return updater().updateKeys(keys, write);
    }
}
