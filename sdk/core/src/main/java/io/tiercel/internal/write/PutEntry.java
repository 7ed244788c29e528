package io.tiercel.internal.write;

import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.SparedPuts;
import java.util.List;

/** A value to put, both as the caller gave it and encoded. */
public record PutEntry<K, V>(CacheKey<K> key, V value, EncodedEntry<V> encoded) {
    static <K, V> List<CacheKey<K>> listKeys(List<PutEntry<K, V>> entries) {
        return entries.stream().map(PutEntry::key).toList();
    }

    /** The command that follows its put. It always removes other copies and versions; a stored value is spared. */
    InvalidationCommand createCommand(String cacheName, SparedPuts sparedIfCacheable) {
        return InvalidationCommand.forKey(cacheName, key.id())
                .withSparedPuts(encoded.isCacheable() ? sparedIfCacheable : SparedPuts.NONE);
    }
}
