package io.tiercel.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.tiercel.internal.model.Bytes;
import java.util.List;

/**
 * An estimate of one server's clock. Expiry times in entries use the server's clock, so that all nodes agree. The
 * estimate is never behind and at most one round trip ahead, so that an L1 entry never outlives its Redis entry.
 */
public final class ServerClock {
    private static final long MAX_DRIFT_NANOS_PER_SAMPLE = 100_000;

    private volatile long offsetNanos = Long.MIN_VALUE;

    /** Updates the estimate from a {@code TIME} reply; {@code sentAt} and {@code receivedAt} are local times. */
    void addSample(List<?> timeReply, long sentAt, long receivedAt) {
        long serverNanos = SECONDS.toNanos(Long.parseLong(Bytes.toText(timeReply.get(0))))
                + 1000 * Long.parseLong(Bytes.toText(timeReply.get(1)));
        long maxOffset = serverNanos - sentAt;
        long driftedOffset = Math.min(offsetNanos + MAX_DRIFT_NANOS_PER_SAMPLE, maxOffset);
        offsetNanos = offsetNanos < serverNanos - receivedAt ? maxOffset : driftedOffset;
    }

    boolean hasSample() {
        return offsetNanos != Long.MIN_VALUE;
    }

    public long toServerMillis(long localNanos) {
        return NANOSECONDS.toMillis(localNanos + offsetNanos);
    }

    public long toLocalNanos(long serverMillis) {
        return MILLISECONDS.toNanos(serverMillis) - offsetNanos;
    }
}
