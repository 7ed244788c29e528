package io.tiercel.internal.load;

import io.tiercel.api.CacheException;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.EntryContent;
import io.tiercel.internal.model.LoadResult;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.value.ValueType;
import java.time.Duration;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Verifies and encodes a value on its way into the cache, and gives it its TTL and tags. */
public record EntryEncoder<K, V>(
        CacheContext context,
        ValueType<V> values,
        @Nullable Function<? super V, Duration> ttlFrom,
        BiFunction<K, @Nullable V, Set<String>> tagResolver) {

    public LoadResult<V> encodeLoaded(K key, @Nullable V value) {
        try {
            return encodeEntry(key, value, false, null);
        } catch (CacheException e) {
            return new ReadResult.Failure<>(e);
        }
    }

    /** Throws {@link CacheException} if the value cannot be stored. {@code putTtl} overrides the cache's TTL. */
    public EncodedEntry<V> encodeEntry(K key, @Nullable V value, boolean put, @Nullable Duration putTtl) {
        var encoded = value == null ? null : values.encodeAndVerify(value);
        byte[] bytes = encoded == null ? Bytes.EMPTY : encoded.bytes();

        Set<String> tags = tagResolver.apply(key, value);
        Duration ttl = value == null || ttlFrom == null || putTtl != null
                ? putTtl
                : context.checks().callOptionFunction("ttlFrom", () -> ttlFrom.apply(value));
        var content = new EntryContent<V>(encoded == null ? null : encoded.value(), tags, bytes.length, put);
        return context.expiry().assignTtl(content, bytes, ttl);
    }
}
