package io.tiercel.api;

import java.util.Map;
import java.util.Set;

/**
 * Writes a cache's puts and removals to the database.
 *
 * <p>As a {@link CacheBuilder#writer}, it runs on the thread that calls {@code put}, {@code putAll} or {@code remove},
 * possibly concurrently, in a {@linkplain Cache##scopes write scope}, and receives the caller's own key and value
 * objects.
 *
 * <p>With {@link CacheBuilder#writeBehind}, it runs on a background thread of the node that drains the queue, one batch
 * at a time, and receives decoded keys and values. The cache applies no timeout, and no other node takes over while it
 * blocks.
 */
@FunctionalInterface
public interface CacheWriter<K, V> {
    /**
     * Stores {@code values}, deletes {@code removals}, and commits before it returns. No key is in both, and either may
     * be empty or unmodifiable. With write-behind the same change can be delivered again, so the write must be
     * idempotent, such as an upsert.
     *
     * @throws Exception to fail the write. With write-through it reaches the caller of {@link Cache#put}. With
     *     write-behind it is logged, the batch is split and retried, and a write that keeps failing on its own becomes
     *     a {@link WriteQueue.DeadLetter}.
     */
    void write(Map<K, V> values, Set<K> removals) throws Exception;
}
