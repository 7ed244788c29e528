package io.tiercel.internal.redis;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Decides whether a caller that waits for a shared round trip yields before it parks. Among other such callers, it is
 * soon rescheduled with its reply available, at a fraction of the cost of parking. Beside CPU-bound threads, however, a
 * yield loses a whole time slice. So a slow yield suspends yielding: briefly at first, because the cause may be a
 * garbage collection, and longer each time that it recurs immediately. This is a heuristic, so races are harmless.
 */
final class YieldPolicy {
    private static final long SLOW_YIELD_NANOS = MICROSECONDS.toNanos(1500);
    /** Added to the threshold for each caller: they also run during a yield, and that time is not lost. */
    private static final long NANOS_PER_CALLER = MICROSECONDS.toNanos(250);

    private static final long RECURRENCE_WINDOW_NANOS = MILLISECONDS.toNanos(10);
    private static final long MIN_PAUSE_NANOS = MILLISECONDS.toNanos(2);
    private static final long MAX_PAUSE_NANOS = SECONDS.toNanos(1);

    private int callerCount;
    private volatile long resumeAt;
    private volatile long pauseNanos = MIN_PAUSE_NANOS;

    YieldPolicy(long now) {
        this.resumeAt = now;
    }

    /** Records how many callers share the latest round trip. */
    void recordCallerCount(int count) {
        callerCount = count;
    }

    boolean shouldYield(long now) {
        return callerCount > 1 && now - resumeAt >= 0;
    }

    /** Records the start and end of one yield. Of concurrent slow yields, only the first counts. */
    void recordYield(long start, long end) {
        if (end - start > SLOW_YIELD_NANOS + callerCount * NANOS_PER_CALLER && start - resumeAt >= 0) {
            boolean recurred = start - resumeAt < RECURRENCE_WINDOW_NANOS;
            pauseNanos = recurred ? Math.min(4 * pauseNanos, MAX_PAUSE_NANOS) : MIN_PAUSE_NANOS;
            resumeAt = end + pauseNanos;
        }
    }
}
