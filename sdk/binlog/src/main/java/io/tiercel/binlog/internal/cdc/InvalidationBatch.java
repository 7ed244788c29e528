package io.tiercel.binlog.internal.cdc;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** A deduplicated set of keys, tags and whole caches to invalidate. */
public final class InvalidationBatch {
    private static final int MAX_REASONS = 16;

    private final Map<Cache<?, ?>, Set<Object>> keysByCache = new HashMap<>();
    private final Set<String> tags = new HashSet<>();
    private final Set<Cache<?, ?>> taggedCaches = new HashSet<>();
    private final Set<Cache<?, ?>> cachesToClear = new HashSet<>();
    private final Set<String> clearReasons = new LinkedHashSet<>();

    public <K> void addKey(Cache<K, ?> cache, K key) {
        getKeys(cache).add(key);
    }

    private Set<Object> getKeys(Cache<?, ?> cache) {
        return keysByCache.computeIfAbsent(cache, _ -> new HashSet<>());
    }

    public void addTag(String tag, Collection<Cache<?, ?>> caches) {
        tags.add(tag);
        taggedCaches.addAll(caches);
    }

    /** Adds a clear that a rule requests. It is neither logged nor counted. */
    public void addClear(Cache<?, ?> cache) {
        cachesToClear.add(cache);
    }

    /** Adds a fallback clear for unknown keys. {@code reason} is reported when the batch is sent. */
    void addClear(Collection<Cache<?, ?>> caches, String reason) {
        cachesToClear.addAll(caches);
        if (!caches.isEmpty() && clearReasons.size() < MAX_REASONS) {
            List<String> names = caches.stream().map(Cache::name).sorted().toList();
            clearReasons.add("cleared " + String.join(", ", names) + ": " + reason);
        }
    }

    void addAll(InvalidationBatch other) {
        other.keysByCache.forEach((cache, keys) -> getKeys(cache).addAll(keys));
        tags.addAll(other.tags);
        taggedCaches.addAll(other.taggedCaches);
        cachesToClear.addAll(other.cachesToClear);
        other.clearReasons.stream().limit(MAX_REASONS - clearReasons.size()).forEach(clearReasons::add);
    }

    /** Replaces the keys and tags with clears of their caches. */
    void replaceWithClears(String reason) {
        Set<Cache<?, ?>> caches = new HashSet<>(keysByCache.keySet());
        caches.addAll(taggedCaches);
        addClear(caches, reason);
        keysByCache.clear();
        tags.clear();
    }

    int size() {
        int size = tags.size() + cachesToClear.size();
        for (Set<Object> keys : keysByCache.values()) {
            size += keys.size();
        }
        return size;
    }

    /** Returns whether every invalidation reached Redis. The client has queued the others for retry. */
    @SuppressWarnings("unchecked") // addKey checks each key's type against its cache.
    boolean sendInvalidations(CacheClient client, Consumer<String> onClear) {
        Set<Invalidation> results = EnumSet.of(Invalidation.DONE);
        // A rejected key or tag would be rejected again on every replay, so it falls back to a clear.
        keysByCache.forEach((cache, keys) -> {
            try {
                if (!cachesToClear.contains(cache)) {
                    results.add(((Cache<Object, ?>) cache).invalidateAll(keys));
                }
            } catch (RuntimeException e) {
                addClear(
                        List.of(cache),
                        "the cache rejected a key (" + e.getClass().getName() + ")");
            }
        });
        try {
            if (!tags.isEmpty()) {
                results.add(client.invalidateTags(tags));
            }
        } catch (IllegalArgumentException e) {
            addClear(taggedCaches, "a tag was empty or too long");
        }
        cachesToClear.forEach(cache -> results.add(cache.clear()));
        if (results.contains(Invalidation.DEFERRED)) {
            throw new IllegalStateException("a feed cannot be used inside a transaction or an update of its client");
        }
        clearReasons.forEach(onClear);
        return results.size() == 1;
    }
}
