package io.tiercel.internal.metrics;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * An exact counter for the hit path, where an atomic add would cost as much as the lookup. A thread that owns a cell
 * adds to it with a plain write; threads that collide on a cell fall back to an adder.
 */
public final class HitCounter {
    private static final int CELL_COUNT = 128;
    private static final int LONGS_PER_CACHE_LINE = 8;
    private static final VarHandle OWNER = MethodHandles.arrayElementVarHandle(Thread[].class);
    private static final VarHandle COUNT = MethodHandles.arrayElementVarHandle(long[].class);

    private final @Nullable Thread[] owners = new Thread[CELL_COUNT];
    private final long[] counts = new long[CELL_COUNT * LONGS_PER_CACHE_LINE];
    private final LongAdder fallbackAdder = new LongAdder();

    /** Adds one, and returns a number that varies between calls, for use in sampling. */
    public long increment() {
        Thread thread = Thread.currentThread();
        int cell = (int) thread.threadId() & (CELL_COUNT - 1);
        Thread owner = owners[cell];
        if (owner == thread || (owner == null && OWNER.compareAndSet(owners, cell, (Thread) null, thread))) {
            int index = cell * LONGS_PER_CACHE_LINE;
            long count = counts[index] + 1;
            COUNT.setOpaque(counts, index, count);
            return count;
        }
        fallbackAdder.increment();
        return ThreadLocalRandom.current().nextLong();
    }

    public long sum() {
        long sum = fallbackAdder.sum();
        for (int cell = 0; cell < CELL_COUNT; cell++) {
            sum += (long) COUNT.getOpaque(counts, cell * LONGS_PER_CACHE_LINE);
        }
        return sum;
    }

    /** Releases the cells of terminated threads. */
    public void releaseDeadOwners() {
        for (int cell = 0; cell < CELL_COUNT; cell++) {
            Thread owner = (Thread) OWNER.getVolatile(owners, cell);
            if (owner != null && !owner.isAlive()) {
                OWNER.compareAndSet(owners, cell, owner, (Thread) null);
            }
        }
    }
}
