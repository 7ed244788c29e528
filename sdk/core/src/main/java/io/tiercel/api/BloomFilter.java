package io.tiercel.api;

/**
 * A cache's filter of the keys that exist. While it is missing, being built for the first time, out of date or
 * unreachable, it rejects no key. All methods are thread-safe.
 */
public interface BloomFilter<K> {
    /**
     * Adds the key of an inserted row, on every node. This is {@link Cache#invalidate}, so it also removes a cached
     * absence. Any update or put of the key has the same effect.
     */
    Invalidation add(K key);

    /**
     * Builds a new filter from the stream of all keys, on the calling thread, and swaps it in atomically. Keys that are
     * added in the meantime are in both filters. It first waits for a rebuild in progress. A
     * {@link CacheBuilder#localBloomFilter} is rebuilt on this node only.
     *
     * <p>If it fails, the new filter is discarded. An unchecked exception from the source of keys propagates unchanged.
     *
     * @throws CacheException with the cause, if opening the stream throws a checked exception
     * @throws UnavailableException if the filter is in Redis, and Redis is unavailable or evicts it during the build
     * @throws DeadlineException if the filter is in Redis, and another rebuild does not end within an hour
     * @throws IllegalStateException if the client is closed
     */
    void rebuild();

    /** Returns whether the filter currently rejects unknown keys. For a filter in Redis, this queries Redis. */
    boolean ready();
}
