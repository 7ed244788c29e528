package io.tiercel.internal.writebehind;

import static java.util.Objects.requireNonNullElseGet;

import io.tiercel.internal.invalidation.WriteScope;
import io.tiercel.internal.invalidation.WriteScopes;
import java.util.LinkedHashMap;
import java.util.Map;

/** The encoded writes that a write scope queues once its work has returned. A rollback could not take one back. */
record DeferredWrites(RedisWriteQueue<?, ?> queue, Map<String, byte[]> entriesById) implements Runnable {
    /** This thread's deferred writes to {@code queue}, by id. */
    static Map<String, byte[]> findEntries(WriteScopes scopes, RedisWriteQueue<?, ?> queue) {
        WriteScope scope = scopes.getCurrent();
        return scope != null && scope.getDeferredWrites(queue) instanceof DeferredWrites deferred
                ? deferred.entriesById
                : Map.of();
    }

    static void addWrites(WriteScope scope, RedisWriteQueue<?, ?> queue, Map<String, byte[]> writes) {
        DeferredWrites deferred = requireNonNullElseGet(
                (DeferredWrites) scope.getDeferredWrites(queue),
                () -> new DeferredWrites(queue, new LinkedHashMap<>()));
        scope.deferWrites(queue, deferred);
        writes.forEach((id, entry) -> {
            byte[] previous = deferred.entriesById.put(id, entry);
            scope.addUndoAction(() -> deferred.entriesById.compute(id, (_, _) -> previous));
        });
    }

    @Override
    public void run() {
        if (!entriesById.isEmpty()) {
            queue.enqueueWrites(entriesById);
        }
    }
}
