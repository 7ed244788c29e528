package io.tiercel.api;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;

/**
 * A reentrant, unfair lock that is shared by all nodes and owned by a thread. An instance is immutable and thread-safe.
 * Reentrancy applies to all instances of the same lock from one client.
 *
 * <p>Unless the lock has a {@linkplain #withLease fixed lease}, a watchdog renews it while its process lives. A holder
 * that is paused or disconnected, or whose primary fails over, can lose the lock without noticing;
 * {@link Held#fencingToken()} guards against that.
 *
 * <p>A read of any cache under the lock sees the writes that the previous holder made before it released the lock,
 * unless their invalidation is still {@link Invalidation#QUEUED} or {@link Invalidation#DEFERRED}. A release first waits
 * for the asynchronous writes of its thread.
 *
 * <p id="acquisition">Each method that acquires the lock blocks for up to {@code wait}, plus the round trips to Redis.
 * Zero makes a single attempt. The first acquisition of a client may also have to start Redisson. After any of these
 * exceptions the call has acquired nothing:
 *
 * <ul>
 *   <li>{@link UnavailableException} if Redis is unavailable;
 *   <li>{@link CacheException} if the thread is interrupted, which keeps its interrupt status;
 *   <li>{@link IllegalArgumentException} if {@code wait} is negative or over 3,650 days, and
 *       {@link NullPointerException} for a null argument.
 * </ul>
 */
public interface DistributedLock {
    /**
     * Returns a view of the same lock that expires {@code lease} after it is acquired, and has no watchdog. This
     * instance is unchanged. A reentrant acquisition keeps the lease of the outermost one.
     *
     * @throws IllegalArgumentException unless {@code lease} is from 1 ms to 3,650 days
     */
    DistributedLock withLease(Duration lease);

    /**
     * {@linkplain DistributedLock##acquisition Acquires} the lock, or returns empty if another owner still holds it
     * after {@code wait}.
     */
    Optional<Held> tryAcquire(Duration wait);

    /**
     * {@linkplain DistributedLock##acquisition Acquires} the lock.
     *
     * @throws DeadlineException if another owner still holds it after {@code wait}
     */
    Held acquire(Duration wait);

    /**
     * {@linkplain DistributedLock##acquisition Acquires} the lock, runs {@code work} on the calling thread, and
     * releases the lock whether the work returns or throws. An unchecked exception from the work propagates unchanged.
     *
     * @throws DeadlineException if another owner still holds the lock after {@code wait}; the work has not run
     * @throws CacheException with the cause, if the work throws a checked exception; or, after the work has returned,
     *     if the {@linkplain Held#close() release fails}
     */
    <T> T call(Duration wait, Callable<T> work);

    /**
     * One acquisition. On any other thread than the one that acquired it, each method throws
     * {@link IllegalStateException}.
     */
    interface Held extends AutoCloseable {
        /**
         * Returns a number greater than the token of every earlier holder, so that the protected resource can reject a
         * holder that was paused and replaced. The first call obtains it from Redis. Reentrant acquisitions share it.
         *
         * @throws CacheException if the lock was lost before the token was obtained
         * @throws UnavailableException if Redis is unavailable before the token was obtained
         */
        long fencingToken();

        /**
         * Queries Redis whether this thread still holds the lock. Returns false after {@link #close()}.
         *
         * @throws UnavailableException if Redis is unavailable
         */
        boolean isHeld();

        /**
         * Releases this acquisition, and the lock if it is the thread's last. It never releases another owner's lock. A
         * second call has no effect, even if the first one threw. The thread's interrupt status is preserved.
         *
         * @throws CacheException if the lock had been lost or Redis does not confirm the release, so the work may not
         *     have been exclusive; never {@link UnavailableException}, which means that a lock was not acquired
         */
        @Override
        void close();
    }
}
