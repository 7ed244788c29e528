package io.tiercel.internal.key;

import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.RedisKeys;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.UnaryOperator;

/** Creates the {@link CacheKey}s of one version of a cache.
 *
 * @param copier returns a key that its caller cannot modify
 */
public record CacheKeyFactory<K>(
        IdFormat<K> ids, RedisKeys redisKeys, String cacheName, int version, UnaryOperator<K> copier) {
    /** Throws {@link IllegalArgumentException} if {@code key} is of the wrong class or too long. */
    public CacheKey<K> createKey(K key) {
        String id = ids.formatId(key);
        Object localKey = ids.toLocalKey(key, id);
        return new CacheKey<>(key, localKey, id, redisKeys.getEntryKey(cacheName, version, id), localKey.hashCode());
    }

    /** Returns a key that may be used after the call that passed {@code key} has returned. */
    public K retainKey(K key) {
        return key == null ? key : copier.apply(key);
    }

    public CacheKey<K> retainCacheKey(CacheKey<K> key) {
        return new CacheKey<>(retainKey(key.key()), key.localKey(), key.id(), key.redisKey(), key.hash());
    }

    /** A {@link CacheKey} for each key, in order. Keys with the same id yield equal elements. */
    public List<CacheKey<K>> createKeys(Collection<? extends K> keys) {
        List<CacheKey<K>> cacheKeys = new ArrayList<>(keys.size());
        keys.forEach(key -> cacheKeys.add(createKey(key)));
        return cacheKeys;
    }
}
