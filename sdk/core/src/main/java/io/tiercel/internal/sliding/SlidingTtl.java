package io.tiercel.internal.sliding;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.EntryContent;
import io.tiercel.internal.model.Lifetime;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.TtlPolicy;
import java.time.Duration;

/** A TTL that reads restart, up to an absolute limit. An entry is due when less than {@code ttl} of it is left. */
public record SlidingTtl(Duration ttl, Duration limit) implements TtlPolicy {
    /** A tenth more than the TTL: the entry is extended once in that tenth, and still has a full TTL after any read. */
    @Override
    public long computeTtlMillis() {
        return Math.min(ttl.toMillis() + ttl.toMillis() / 10, limit.toMillis());
    }

    @Override
    public long computeDueAt(EntryContent<?> content, Lifetime lifetime) {
        boolean atLimit = lifetime.freshUntil() - lifetime.writtenAt() >= limit.toNanos() - Clock.TICK_NANOS;
        return lifetime.freshUntil() - (atLimit ? 0 : ttl.toNanos());
    }

    /** The entry after a read at {@code now}. */
    <V> LocalEntry<V> extendEntry(LocalEntry<V> entry, CacheContext context, long now) {
        long writtenAt = entry.lifetime.writtenAt();
        long until = Math.min(now + MILLISECONDS.toNanos(computeTtlMillis()), writtenAt + limit.toNanos());
        return context.createEntry(entry.content, new Lifetime(writtenAt, until, until), now);
    }
}
