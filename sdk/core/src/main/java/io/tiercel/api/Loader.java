package io.tiercel.api;

import org.jspecify.annotations.Nullable;

/**
 * Reads one value from the database. It may be called concurrently. {@link Cache} specifies
 * {@linkplain Cache##loading its thread and the reads that it may make}.
 */
@FunctionalInterface
public interface Loader<K, V> {
    /**
     * Returns the value of {@code key}, or null if it is absent. The cache encodes the value and does not retain it.
     * The thread is interrupted at {@link CacheBuilder#loadTimeout}.
     *
     * @throws Exception to {@linkplain Cache##failures fail the load}; nothing is cached
     */
    @Nullable
    V load(K key) throws Exception;
}
