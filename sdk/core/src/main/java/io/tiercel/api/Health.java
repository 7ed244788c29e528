package io.tiercel.api;

import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a client's state. A client without Redis has no primaries, and is healthy.
 *
 * @param primaries the number of Redis primaries that the client should be connected to
 * @param primariesUp the number of those that are connected
 * @param busUp whether invalidations from other nodes are known to be arriving
 * @param pendingInvalidations the number of invalidations in the backlog, which wait for Redis
 * @param bypassed whether reads are {@linkplain io.tiercel.CacheClient#bypassReads bypassed}
 * @param problem why Redis cannot be reached, or else which other guarantee is at risk; null if there is none
 */
public record Health(
        int primaries,
        int primariesUp,
        boolean busUp,
        int pendingInvalidations,
        boolean bypassed,
        @Nullable String problem) {
    /** Returns whether every primary is connected, the bus is up, no invalidation is pending and there is no problem. */
    public boolean healthy() {
        return primariesUp == primaries && busUp && pendingInvalidations == 0 && problem == null;
    }
}
