package io.tiercel.api;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A cache's write-behind queue, which is stored in Redis and shared by all nodes and versions. All methods are
 * thread-safe, and throw {@link UnavailableException} if Redis is unavailable. None runs the writer on the calling
 * thread.
 */
public interface WriteQueue<K, V> {
    /** Returns the number of keys whose latest write is still queued, excluding dead letters. */
    long depth();

    /**
     * Blocks until each write that was acknowledged before this call is in the database or is a dead letter. If this
     * method throws, the remaining writes stay queued.
     *
     * @throws DeadlineException if some are still queued after {@code timeout}
     * @throws CacheException if the thread is interrupted, which keeps its interrupt status
     * @throws IllegalArgumentException if {@code timeout} is negative or over 3,650 days
     */
    void flush(Duration timeout);

    /**
     * Returns an unmodifiable list of up to {@code limit} dead letters, in no particular order, without removing them.
     * It is not an atomic snapshot. A later write of a key replaces its dead letter.
     *
     * @throws IllegalArgumentException if {@code limit} is less than 1
     */
    List<DeadLetter<K, V>> deadLetters(int limit);

    /**
     * Moves every dead letter back into the queue, and returns how many were moved. It does not wait for the writer. It
     * is not atomic: if it throws, some may have been moved.
     */
    long replayDeadLetters();

    /**
     * Deletes the dead letter of {@code key}, and returns whether there was one. The write is then lost. The key is
     * validated as by {@linkplain Cache##keys a cache}.
     */
    boolean discardDeadLetter(K key);

    /**
     * A write that was taken off the queue because the writer kept rejecting it.
     *
     * @param key null if this node cannot parse it
     * @param value null for a removal, or if this node cannot decode it
     * @param reason the class and the SQL state of the writer's exception
     */
    record DeadLetter<K, V>(@Nullable K key, @Nullable V value, String reason) {}
}
