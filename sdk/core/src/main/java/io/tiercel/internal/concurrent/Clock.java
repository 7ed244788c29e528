package io.tiercel.internal.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.LongSupplier;

/**
 * The client's only time source, in nanoseconds since the client was built. It is monotonic: no wall clock is read, so
 * neither skew between nodes nor a clock adjustment can change an expiry.
 */
public final class Clock {
    /** The resolution of {@link #coarseNow()}. */
    public static final long TICK_NANOS = MILLISECONDS.toNanos(10);

    public static final LongSupplier SYSTEM_NANO_TIME = System::nanoTime;

    private final LongSupplier nanoTime;
    private final long origin;
    private volatile long coarseNanos;

    public Clock(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.origin = nanoTime.getAsLong();
    }

    public long now() {
        return nanoTime.getAsLong() - origin;
    }

    /** The time at the last {@link #tick()}: one memory read, for the L1 hit path. */
    public long coarseNow() {
        return coarseNanos;
    }

    public void tick() {
        coarseNanos = now();
    }
}
