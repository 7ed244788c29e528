package io.tiercel.binlog;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A cache that reports exactly which of its keys were invalidated. */
final class CacheProbe<K> {
    private static final AtomicInteger CACHE_COUNTER = new AtomicInteger();

    final Cache<K, String> cache;
    private final List<K> keys;

    @SafeVarargs
    CacheProbe(CacheClient client, Class<K> type, K... keys) {
        this.keys = List.of(keys);
        this.cache = client.cache("probe:p" + CACHE_COUNTER.incrementAndGet(), type, String.class)
                .ttl(Duration.ofHours(1))
                .keyTags(key -> List.of("of:" + key))
                .loader(key -> "cached")
                .build();
        loadKeys();
    }

    void loadKeys() {
        cache.getAll(keys);
    }

    List<K> findMissingKeys() {
        List<K> missingKeys = new ArrayList<>(keys);
        missingKeys.removeIf(key -> cache.getIfPresent(key) != null);
        return missingKeys;
    }

    /** Returns the keys that are no longer cached, and loads them again. */
    List<K> findAndReloadInvalidatedKeys() {
        List<K> missingKeys = findMissingKeys();
        loadKeys();
        return missingKeys;
    }
}
