package io.tiercel.api;

import org.jspecify.annotations.Nullable;

/**
 * Converts a value that has no other copy, and was stored for another shape of its type or another version of its cache.
 * Added, removed and reordered fields need none. It is for the rest, such as a renamed field or a change of unit.
 *
 * <p>It runs concurrently, on callers' threads and on the client's, each time such a value is read from Redis. During a
 * deploy or after a rollback it can also receive a newer shape.
 */
@FunctionalInterface
public interface ValueUpgrader<V> {
    /**
     * Returns the value in the current type, or null to leave it to the default reading.
     *
     * @throws Exception to fail the read with a {@link CacheException}; the stored value stays in place
     */
    @Nullable
    V upgrade(StoredValue stored) throws Exception;

    /** A value as another deploy stored it. */
    interface StoredValue {
        /** Returns the {@link CacheBuilder#version} of the cache that stored it. */
        int version();

        /** Returns a copy of its encoding, uncompressed. */
        byte[] bytes();

        /**
         * Reads it with the cache's mapper, or with the default one if the cache has a codec. {@code type} is a class of
         * the old shape, or Jackson's {@code JsonNode}. Fields that {@code type} lacks are ignored.
         */
        <T> T readAs(Class<T> type);
    }
}
