package io.tiercel.internal.load;

import static java.util.Objects.requireNonNull;

import io.tiercel.api.CacheException;
import io.tiercel.internal.key.IdFormat;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.LoadResult;
import io.tiercel.internal.model.ReadResult;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/** Calls the user's loader through the {@link LoadLimiter}, and encodes its values. */
public record DatabaseLoader<K, V>(Checks checks, IdFormat<K> ids, LoadLimiter limiter, EntryEncoder<K, V> encoder)
        implements BatchLoader<K, V> {
    @Override
    public Map<CacheKey<K>, LoadResult<V>> loadValues(List<CacheKey<K>> keys, LoadSource<K, V> source) {
        Map<CacheKey<K>, LoadResult<V>> results = HashMap.newHashMap(keys.size());
        try {
            Map<Object, V> values =
                    keys.isEmpty() ? Map.of() : limiter.callLoader(keys, source, () -> callSource(keys, source));
            for (CacheKey<K> key : keys) {
                V value = values.get(key.localKey());
                if (value == null && source.origin() == LoadSource.Origin.BACKGROUND) {
                    results.put(key, EncodedEntry.ofUncachedAbsence());
                } else {
                    limiter.runEncoding(key, () -> results.put(key, encoder.encodeLoaded(key.key(), value)));
                }
                if (!ids.isIdentity() && !ids.toLocalKey(key.key()).equals(key.localKey())) {
                    results.put(
                            key,
                            new ReadResult.Failure<>(
                                    checks.newCacheException(
                                            "a key changed during its load, so keyMapper(...) now gives another id; do not modify a key while its call runs")));
                }
            }
        } catch (CacheException e) {
            keys.forEach(key -> results.put(key, new ReadResult.Failure<>(e)));
        }
        return results;
    }

    /** Returns the values by local key. */
    private Map<Object, V> callSource(List<CacheKey<K>> keys, LoadSource<K, V> source) throws Exception {
        if (source.single() != null && keys.size() == 1) {
            V value = source.single().load(keys.getFirst().key());
            return value == null ? Map.of() : Map.of(keys.getFirst().localKey(), value);
        }
        var userKeys = LinkedHashSet.<K>newLinkedHashSet(keys.size());
        keys.forEach(key -> userKeys.add(key.key()));
        Map<? extends K, ? extends V> loaded = requireNonNull(source.bulk()).loadAll(userKeys);
        if (loaded == null) {
            throw checks.newCacheException("the bulk loader returned null; return an empty map if no key exists");
        }
        // toLocalKey also rejects keys of another class, such as Integer for Long, which would all read as absent.
        Map<Object, V> values = HashMap.newHashMap(loaded.size());
        loaded.forEach((key, value) -> values.put(ids.toLocalKey(key), value));
        return values;
    }
}
