package io.tiercel.api;

import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.ObjectMapper;

/**
 * Configures one {@link Cache}. Only a TTL is required.
 *
 * <p>These rules apply to every option unless its method says otherwise:
 *
 * <ul>
 *   <li>A null argument throws {@link NullPointerException}, and a value out of range throws
 *       {@link IllegalArgumentException}. Conflicts between options are reported by {@link #build()}.
 *   <li>A duration must be from 1 ms to 3,650 days, and a count at least 1.
 *   <li>A second call replaces the value of the first.
 *   <li>A function, loader, writer or codec is retained until the client is closed. It must be thread-safe.
 * </ul>
 *
 * <p>A builder is not thread-safe. {@link #build()} copies the options, so later changes do not affect the cache.
 */
public interface CacheBuilder<K, V> {
    /**
     * Sets the version in each Redis key, from 1 to 999,999,999; 1 by default. Versions do not share entries, but an
     * invalidation reaches every version in use.
     */
    CacheBuilder<K, V> version(int version);

    /**
     * Sets how long a value is fresh, to which 0 to 10% of jitter is added. A read shortly before the end starts a
     * refresh. Conflicts with {@link #ttlFrom}.
     */
    CacheBuilder<K, V> ttl(Duration ttl);

    /**
     * Computes the TTL from each value, without jitter. A value whose TTL is zero or negative is not cached. The
     * function runs on the thread that reads, refreshes or puts the key, and never receives null. If it throws or
     * returns null, that load or put fails with {@link CacheException}.
     */
    CacheBuilder<K, V> ttlFrom(Function<? super V, Duration> ttl);

    /** Sets how long an absence is cached; by default 60 s, or {@link #ttl} if that is shorter. Zero disables it. */
    CacheBuilder<K, V> absentTtl(Duration ttl);

    /**
     * Sets how long after its TTL a value is still returned immediately, while one caller refreshes it; zero by default.
     * An invalidated value is never returned.
     */
    CacheBuilder<K, V> staleFor(Duration window);

    /**
     * Sets how long after its TTL a value is returned if its {@linkplain Cache##failures load fails}; zero by default.
     * An invalidated value is never returned.
     */
    CacheBuilder<K, V> staleOnError(Duration window);

    /**
     * Makes each read restart the TTL, as for a session. The entry in Redis is extended in the background, and expires
     * between 1 and 1.1 TTLs after the last read. Conflicts with {@link #ttlFrom}, {@link #staleFor},
     * {@link #staleOnError}, {@link #audit} and {@link #strong()}.
     *
     * <p>With no loader and no writer, {@code String} keys are stored as digests. Without Redis as well, a value is never
     * evicted: a put that would exceed L1's bound throws {@link OverloadException}.
     */
    CacheBuilder<K, V> sliding();

    /** As {@link #sliding()}, but an entry expires at most {@code absoluteLimit} after it was loaded or put. In a cache
     * with no loader and no writer, a write over a live value keeps that value's limit. */
    CacheBuilder<K, V> sliding(Duration absoluteLimit);

    /** Bounds the number of entries in L1; 10,000 by default. Zero disables L1. Conflicts with {@link #localBytes}. */
    CacheBuilder<K, V> localSize(long entries);

    /**
     * Bounds L1 by the encoded, uncompressed size of its values plus a fixed overhead per entry, instead of by their
     * number. Zero disables L1.
     */
    CacheBuilder<K, V> localBytes(long bytes);

    /**
     * Sets how long L1 serves an entry before it is read from Redis again; 60 s by default. It has no effect without
     * Redis.
     */
    CacheBuilder<K, V> localMaxAge(Duration age);

    /** Disables defensive copies, so that the readers on a node get the same instance. They must never modify it. */
    CacheBuilder<K, V> shareValues();

    /** Encodes values with {@code codec} instead of JSON. Conflicts with {@link #objectMapper}. */
    CacheBuilder<K, V> codec(Codec<V> codec);

    /**
     * Sets the function that converts put values and queued writes which another deploy stored. Entries that a loader
     * can produce again are never converted: one of another shape is a miss.
     */
    CacheBuilder<K, V> upgradeWith(ValueUpgrader<V> upgrader);

    /**
     * Keeps the ids of a sliding cache with no loader as they are, instead of storing digests of its {@code String} keys.
     * It has no effect once another node of the cache uses digests, so removing it is safe in a rolling deploy.
     */
    CacheBuilder<K, V> plainIds();

    /** Encodes values with {@code mapper} instead of the client's. {@link #build()} rejects one with default typing. */
    CacheBuilder<K, V> objectMapper(ObjectMapper mapper);

    /**
     * Derives each key's id, for a key type without a stable text form. Keys with equal results are the same entry, so
     * the result must be deterministic and equal on all nodes. The function runs at least once for every key of every
     * call, L1 hits included, and on background threads.
     *
     * <p>If it throws for an argument of a call, the exception propagates unchanged; if it returns null, the call
     * throws {@link IllegalArgumentException}. Conflicts with {@link #writeBehind}.
     */
    CacheBuilder<K, V> keyMapper(Function<? super K, String> mapper);

    /**
     * Sets the size above which a compressed value is stored in chunks of that size; 256 KB by default, at least 16 KB.
     */
    CacheBuilder<K, V> chunkSize(int bytes);

    /**
     * Computes the tags of each value. {@link io.tiercel.CacheClient#invalidateTag} invalidates every entry that
     * carries a tag, in any cache. The function runs on the thread that reads, refreshes or puts the key, and is not
     * called for an absence.
     *
     * <p>That load or put fails with {@link CacheException} if the function throws or returns null, if a tag does not
     * have 1 to 4,096 characters, or if the entry has more than 1,000 tags.
     */
    CacheBuilder<K, V> tags(BiFunction<? super K, ? super V, ? extends Collection<String>> tags);

    /**
     * As {@link #tags}, for tags that depend only on the key, so that a cached absence carries them too. An entry
     * carries the tags of both functions.
     */
    CacheBuilder<K, V> keyTags(Function<? super K, ? extends Collection<String>> tags);

    /**
     * Sets the loader of single keys. It runs on the thread of the caller that misses first, unless
     * {@link #loadTimeout} is set. That includes the refresh of a due entry. It runs on the client's threads for asynchronous
     * calls, {@link Cache#refresh}, warm-ups, pinned keys and audits, where it sees only the thread locals that Micrometer's
     * context-propagation library carries. See {@linkplain Cache##loading Loading}.
     */
    CacheBuilder<K, V> loader(Loader<? super K, ? extends V> loader);

    /**
     * Sets the loader of several keys, which also loads single keys if there is no {@link #loader}. It runs on the same
     * threads.
     */
    CacheBuilder<K, V> bulkLoader(BulkLoader<K, V> loader);

    /**
     * Enables write-through: {@link Cache#put} and {@link Cache#remove} call {@code writer} on the calling thread
     * before they update the cache. Conflicts with {@link #writeBehind}.
     */
    CacheBuilder<K, V> writer(CacheWriter<K, V> writer);

    /**
     * Enables write-behind: {@link Cache#put} and {@link Cache#remove} append to a {@link WriteQueue} in Redis, and one
     * node at a time passes batches to {@code writer} on a background thread. Writes of one key coalesce and the last
     * wins; different keys may be written in any order. Requires Redis. Conflicts with {@link #writer},
     * {@link #keyMapper}, a Bloom filter and {@link #strong()}.
     */
    CacheBuilder<K, V> writeBehind(CacheWriter<K, V> writer);

    /**
     * As {@link #writeBehind}, with a writer that receives sequence numbers, so that the database can refuse a
     * write that arrives late.
     */
    CacheBuilder<K, V> writeBehindSequenced(SequencedWriter<K, V> writer);

    /**
     * Sets the maximum number of keys in a write-behind batch, and the pause between passes over the queue; 500 and 100
     * ms by default.
     */
    CacheBuilder<K, V> writeBehindBatch(int keys, Duration pause);

    /**
     * Sets the maximum number of queued keys, dead letters included, and how long a write of a new key blocks on a full
     * queue before it throws {@link OverloadException}; 100,000 and 5 s by default. {@code wait} may be zero.
     */
    CacheBuilder<K, V> writeBehindCapacity(int keys, Duration wait);

    /**
     * Answers "absent" without a load for keys that are not in a {@link BloomFilter} in Redis. Every invalidated key is
     * added, so each inserted row must be announced by an update, a put or an invalidation. Requires Redis, and
     * replaces a {@link #localBloomFilter}. Conflicts with {@link #writeBehind} and {@link #strong()}.
     *
     * @param errorRate the false positive rate at {@code expectedIds}, from 1e-9 to 0.5
     * @param allIds opens a stream of all existing keys, which the cache closes. One node calls it on a background
     *     thread to build the filter, and again daily and after a clear; a failure is logged and retried.
     *     {@link BloomFilter#rebuild()} calls it on the calling thread.
     * @throws IllegalArgumentException if an argument is out of range, or the filter would exceed 512 MB
     */
    CacheBuilder<K, V> bloomFilter(long expectedIds, double errorRate, Callable<? extends Stream<? extends K>> allIds);

    /**
     * As {@link #bloomFilter}, but each node builds its own filter in memory, so a rejection needs no round trip and
     * Redis is not required.
     */
    CacheBuilder<K, V> localBloomFilter(
            long expectedIds, double errorRate, Callable<? extends Stream<? extends K>> allIds);

    /**
     * Makes one node reload the result of {@code keys} in each period, whether or not they are read, so that they do
     * not expire. {@code keys} and the loader run in the background; a failure is logged, and the next period tries
     * again. Requires a loader, and a {@code period} shorter than {@link #ttl}.
     */
    CacheBuilder<K, V> pinned(Duration period, Callable<? extends Collection<? extends K>> keys);

    /**
     * Sets the deadline of a load and of each wait for one; 30 s by default. At the deadline the loader's thread is
     * interrupted, and the load fails with {@link DeadlineException}.
     *
     * <p>Setting this option also moves the builder's loaders to separate threads, and refreshes to the background, so that the caller is released even
     * if a loader ignores interrupts, as JDBC does. Nested loads, and loads in a
     * {@linkplain Cache##scopes write scope}, stay on their thread. A loader counts against the concurrency limits
     * until it returns.
     */
    CacheBuilder<K, V> loadTimeout(Duration timeout);

    /**
     * Limits the concurrent loader calls of this cache on this node; 32 by default. A load that gets no permit within
     * the client's {@code loadWait} fails with {@link OverloadException}. Nested loads, and loads in a
     * {@linkplain Cache##scopes write scope}, need no permit of their own.
     */
    CacheBuilder<K, V> maxConcurrentLoads(int loads);

    /**
     * Limits the loader calls per second of this cache on this node; unlimited by default. A load that would wait
     * longer than the client's {@code loadWait} fails with {@link OverloadException}. Loads in a
     * {@linkplain Cache##scopes write scope} are exempt.
     */
    CacheBuilder<K, V> maxLoadsPerSecond(int loads);

    /**
     * Enables a circuit breaker on this node. After {@code failures} consecutive loader failures, loads fail with
     * {@link OverloadException} for {@code pause}; then one trial load decides whether it closes.
     */
    CacheBuilder<K, V> loaderBreaker(int failures, Duration pause);

    /**
     * Sets the function that answers {@code get}, {@code getAll} and {@code getEntry} if the
     * {@linkplain Cache##failures load fails} and no stale value applies. It runs on the thread of each such read, once
     * per failed key. Its result, null for absent, is returned without a copy and is never cached. An exception from it
     * propagates unchanged.
     */
    CacheBuilder<K, V> fallback(BiFunction<? super K, ? super CacheException, ? extends @Nullable V> fallback);

    /**
     * Enables strong mode, in which the reads and updates of a key are linearizable across nodes, provided that every
     * write goes through the cache. A load holds the key's distributed read lock, and an update its write lock. There
     * is no L1 and no stale value. While Redis is unavailable, reads and updates throw {@link UnavailableException}.
     *
     * <p>Requires Redis. Conflicts with {@link #staleFor}, {@link #staleOnError}, {@link #fallback}, an L1 bound,
     * {@link #writeBehind}, a Bloom filter and {@link #sliding()}.
     */
    CacheBuilder<K, V> strong();

    /**
     * Reloads a sample of the hits in the background, and raises {@link Alert.Kind#STALE_ENTRY} for an entry that still
     * differs from the database after {@code grace}. It does not repair the entry. Off by default; requires a loader.
     *
     * @param share the fraction of hits to sample, above 0 and at most 1, such as 0.001
     */
    CacheBuilder<K, V> audit(double share, Duration grace);

    /**
     * Builds the cache and starts its background tasks. The client holds one cache of each name and version until it is
     * closed. If this method throws, the name remains available. A cache with no loader and no writer reads its
     * storage mode from Redis, and waits for that for up to the client's {@code redisTimeout}.
     *
     * @throws IllegalArgumentException if no TTL is set, options conflict, the key type has no stable text form and
     *     there is no {@link #keyMapper}, or the value type or the mapper cannot be used
     * @throws IllegalStateException if the client is closed, already has a cache of this name and version, or has no
     *     Redis and an option requires it
     * @throws CacheException if Redis's eviction policy could drop write-behind's queue, or Jackson's classes cannot be
     *     loaded
     */
    Cache<K, V> build();
}
