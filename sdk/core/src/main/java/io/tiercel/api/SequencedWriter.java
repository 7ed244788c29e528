package io.tiercel.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A write-behind writer that receives a sequence number with each write, so that the database can refuse an older one.
 * Only the database can stop a write that a paused or killed process commits late. It runs and fails as a
 * {@link CacheWriter} does.
 */
@FunctionalInterface
public interface SequencedWriter<K, V> {
    /**
     * Applies each write whose {@link Write#sequence()} is above the one that its row has, and commits before it
     * returns. No key occurs twice, and the list is unmodifiable.
     */
    void write(List<Write<K, V>> writes) throws Exception;

    /**
     * The latest write of a key.
     *
     * @param value null for a removal
     * @param sequence positive, and greater than that of every earlier write of the key. It is based on Redis's clock,
     *     in microseconds, so it also grows across a loss of data unless that clock has been set back.
     */
    record Write<K, V>(K key, @Nullable V value, long sequence) {}
}
