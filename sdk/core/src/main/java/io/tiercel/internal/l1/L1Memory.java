package io.tiercel.internal.l1;

import io.tiercel.internal.concurrent.ByteBudget;
import java.util.concurrent.atomic.AtomicLong;

/** The heap that all L1s of a client share. */
public final class L1Memory {
    public final ByteBudget budget;

    /** The part of it that {@link RetainedPuts} hold, and that cannot be evicted. */
    final AtomicLong retainedBytes = new AtomicLong();

    public L1Memory(long maxBytes) {
        this.budget = new ByteBudget(maxBytes);
    }
}
