package io.tiercel.api;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A named cache that reads from Caffeine (L1), then Redis (L2), then a loader. All methods are thread-safe. An
 * operation on several keys is not atomic. The sections below apply to every method.
 *
 * <h2 id="keys">Keys and values</h2>
 *
 * <p>A null argument, key or put value throws {@link NullPointerException}. A key of another class than the declared
 * one, or whose id exceeds 64 KB, throws {@link IllegalArgumentException}. A read returns null for an absent key, and
 * the absence is cached for {@link CacheBuilder#absentTtl}.
 *
 * <p>A key of a type that needs no {@link CacheBuilder#keyMapper} may be retained, and must never be modified. With a
 * mapper, the key may be reused once the call has returned: the cache copies it where it needs it later. If it cannot be
 * copied and its id has changed, that later load fails. The collections passed to {@link #getAll(Collection) getAll}, {@link #invalidateAll}
 * and {@link #putAll} are not retained.
 *
 * <p>A loaded or put value is encoded during the load or the put, and the cache keeps a decoded copy, never the
 * original. Each caller gets an immutable instance or a copy of its own, unless the cache was built with
 * {@link CacheBuilder#shareValues()}.
 *
 * <h2 id="loading">Loading</h2>
 *
 * <p>Concurrent misses of a key share one load across all nodes, or one per node while Redis is unavailable. The other
 * callers block until it ends. A load that overlaps an invalidation of its key returns its value to its callers, but
 * leaves it in no tier. A load can be repeated, for example if its key is invalidated or its node dies.
 *
 * <p>A loader passed to a method runs only on the calling thread, during that call. A loader given to the builder may
 * also run on a thread of the client, where that is asked for; see {@link CacheBuilder#loader}. A loader may read other keys and caches. It must
 * not read its own key: instead of waiting for itself, that read throws {@link CacheException}. So does such a read
 * from the tag, TTL or codec function that handles the loaded value. Two loaders that read
 * each other's keys on different threads block until {@link CacheBuilder#loadTimeout}.
 *
 * <h2 id="failures">Failed loads</h2>
 *
 * <p>A failed load caches nothing, and a later read loads again. The caller that ran it, and each caller on the same
 * node that waited for it, gets a value within {@link CacheBuilder#staleOnError}, else the result of the
 * {@link CacheBuilder#fallback}, else one of these exceptions:
 *
 * <ul>
 *   <li>{@link CacheException} if the loader throws, with its exception as the cause, or if the value cannot be stored.
 *       A {@code CacheException} from the loader propagates unchanged.
 *   <li>{@link DeadlineException} if the load, or the wait for it, exceeds {@link CacheBuilder#loadTimeout}.
 *   <li>{@link OverloadException} if a concurrency limit, the rate limit or the circuit breaker rejects the load.
 *   <li>{@link UnavailableException} if the cache is {@linkplain CacheBuilder#strong() strong} or has write-behind, and Redis is
 *       unavailable. Any other cache then calls the loader.
 * </ul>
 *
 * <p>If a concurrency or rate limit rejects the load while this node is disconnected from the bus, an unexpired L1
 * entry is returned instead if the cache has {@link CacheBuilder#staleOnError}, marked as {@linkplain CacheEntry#stale() stale}.
 *
 * <p>A caller that is interrupted while it waits for a load gets a {@code CacheException} and no fallback, and keeps
 * its interrupt status.
 *
 * <h2 id="scopes">Write scopes</h2>
 *
 * <p>A thread is in a write scope while it runs the write of {@link #update}, a write-through
 * {@link CacheBuilder#writer}, a {@link Transaction}, or the work of {@link io.tiercel.CacheClient#invalidateAfter}. It
 * may see uncommitted rows there, so in every cache of the client:
 *
 * <ul>
 *   <li>its loads run on that thread, are exempt from the concurrency and rate limits, and are neither cached nor
 *       shared;
 *   <li>its invalidations return {@link Invalidation#DEFERRED}, and are sent when the scope ends;
 *   <li>its reads skip both tiers for the keys that it has invalidated in the scope.
 * </ul>
 *
 * <h2 id="atomic">Atomic operations</h2>
 *
 * <p>{@link #putIfAbsent}, {@link #replace}, {@link #getAndRemove} and {@link #compute} are linearizable across nodes,
 * with each other and with {@link #put} and {@link #remove}. They read Redis, never L1. They throw:
 *
 * <ul>
 *   <li>{@link IllegalStateException} if the cache has a loader, a writer, a Bloom filter or {@code strong()}, as the
 *       database then owns the value; in a {@link Transaction}; or if this thread's write scope has a deferred
 *       invalidation of the key.
 *   <li>{@link UnavailableException} if Redis is unavailable. The operation has then been applied once or not at all.
 *   <li>{@link DeadlineException} if other writes of the key win every attempt for {@link CacheBuilder#loadTimeout}.
 *   <li>{@link CacheException} if the stored value cannot be decoded, or the new one cannot be stored.
 * </ul>
 *
 * <h2 id="closing">After close</h2>
 *
 * <p>Once the client is closed, every method other than {@link #name}, {@link #async}, {@link #warmUp},
 * {@link #hotKeys} and {@link #stats} throws {@link IllegalStateException}.
 */
public interface Cache<K, V> {
    /** Returns the name of the cache, without its version. */
    String name();

    /**
     * Returns the value of {@code key}, or null if it is absent. On a miss, {@linkplain Cache##loading loads} it with
     * the builder's loader. If the entry is due for a refresh, one caller runs the loader and gets the new value while
     * the others get the old one; with an explicit {@link CacheBuilder#loadTimeout}, all get the old one.
     *
     * @throws CacheException if the {@linkplain Cache##failures load fails}
     * @throws IllegalStateException if the cache has no loader; an L1 hit may return without this check
     */
    @Nullable
    V get(K key);

    /**
     * As {@link #get(Object)}, with a loader that runs only on the calling thread and is not retained. It is not called
     * if another caller's load provides the result. If the entry is due for a refresh, one caller runs its loader and
     * gets the new value while the others get the old one; if that refresh fails, it is logged and the old value is
     * returned.
     *
     * @throws CacheException if the {@linkplain Cache##failures load fails}
     */
    @Nullable
    V get(K key, Loader<? super K, ? extends V> loader);

    /**
     * Returns a new, modifiable map of the values of {@code keys} in their iteration order, without absent keys and
     * duplicates. The misses that no other caller is loading share calls of up to 1,000 keys to the builder's bulk loader. Without a bulk
     * loader, or in strong mode, they are loaded sequentially.
     *
     * @throws CacheException if the {@linkplain Cache##failures load fails} for any key; the keys that were loaded stay
     *     cached
     * @throws IllegalStateException if the cache has no loader; L1 hits may return without this check
     */
    Map<K, V> getAll(Collection<? extends K> keys);

    /**
     * As {@link #getAll(Collection)}, with a bulk loader that runs only on the calling thread and is not retained. It
     * may be called more than once, for example to refresh entries that are due.
     *
     * @throws CacheException if the {@linkplain Cache##failures load fails} for any key; the keys that were loaded stay
     *     cached
     */
    Map<K, V> getAll(Collection<? extends K> keys, BulkLoader<K, V> loader);

    /**
     * Returns the value of {@code key} from a tier or from the write-behind queue, or else null. It never calls a
     * loader or waits for a load. Null does not distinguish a miss from a cached absence, nor from an unavailable Redis if the
     * database has the value. As with
     * any read, the value may be stale within {@link CacheBuilder#staleFor}, and a sliding entry is extended.
     *
     * @throws UnavailableException if Redis is unavailable and may hold the only current value: the cache has no loader
     *     and no writer, has write-behind, or is strong. The first two wait until the outage has lasted 3 s.
     * @throws CacheException if such a value cannot be decoded; it stays in place
     */
    @Nullable
    V getIfPresent(K key);

    /**
     * Loads {@code key} with the builder's loader regardless of what the tiers hold, replaces the entry, and notifies
     * the other nodes through Redis. Returns the new value, or null if the key is absent. A queued write-behind value
     * takes precedence over the loader. In a {@linkplain Cache##scopes write scope}, and while reads are bypassed,
     * nothing is stored.
     *
     * @throws CacheException if the {@linkplain Cache##failures load fails}. The old entry remains, and neither
     *     {@code staleOnError} nor the fallback applies.
     * @throws IllegalStateException if the cache has no loader
     */
    @Nullable
    V getFresh(K key);

    /**
     * As {@link #get(Object)}, but also returns the tier that answered, the age of the value, and whether it is stale.
     * Never returns null.
     *
     * @throws CacheException if the {@linkplain Cache##failures load fails}
     * @throws IllegalStateException if the cache has no loader, even on a hit
     */
    CacheEntry<V> getEntry(K key);

    /**
     * Runs {@link #getFresh} on a virtual thread, outside any write scope of the caller, and stores the result even
     * while reads are bypassed. Readers get the old value in the meantime.
     *
     * @return a future that completes when the load has ended, exceptionally with what {@code getFresh} would throw, or
     *     with {@link OverloadException} if too many {@linkplain AsyncCache asynchronous calls} are pending. Cancelling
     *     it does not stop the load.
     */
    CompletableFuture<Void> refresh(K key);

    /**
     * Runs {@code write} on the calling thread in a {@linkplain Cache##scopes write scope}, then
     * {@linkplain #invalidate invalidates} {@code key}. The key is invalidated even if the write throws, as it may have
     * committed; an unchecked exception then propagates unchanged. If this process dies in between, another node
     * invalidates the key. Inside a {@link Transaction} the key is invalidated even after a rollback, unless its
     * value was put and has no other copy.
     *
     * <p>With write-behind it first waits until the key's queued write is in the database. If that takes longer than
     * {@code loadTimeout}, or Redis is unavailable, it throws as in strong mode and the write has not run.
     *
     * <p>The write and the invalidation are not atomic: between them any node may return the old value, and updates of
     * a key may run concurrently. In {@linkplain CacheBuilder#strong() strong mode} the key's write lock prevents both,
     * and is held until the scope ends.
     *
     * @throws CacheException with the cause, if the write throws a checked exception; or in strong mode, after the
     *     write has run, if the lock was lost
     * @throws UnavailableException in strong mode, if Redis is unavailable; the write has not run
     * @throws DeadlineException in strong mode, if the lock is not acquired within {@code loadTimeout}; the write has
     *     not run
     */
    Invalidation update(K key, Action write);

    /**
     * Removes {@code key} from both tiers, on every node and in every version of the cache, and prevents loads in
     * flight from caching it. Unless the result is {@link Invalidation#DEFERRED}, no read that starts on this node
     * afterwards returns the old entry. Other nodes are notified asynchronously. An unavailable Redis is not an error;
     * see {@link Invalidation}. The writer is not called, and a queued write-behind value stays queued.
     */
    Invalidation invalidate(K key);

    /**
     * As {@link #invalidate}, for several keys in batched round trips. A reader may see some keys invalidated before
     * others. If any key is rejected as an argument, none is invalidated.
     */
    Invalidation invalidateAll(Collection<? extends K> keys);

    /**
     * As {@link #invalidate}, for every key of the cache. It is not atomic: it blocks while it iterates over Redis with
     * {@code SCAN}, so its duration grows with the number of keys on the server.
     */
    Invalidation clear();

    /**
     * Stores {@code value} under {@code key}, and invalidates the copies on other nodes. The value is validated and
     * encoded before anything is written. The rest depends on the write policy:
     *
     * <ul>
     *   <li>With a {@link CacheBuilder#writer}, the writer runs first, on the calling thread. If it throws, the value
     *       is not stored, and the key is invalidated after the client's {@code secondDelete} delay, as the write may
     *       have committed; an unchecked exception propagates unchanged. After concurrent puts of a key, the cache
     *       holds the last committed value or none. In strong mode or in a {@linkplain Cache##scopes write scope}, the
     *       key is only invalidated, and the exceptions of {@link #update} apply.
     *   <li>With {@link CacheBuilder#writeBehind}, the call returns once the write is queued in Redis. It blocks while
     * the queue is full. In a write scope it is queued when the scope ends, unless the work throws.
     *   <li>With neither, the value exists only in the cache, until it expires or is invalidated or evicted.
     * </ul>
     *
     * @return the progress of the invalidation of the other nodes' copies
     * @throws CacheException if the value cannot be stored, in which case nothing has changed; if the writer throws a
     *     checked exception, which is the cause; or if Redis's eviction policy is unsafe for write-behind
     * @throws UnavailableException if Redis alone would hold the value and does not confirm the write, which may or may
     *     not have been applied
     * @throws OverloadException if the write-behind queue stays full; the write is not queued
     * @throws IllegalStateException if there is no write-through writer and the thread is in a {@link Transaction}; or
     *     if there is no writer of either kind and the cache is strong, has a Bloom filter, or has neither L1 nor Redis
     */
    Invalidation put(K key, V value);

    /**
     * As {@link #put(Object, Object)}, with exactly this TTL instead of the cache's.
     *
     * @throws IllegalArgumentException unless {@code ttl} is from 1 ms to 3,650 days
     * @throws IllegalStateException if the cache is sliding or has write-behind, where no put decides an entry's TTL
     */
    Invalidation put(K key, V value, Duration ttl);

    /**
     * As {@link #put}, with one call to a write-through writer. All entries are validated and encoded before any is
     * written. After an {@link UnavailableException} or an {@link OverloadException}, some may have been stored or
     * queued. An empty map returns {@link Invalidation#DONE} and does not call the writer.
     */
    Invalidation putAll(Map<? extends K, ? extends V> values);

    /**
     * Removes {@code key} according to the write policy. With a {@link CacheBuilder#writer}, this is an {@link #update}
     * whose write calls the writer. With
     * {@link CacheBuilder#writeBehind}, the removal is queued, and can fail as a {@link #put} does. With neither, this
     * is {@link #invalidate}.
     *
     * @throws CacheException with the cause, if the writer throws a checked exception; the key is still invalidated
     * @throws UnavailableException if the cache has no loader, writer, Bloom filter or {@code strong()}, and the
     * removals that wait for Redis fill half of {@code maxPendingInvalidations}; the value is not removed. Once such a cache
     * holds put values, {@link #invalidate} and {@link #update} are refused in the same way.
     */
    Invalidation remove(K key);

    /**
     * {@linkplain Cache##atomic Atomically} stores {@code value} if {@code key} has none. Returns the existing value, or
     * null if this call stored its own.
     */
    @Nullable
    V putIfAbsent(K key, V value);

    /**
     * {@linkplain Cache##atomic Atomically} stores {@code newValue}, as a put does, if the current value equals
     * {@code expectedValue}: by {@code equals}, or field by field. Returns whether it did.
     */
    boolean replace(K key, V expectedValue, V newValue);

    /** {@linkplain Cache##atomic Atomically} removes {@code key}, and returns its value, or null if it had none. */
    @Nullable
    V getAndRemove(K key);

    /**
     * {@linkplain Cache##atomic Atomically} replaces the value of {@code key} with the result of {@code function}, and
     * returns that result. The function receives null if there is no value, and returns null to remove it. An existing
     * entry keeps its expiry.
     *
     * <p>The function runs on the calling thread, under no lock, and again if another write came first. So it must have no
     * side effect. If it throws, the exception propagates unchanged and nothing is written.
     */
    @Nullable
    V compute(K key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function);

    /** Returns the asynchronous view of this cache, which shares its entries and loads. */
    AsyncCache<K, V> async();

    /** Returns a warm-up of {@code keys}. It retains the iterable, and loads nothing until {@link WarmUp#run()}. */
    WarmUp<K> warmUp(Iterable<? extends K> keys);

    /**
     * Returns an unmodifiable list of up to {@code count} of the keys that this node reads most often, in descending
     * order of frequency. It is estimated from a sample of about the last million reads, without I/O.
     *
     * @throws IllegalArgumentException if {@code count} is less than 1
     */
    List<HotKey<K>> hotKeys(int count);

    /**
     * Returns the Bloom filter of this cache.
     *
     * @throws IllegalStateException if the cache was built without one
     */
    BloomFilter<K> bloomFilter();

    /**
     * Returns the write-behind queue of this cache.
     *
     * @throws IllegalStateException if the cache was built without {@link CacheBuilder#writeBehind}
     */
    WriteQueue<K, V> writeQueue();

    /** Returns this node's counters since the cache was built. They are not read atomically with each other. */
    CacheStats stats();
}
