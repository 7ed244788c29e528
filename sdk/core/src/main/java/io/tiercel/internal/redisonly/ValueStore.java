package io.tiercel.internal.redisonly;

import io.tiercel.api.Invalidation;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.write.PutEntry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The authoritative copy of a cache's put values: Redis, or L1 on a client without it. */
public interface ValueStore<K, V> {
    /**
     * A key's state at one moment.
     *
     * @param entry null if the key has no live value
     * @param stamp what the store compares to find out whether the key has changed since
     */
    record Snapshot<V>(@Nullable LocalEntry<V> entry, Object stamp) {
        @Nullable
        V getValue() {
            return entry == null ? null : entry.value;
        }
    }

    /** Stores the values unconditionally, and invalidates all other copies. */
    Invalidation storeEntries(List<PutEntry<K, V>> entries);

    Snapshot<V> readSnapshot(CacheKey<K> key);

    /** As {@link #readSnapshot}, but it may assume without I/O that the key is vacant. A write then verifies that. */
    default Snapshot<V> assumeVacant(CacheKey<K> key) {
        return readSnapshot(key);
    }

    /**
     * Writes {@code next}, or removes the key if that is null, provided that the key is still as {@code expected}.
     * Returns null if it did, and otherwise the key's current state.
     */
    @Nullable
    Snapshot<V> compareAndSet(
            CacheKey<K> key, Snapshot<V> expected, @Nullable EncodedEntry<V> next, boolean keepsExpiry);
}
