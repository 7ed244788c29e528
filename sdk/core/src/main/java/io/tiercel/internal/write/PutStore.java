package io.tiercel.internal.write;

import io.tiercel.api.Invalidation;
import io.tiercel.internal.model.InvalidationCommand;
import java.util.List;

/** Stores put values in a cache's lowest tier. */
public interface PutStore<K, V> {
    /** Stores the values unconditionally, and invalidates all other copies. */
    Invalidation storeEntries(List<PutEntry<K, V>> entries);

    /**
     * Takes ownership of the keys, runs the database write, and stores each value whose key it still owns. Returns the
     * commands to send, which delete the other keys.
     *
     * <p>Of two writers that overlap, the one that ends last has lost its ownership to the other's acquisition or
     * deletion, unless it also began after the other ended. So the cache ends with the last commit, or empty.
     */
    List<InvalidationCommand> storeAfterWrite(List<PutEntry<K, V>> entries, Runnable write);
}
