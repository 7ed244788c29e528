package io.tiercel.api;

import java.util.Map;
import java.util.Set;

/**
 * Reads several values from the database in one call, which counts as one load against the limits. It may be called
 * concurrently. {@link Cache} specifies {@linkplain Cache##loading its thread and the reads that it may make}.
 */
@FunctionalInterface
public interface BulkLoader<K, V> {
    /**
     * Returns the values of those {@code keys} that exist. A key that is omitted or mapped to null is absent, and an
     * entry for a key that was not requested is ignored. The cache retains neither the map nor its values. A null map,
     * or a key in it that is null or of another class, fails the load.
     *
     * @param keys at least one key
     * @throws Exception to {@linkplain Cache##failures fail the load} of all {@code keys}; nothing is cached
     */
    Map<? extends K, ? extends V> loadAll(Set<K> keys) throws Exception;
}
