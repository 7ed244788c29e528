package io.tiercel.internal.strong;

import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.ReadResults;
import io.tiercel.internal.read.CacheReader;
import io.tiercel.internal.read.SequentialLoads;
import java.util.List;
import java.util.function.Function;

/**
 * Loads under the key's read lock. A writer deletes the entry once it has the write lock, and entries are stored only
 * under the read lock. So an entry that exists is current, and only a miss needs the lock. That also keeps readers from
 * starving writers.
 */
public record StrongReader<K, V>(CacheReader<K, V> delegate, KeyLocks locks) implements CacheReader<K, V> {
    @Override
    public ReadResults<K, V> readEntries(List<CacheKey<K>> keys, LoadSource<K, V> source) {
        return loadUnderLocks(keys, delegate.peekEntries(keys), miss -> delegate.readEntries(miss, source));
    }

    @Override
    public ReadResults<K, V> peekEntries(List<CacheKey<K>> keys) {
        return delegate.peekEntries(keys);
    }

    @Override
    public ReadResults<K, V> reloadEntries(List<CacheKey<K>> keys, LoadSource<K, V> source) {
        return loadUnderLocks(keys, ReadResults.empty(), miss -> delegate.reloadEntries(miss, source));
    }

    private ReadResults<K, V> loadUnderLocks(
            List<CacheKey<K>> keys, ReadResults<K, V> known, Function<List<CacheKey<K>>, ReadResults<K, V>> load) {
        return SequentialLoads.loadMisses(
                locks.context(),
                keys,
                known,
                1,
                miss -> locks.callUnderReadLock(miss.getFirst().id(), () -> load.apply(miss)));
    }
}
