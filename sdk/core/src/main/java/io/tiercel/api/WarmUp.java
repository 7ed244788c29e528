package io.tiercel.api;

import java.util.Map;
import java.util.function.Consumer;

/**
 * Loads keys before they are read, in batches and at a bounded rate. Keys that are already cached are not loaded,
 * unless they are due for a refresh. An instance is not thread-safe.
 */
public interface WarmUp<K> {
    /**
     * Sets the number of keys in a batch; 500 by default.
     *
     * @throws IllegalArgumentException if {@code keys} is less than 1
     */
    WarmUp<K> batchSize(int keys);

    /**
     * Sets the maximum rate, which counts cached keys too; 5,000 by default.
     *
     * @throws IllegalArgumentException if {@code keys} is less than 1
     */
    WarmUp<K> keysPerSecond(int keys);

    /**
     * Sets the listener that receives the cumulative report after each batch, on the thread that calls {@link #run()}.
     *
     * @throws NullPointerException if {@code listener} is null
     */
    WarmUp<K> onProgress(Consumer<? super Report<K>> listener);

    /**
     * Iterates over the keys on the calling thread, and blocks until each batch has been
     * {@linkplain Cache##loading loaded} by the builder's loaders. A failed load is recorded in the report and does not
     * stop the run; the fallback does not apply. An invalid key, or an exception from the iterator or the listener,
     * ends the run and propagates; the earlier batches stay cached. Each call starts a new iteration.
     *
     * @throws CacheException if the thread is interrupted while it waits for the rate limit
     * @throws IllegalStateException if there is a key to read, and the cache has no loader or the client is closed
     */
    Report<K> run();

    /**
     * The outcome of the keys processed so far.
     *
     * @param cached the number of keys that have a value
     * @param absent the number of keys that have none
     * @param failed the number of keys whose load failed
     * @param failures the first 1,000 failed keys, each with its exception
     */
    record Report<K>(long cached, long absent, long failed, Map<K, CacheException> failures) {
        /** Returns the number of keys processed. */
        public long total() {
            return cached + absent + failed;
        }
    }
}
