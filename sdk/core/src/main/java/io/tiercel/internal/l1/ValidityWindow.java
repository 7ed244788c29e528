package io.tiercel.internal.l1;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tiercel.internal.redis.RedisRouter;
import org.jspecify.annotations.Nullable;

/**
 * Decides which L1 entries cannot have missed an invalidation for long. While the bus is up, those validated since the
 * subscription began. While it is silent, only those of the last second. Older ones are kept, and are valid again if the
 * same subscription resumes.
 */
public final class ValidityWindow {
    private static final long BUS_TIMEOUT_NANOS = MILLISECONDS.toNanos(1200);
    private static final long MAX_AGE_WITHOUT_BUS_NANOS = MILLISECONDS.toNanos(1000);

    private volatile long minValidatedAt = Long.MIN_VALUE;
    private volatile long subscribedAt = Long.MIN_VALUE;
    private volatile boolean busUp = true;
    private long barrierAt = Long.MIN_VALUE;

    public long getMinValidatedAt() {
        return minValidatedAt;
    }

    /** When the latest subscription began. An entry validated earlier is never served again. */
    public long getSubscribedAt() {
        return subscribedAt;
    }

    public boolean isBusUp() {
        return busUp;
    }

    /** Ends the validity of every entry that was validated before {@code time}. */
    public synchronized void invalidateBefore(long time) {
        barrierAt = Math.max(barrierAt, time);
        subscribedAt = Math.max(subscribedAt, time);
        minValidatedAt = Math.max(minValidatedAt, time);
    }

    public synchronized void update(RedisRouter.@Nullable BusCoverage bus, long now) {
        busUp = bus != null && now - bus.confirmedUntil() < BUS_TIMEOUT_NANOS;
        subscribedAt = bus == null ? barrierAt : Math.max(barrierAt, bus.since());
        minValidatedAt = busUp ? subscribedAt : Math.max(subscribedAt, now - MAX_AGE_WITHOUT_BUS_NANOS);
    }
}
