package io.tiercel.internal.client;

import io.tiercel.internal.l1.ValidityWindow;
import io.tiercel.internal.lock.LockBarrier;
import io.tiercel.internal.redis.RedisRouter;

/**
 * Makes a read under a lock see the previous holder's writes. That holder published its invalidations before it released
 * the lock, so once this node has handled every earlier bus message, its L1 holds nothing older.
 */
record CacheLockBarrier(RedisRouter redis, ValidityWindow validity, PendingWrites pendingWrites)
        implements LockBarrier {
    @Override
    public void afterAcquire() {
        long acquiredAt = redis.clock.now();
        if (!validity.isBusUp() || !redis.awaitBusMessages()) {
            validity.invalidateBefore(acquiredAt);
        }
    }

    @Override
    public void beforeRelease() {
        pendingWrites.awaitCaches(_ -> true);
    }
}
