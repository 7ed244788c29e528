package io.tiercel.internal.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tiercel.internal.metrics.CacheMetrics;
import io.tiercel.internal.model.EntryContent;
import io.tiercel.internal.model.Lifetime;
import io.tiercel.internal.model.TtlPolicy;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A TTL with up to a tenth of jitter. An entry is due early enough for its refresh to finish before it expires.
 *
 * @param ttl null if {@code ttlFrom} computes it
 * @param refreshesPuts whether a put value is also in the database, so that a refresh may replace it
 */
public record RefreshAheadTtl(@Nullable Duration ttl, boolean refreshesPuts, CacheMetrics metrics)
        implements TtlPolicy {
    private static final long MIN_LEAD_NANOS = MILLISECONDS.toNanos(100);

    @Override
    public long computeTtlMillis() {
        long base = requireNonNull(ttl).toMillis();
        return base + ThreadLocalRandom.current().nextLong(base / 10 + 1);
    }

    @Override
    public long computeDueAt(EntryContent<?> content, Lifetime lifetime) {
        long span = lifetime.freshUntil() - lifetime.writtenAt();
        long lead = Math.min(span / 2, span / 10 + 2 * metrics.getLastLoadNanos() + MIN_LEAD_NANOS);
        return lifetime.freshUntil() - (content.put() && !refreshesPuts ? 0 : lead);
    }
}
