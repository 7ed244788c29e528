package io.tiercel.internal.model;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Gives a cache's entries their times.
 *
 * @param localMaxAge how long L1 serves an entry before it asks L2 again
 */
public record ExpiryPolicy(
        TtlPolicy ttlPolicy, Duration absentTtl, Duration staleFor, Duration staleOnError, Duration localMaxAge) {
    /** Longer than any entry lives: the {@code localMaxAge} of a cache without L2. */
    public static final Duration UNLIMITED_AGE = Checks.MAX_DURATION.multipliedBy(3);

    ExpiryPolicy withoutL1() {
        return new ExpiryPolicy(ttlPolicy, absentTtl, staleFor, staleOnError, Duration.ZERO);
    }

    /** Uses {@code exactTtl}, from a put or from {@code ttlFrom}, in place of the policy's TTL. */
    public <V> EncodedEntry<V> assignTtl(EntryContent<V> content, byte[] bytes, @Nullable Duration exactTtl) {
        if (content.value() == null) {
            return new EncodedEntry<>(content, bytes, absentTtl.toMillis(), absentTtl.toMillis());
        }
        long freshMillis = exactTtl == null
                ? ttlPolicy.computeTtlMillis()
                : Math.clamp(MILLISECONDS.convert(exactTtl), 0, Checks.MAX_DURATION.toMillis());
        long staleMillis = Math.max(staleFor.toMillis(), staleOnError.toMillis());
        return new EncodedEntry<>(content, bytes, freshMillis, freshMillis == 0 ? 0 : freshMillis + staleMillis);
    }
}
