package io.tiercel.internal.l2;

import io.tiercel.api.CacheException;
import io.tiercel.internal.format.ChunkRef;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.model.LocalEntry;
import org.jspecify.annotations.Nullable;

/** What Redis last showed under a key. */
public sealed interface RemoteEntryState<V> {
    /** The key holds a lease or an entry. */
    sealed interface Occupied<V> extends RemoteEntryState<V> {
        EntryHeader header();
    }

    /** It holds nothing of Tiercel's, or has not been read yet. */
    record Vacant<V>() implements RemoteEntryState<V> {}

    /** Redis did not answer, or an invalidation of the key has not reached it. */
    record Unreachable<V>() implements RemoteEntryState<V> {}

    /** This caller holds the lease. */
    record Acquired<V>(Lease lease) implements RemoteEntryState<V> {}

    /** Another caller holds the lease, and there is no value. */
    record Leased<V>(EntryHeader header) implements Occupied<V> {}

    /** An entry that is corrupt, has another shape, lacks a chunk, or was rejected by the {@link EntryValidator}. */
    record Unusable<V>(EntryHeader header, @Nullable ChunkRef chunks) implements Occupied<V> {}

    /** A value that has no other copy and cannot be decoded. It must not be replaced by a load. */
    record Undecodable<V>(CacheException error) implements RemoteEntryState<V> {}

    /** A readable entry, which may be expired or leased. */
    record Present<V>(EntryHeader header, @Nullable ChunkRef chunks, LocalEntry<V> entry) implements Occupied<V> {}

    /** Whether another caller is, or was, loading the key. */
    default boolean isLeasedByOther() {
        return this instanceof Occupied<V> occupied && occupied.header().isLeased();
    }
}
