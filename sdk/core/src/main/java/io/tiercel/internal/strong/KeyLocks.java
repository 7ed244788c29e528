package io.tiercel.internal.strong;

import io.tiercel.api.CacheException;
import io.tiercel.api.DistributedLock;
import io.tiercel.api.Invalidation;
import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.invalidation.WriteScope;
import io.tiercel.internal.lock.LockBarrier;
import io.tiercel.internal.lock.LockFactory;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.InvalidationCommand;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** The read-write lock of each key of a strong cache. It spans versions, as they all stand for the same row. */
public record KeyLocks(CacheContext context, LockFactory locks, Invalidator invalidator) {
    /** Takes the write locks until the scope ends, and deletes the entries, so that none is readable during the write. */
    public void lockForWrite(WriteScope scope, List<InvalidationCommand> commands) {
        // In one order on every node, or two batches could deadlock.
        for (String id : commands.stream().map(InvalidationCommand::id).sorted().toList()) {
            scope.holdLock(acquireLock(id, LockFactory.Kind.WRITE));
        }
        if (invalidator.invalidateOnce(List.of(), commands) != Invalidation.DONE) {
            throw context.checks().newUnavailableException("strong() cannot use Redis; nothing was written");
        }
    }

    <T> T callUnderReadLock(String id, Supplier<T> load) {
        DistributedLock.Held readLock = acquireLock(id, LockFactory.Kind.READ);
        try {
            return load.get();
        } finally {
            try {
                readLock.close();
            } catch (CacheException _) {
                // The lock was lost, but the value was current during this call, and its lease fenced the fill.
            }
        }
    }

    private DistributedLock.Held acquireLock(String id, LockFactory.Kind kind) {
        return locks.createLock(context.name() + ':' + id, kind, LockBarrier.NONE)
                .acquire(Duration.ofNanos(context.loadTimeoutNanos()));
    }
}
