package io.tiercel.api;

import java.time.Duration;

/**
 * A count for each subject, such as a user or an address, in a fixed window. A subject's window starts at its first
 * counted call, and later calls do not extend it. When it ends, the count is 0. All methods are thread-safe, and each
 * is atomic across nodes.
 *
 * <p>Redis is the only store. Every method waits up to 3 s for a lost connection, and then throws
 * {@link UnavailableException}; a count is never reported as 0 because Redis cannot be read. A change is sent at most
 * once, so after that exception it has been applied once or not at all.
 *
 * <p>A null subject throws {@link NullPointerException}, and one that is empty or has over 4,096 characters throws
 * {@link IllegalArgumentException}. Every method throws {@link IllegalStateException} once the client is closed.
 */
public interface Counter {
    /** As {@link #increment(String, long)}, with an amount of 1. */
    default long increment(String subject) {
        return increment(subject, 1);
    }

    /**
     * Adds {@code amount} to the count of {@code subject}, and returns the new count.
     *
     * @throws IllegalArgumentException if {@code amount} is less than 1
     * @throws ArithmeticException if the count would exceed {@link Long#MAX_VALUE}. It is left unchanged.
     */
    long increment(String subject, long amount);

    /** As {@link #tryAcquire(String, long, long)}, with an amount of 1. */
    default Acquisition tryAcquire(String subject, long limit) {
        return tryAcquire(subject, 1, limit);
    }

    /**
     * Adds {@code amount} to the count of {@code subject} if the sum is at most {@code limit}. A refused call adds
     * nothing, and starts no window.
     *
     * @throws IllegalArgumentException if {@code amount} is less than 1, or {@code limit} is negative
     */
    Acquisition tryAcquire(String subject, long amount, long limit);

    /** Returns the count of {@code subject} from Redis, which is 0 if it has no open window. */
    long getCount(String subject);

    /** Returns the time until the window of {@code subject} ends, on Redis's clock; zero if it has no open window. */
    Duration getRemainingTime(String subject);

    /** Ends the window of {@code subject}, if it has one. Its next counted call starts a new window. */
    void reset(String subject);

    /**
     * The result of {@link #tryAcquire}.
     *
     * @param acquired whether the amount was added
     * @param count the count after the call
     * @param remainingCount how much more the limit allows in this window; never negative
     * @param remainingTime the time until the window ends; zero if the subject has no open window
     */
    record Acquisition(boolean acquired, long count, long remainingCount, Duration remainingTime) {}

    /** Configures a counter, which requires a window. A builder is not thread-safe. */
    interface Builder {
        /**
         * Sets the length of each window. A window that is already open keeps its end.
         *
         * @throws NullPointerException if {@code window} is null
         * @throws IllegalArgumentException unless {@code window} is from 1 ms to 3,650 days
         */
        Builder window(Duration window);

        /**
         * Builds the counter. Counters of one name share their counts, on any node.
         *
         * @throws IllegalArgumentException if no window is set
         * @throws IllegalStateException if the client is closed or has no Redis
         */
        Counter build();
    }
}
