package io.tiercel.api;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A value with its source and age, as returned by {@link Cache#getEntry}.
 *
 * @param value null if absent
 * @param tier the source of the value
 * @param age the time since it was loaded or put, on any node
 * @param stale whether it is past its TTL, or came from an L1 that may have missed an invalidation
 */
public record CacheEntry<V>(@Nullable V value, Tier tier, Duration age, boolean stale) {
    /** Whether the key has no value. */
    public boolean absent() {
        return value == null;
    }
}
