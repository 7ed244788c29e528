package io.tiercel.internal.model;

import io.tiercel.api.Tier;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.metrics.CacheMetrics;

/**
 * What all stages of one cache share.
 *
 * @param tagged whether a tag's invalidation can affect its entries
 */
public record CacheContext(
        String name,
        StorageMode storageMode,
        boolean tagged,
        ExpiryPolicy expiry,
        long loadTimeoutNanos,
        Checks checks,
        Clock clock,
        CacheMetrics metrics) {
    public long now() {
        return clock.now();
    }

    /** An entry with tags that this cache does not track, as another deploy stores them, is never served from L1. */
    public <V> LocalEntry<V> createEntry(EntryContent<V> content, Lifetime lifetime, long validatedAt) {
        return new LocalEntry<>(
                content, lifetime, validatedAt, tagged || content.tags().isEmpty() ? expiry : expiry.withoutL1());
    }

    /** An answer whose entry is current, and whose lifetime starts, now. */
    public <V> ReadResult<V> toResult(EncodedEntry<V> encoded, Tier tier) {
        long now = now();
        return ReadResult.of(new LocalEntry<>(encoded.content(), encoded.startLifetime(now), now, expiry), tier);
    }
}
