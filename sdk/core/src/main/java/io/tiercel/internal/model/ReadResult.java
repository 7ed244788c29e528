package io.tiercel.internal.model;

import io.tiercel.api.CacheException;
import io.tiercel.api.Tier;
import org.jspecify.annotations.Nullable;

/** What a stage of a read found out about one key. */
public sealed interface ReadResult<V> {
    static <V> Found<V> of(LocalEntry<V> entry, Tier tier) {
        return entry.value == null ? new Absent<>(entry, tier) : new Value<>(entry, tier);
    }

    /** A miss with no expired entry. */
    @SuppressWarnings("unchecked") // It holds no value.
    static <V> Miss<V> miss() {
        return (Miss<V>) Miss.EMPTY;
    }

    /** An answer. It goes into L1 if its entry is cacheable. */
    sealed interface Found<V> extends ReadResult<V> {
        LocalEntry<V> entry();

        Tier tier();

        default boolean isHit() {
            return tier() == Tier.L1 || tier() == Tier.L2;
        }
    }

    record Value<V>(LocalEntry<V> entry, Tier tier) implements Found<V> {}

    record Absent<V>(LocalEntry<V> entry, Tier tier) implements Found<V> {}

    /**
     * No answer: nothing was found, and nothing was loaded.
     *
     * @param expired an L2 entry that is too old to serve, but may replace a failed load
     * @param inconclusive whether L2 could not be read, and so may hold the key
     */
    record Miss<V>(@Nullable Found<V> expired, boolean inconclusive) implements ReadResult<V> {
        private static final Miss<?> EMPTY = new Miss<>(null, false);
    }

    /**
     * The load failed or was refused.
     *
     * @param expired as in {@link Miss}
     * @param staleFallbackDisabled whether the caller must not receive any cached entry instead
     */
    record Failure<V>(CacheException error, @Nullable Found<V> expired, boolean staleFallbackDisabled)
            implements ReadResult<V>, LoadResult<V> {
        public Failure(CacheException error) {
            this(error, null, false);
        }

        public Failure<V> withExpired(@Nullable Found<V> entry) {
            return new Failure<>(error, entry, staleFallbackDisabled);
        }
    }
}
