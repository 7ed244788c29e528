package io.tiercel.internal.concurrent;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Spaces attempts by a delay that doubles up to a maximum. A race between threads only changes one delay. */
public final class Backoff {
    private final Clock clock;
    private final long initialNanos;
    private final long maxNanos;
    private final AtomicLong delayNanos;
    private volatile long nextAttemptAt;

    public Backoff(Clock clock, Duration initialDelay, Duration maxDelay) {
        this.clock = clock;
        this.initialNanos = initialDelay.toNanos();
        this.maxNanos = maxDelay.toNanos();
        this.delayNanos = new AtomicLong(initialNanos);
    }

    public boolean isDue() {
        return clock.now() >= nextAttemptAt;
    }

    /** Postpones the next attempt by the current delay, and doubles that delay. */
    public void postponeAttempt() {
        nextAttemptAt = clock.now() + delayNanos.getAndUpdate(delay -> Math.min(2 * delay, maxNanos));
    }

    /** Postpones the next attempt by {@code nanos} more, without changing the delay. */
    public void extendDelay(long nanos) {
        nextAttemptAt = Math.max(nextAttemptAt, clock.now()) + nanos;
    }

    public void reset() {
        delayNanos.set(initialNanos);
        nextAttemptAt = 0;
    }

    /** Returns whether an attempt is due, and if so postpones the next one. Of concurrent callers, one succeeds. */
    public synchronized boolean tryBeginAttempt() {
        boolean due = isDue();
        if (due) {
            postponeAttempt();
        }
        return due;
    }
}
