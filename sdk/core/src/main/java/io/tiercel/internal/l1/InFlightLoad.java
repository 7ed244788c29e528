package io.tiercel.internal.l1;

import io.tiercel.internal.model.ReadResult;
import java.util.concurrent.CompletableFuture;

/** One search for a key on this node, through L2 and the loader. Its identity is what {@link SingleFlight} compares. */
final class InFlightLoad<V> {
    final long startedAt;
    final Thread owner;
    final Kind kind;
    final CompletableFuture<ReadResult<V>> result = new CompletableFuture<>();

    enum Kind {
        READ,
        /** It replaces an entry that L2 can still serve, so other readers look there instead of waiting. */
        REFRESH,
        /** A put into L1. Its value may not be stored, so callers that join it read again when it ends. */
        PUT,
        /** A loader reads a key that its own batch has registered. Waiting for that key could deadlock. */
        REENTRANT
    }

    InFlightLoad(long startedAt, Thread owner, Kind kind) {
        this.startedAt = startedAt;
        this.owner = owner;
        this.kind = kind;
    }
}
