package io.tiercel.internal.model;

/** Where the authoritative copy of a cache's values is. It follows from the options, and is fixed at {@code build()}. */
public enum StorageMode {
    /** The tiers hold copies, so an entry may be dropped or bypassed at any time. */
    DATABASE,
    /** The builder names no database, so a put value has its only copy in Redis. */
    REDIS_ONLY,
    /** As {@link #REDIS_ONLY}, for a client without Redis: the only copy is in L1. */
    LOCAL_ONLY
}
