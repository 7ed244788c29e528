package io.tiercel.api;

import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An asynchronous view of a {@link Cache}, which shares its entries and loads. Each method has the contract of its
 * blocking counterpart, with these differences:
 *
 * <ul>
 *   <li><b>Threads.</b> An L1 hit returns a completed future. Any other call runs on a virtual thread of its own, as
 *       does a dependent stage that names no executor. It has the caller's thread locals that are registered with
 *       Micrometer's context-propagation library, and no others. In a {@linkplain Cache##scopes write scope}, a call runs on the calling thread and has
 *       completed when it returns.
 *   <li><b>Order.</b> A call waits for the asynchronous writes of its keys that the same thread submitted before, and
 * so does a blocking call. Calls of different threads may take effect in either order.
 *   <li><b>Failures.</b> The future completes exceptionally with what the blocking method would throw, or with
 *       {@link OverloadException} if 100,000 calls of the cache are pending, or they fill its share of the heap. An invalid argument or a missing loader
 *       may instead be thrown by the method itself.
 *   <li><b>Cancellation.</b> Each call has its own future. Cancelling it affects no other caller, and does not stop the
 *       load or the write.
 *   <li><b>Closing.</b> Closing the client waits up to 5 s for pending writes. It then fails the calls that have not started with {@link IllegalStateException},
 *       which later calls throw directly.
 * </ul>
 */
public interface AsyncCache<K, V> {
    /**
     * See {@link Cache#get(Object)}. A call that joins a load in flight on this node holds no thread while it waits.
     */
    CompletableFuture<@Nullable V> get(K key);

    /** See {@link Cache#getAll(Collection)}. {@code keys} is copied before this method returns. */
    CompletableFuture<Map<K, V>> getAll(Collection<? extends K> keys);

    /** See {@link Cache#getIfPresent}. */
    CompletableFuture<@Nullable V> getIfPresent(K key);

    /** See {@link Cache#put}. {@code value} is retained, and must not be modified, until the put has run. */
    CompletableFuture<Invalidation> put(K key, V value);

    /** See {@link Cache#update}. {@code write} runs on a worker thread, unless the caller is in a write scope. */
    CompletableFuture<Invalidation> update(K key, Action write);

    /** See {@link Cache#invalidate}. */
    CompletableFuture<Invalidation> invalidate(K key);

    /** See {@link Cache#remove}. */
    CompletableFuture<Invalidation> remove(K key);
}
