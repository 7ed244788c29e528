package io.tiercel.internal.model;

import io.tiercel.internal.concurrent.Clock;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A value or an absence as this node holds it. Times are on this node's clock. */
public final class LocalEntry<V> {
    /** The content's value, one dereference nearer for the L1 hit. */
    public final @Nullable V value;

    /** Any invalidation that this entry does not reflect reached Redis after this time. */
    public final long validatedAt;

    /** Before this time on the coarse clock, a hit skips the expiry and refresh checks. */
    public final long fastPathUntil;

    /** From this time on, L1 does not serve it without asking Redis. */
    public final long localUntil;

    public final EntryContent<V> content;
    public final Lifetime lifetime;
    /** The heap that it retains in L1, with its key. It is set before the entry goes there. */
    public long heapBytes;

    private final long dueAt;
    private final long staleUntil;
    private final AtomicLong nextRefreshAt = new AtomicLong();

    public LocalEntry(EntryContent<V> content, Lifetime lifetime, long validatedAt, ExpiryPolicy expiry) {
        this.value = content.value();
        this.content = content;
        this.lifetime = lifetime;
        this.validatedAt = validatedAt;
        this.dueAt = value == null ? lifetime.freshUntil() : expiry.ttlPolicy().computeDueAt(content, lifetime);
        this.staleUntil = Math.min(
                lifetime.keepUntil(), lifetime.freshUntil() + expiry.staleFor().toNanos());
        this.localUntil =
                Math.min(staleUntil, validatedAt + expiry.localMaxAge().toNanos());
        this.fastPathUntil = Math.min(dueAt, localUntil) - 3 * Clock.TICK_NANOS;
    }

    public boolean isCacheable() {
        return lifetime.keepUntil() != lifetime.writtenAt();
    }

    /** Whether a read may return it, fresh or within {@code staleFor}. */
    public boolean isServable(long now) {
        return now < staleUntil;
    }

    /** Whether it may replace a failed load, within {@code staleOnError}. */
    public boolean isRetained(long now) {
        return now < lifetime.keepUntil();
    }

    public boolean isStale(long now) {
        return now >= lifetime.freshUntil();
    }

    /** Whether a read should start its refresh. */
    public boolean isDue(long now) {
        return now >= dueAt;
    }

    /** Lets one caller refresh it, and no other for {@code exclusiveNanos}. */
    public boolean tryBeginRefresh(long now, long exclusiveNanos) {
        long next = nextRefreshAt.get();
        return now >= next && nextRefreshAt.compareAndSet(next, now + exclusiveNanos);
    }

    public void postponeRefresh(long until) {
        nextRefreshAt.set(until);
    }
}
