package io.tiercel.internal.l2;

import io.tiercel.internal.model.CacheKey;

/** How to ask for one key's lease, given the state in which it was last seen. */
record LeaseRequest<K, V>(CacheKey<K> key, Mode mode, RemoteEntryState<V> seen) {
    enum Mode {
        /** Replace what was seen, and nothing newer. A readable value stays readable. */
        TAKE,
        /** As {@code TAKE}, from a live holder whose load the {@link EntryValidator} may reject. */
        TAKE_OVER,
        /** Replace nothing, and ask for a message when the lease ends. */
        WATCH,
        /** Replace any lease. A value stays readable. */
        FORCE
    }
}
