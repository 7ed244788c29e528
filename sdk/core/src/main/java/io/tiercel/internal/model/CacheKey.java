package io.tiercel.internal.model;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A caller's key in each of its forms. Two keys of one cache are equal if their local keys are.
 *
 * @param localKey the key in L1
 * @param hash that of {@code localKey}, which every stage would otherwise compute again
 */
@SuppressWarnings("ArrayRecordComponent")
public record CacheKey<K>(K key, Object localKey, String id, byte[] redisKey, int hash) {
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CacheKey<?> that && hash == that.hash && Objects.equals(localKey, that.localKey);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
