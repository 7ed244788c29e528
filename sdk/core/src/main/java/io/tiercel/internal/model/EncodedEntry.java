package io.tiercel.internal.model;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Set;

/**
 * A value or an absence that is verified, encoded and ready to store.
 *
 * @param freshMillis zero if it must not be cached
 */
@SuppressWarnings("ArrayRecordComponent")
public record EncodedEntry<V>(EntryContent<V> content, byte[] bytes, long freshMillis, long keepMillis)
        implements LoadResult<V> {
    /** An absence that is returned, and leaves the key vacant. */
    public static <V> EncodedEntry<V> ofUncachedAbsence() {
        return new EncodedEntry<>(new EntryContent<>(null, Set.of(), 0, false), Bytes.EMPTY, 0, 0);
    }

    public boolean isCacheable() {
        return freshMillis > 0;
    }

    public Lifetime startLifetime(long now) {
        return new Lifetime(now, now + MILLISECONDS.toNanos(freshMillis), now + MILLISECONDS.toNanos(keepMillis));
    }
}
