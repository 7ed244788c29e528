package io.tiercel.internal.read;

import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.model.ReadResults;
import org.jspecify.annotations.Nullable;

/** Decides what happens to the entries that a read has found to be due. */
public interface RefreshPolicy<K, V> {
    /**
     * Returns {@code results}, with the new entries of any refresh that ran on this thread.
     *
     * @param source null if the read may not load
     */
    ReadResults<K, V> refreshDueEntries(ReadResults<K, V> results, @Nullable LoadSource<K, V> source);
}
