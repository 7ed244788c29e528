package io.tiercel.internal.l2;

import io.tiercel.internal.model.CacheContext;

/** Knows the keys under which Redis may still hold an entry that has been invalidated. */
public interface StaleKeys {
    boolean isStale(CacheContext cache, String id);

    /** Changes whenever a reconnected server may have lost invalidations. A read that saw it change is not trusted. */
    int getReplayCount();
}
