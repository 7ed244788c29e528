package io.tiercel.internal.writebehind;

import io.tiercel.api.Action;
import io.tiercel.api.Invalidation;
import io.tiercel.internal.invalidation.WriteScope;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.write.KeyUpdater;
import io.tiercel.internal.write.PutEntry;
import io.tiercel.internal.write.WritePolicy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Queues puts and removals in Redis, and invalidates their keys. Loads find them through {@link QueuedWriteLoader}. */
public record WriteBehindPolicy<K, V>(KeyUpdater<K> updater, RedisWriteQueue<K, V> queue) implements WritePolicy<K, V> {
    @Override
    public Invalidation putEntries(List<PutEntry<K, V>> entries) {
        var writes = LinkedHashMap.<String, byte[]>newLinkedHashMap(entries.size());
        entries.forEach(entry -> writes.put(
                entry.key().id(), queue.codec.encodeWrite(entry.encoded().bytes())));
        return enqueueOrDefer(writes);
    }

    @Override
    public Invalidation removeEntries(List<CacheKey<K>> keys) {
        return enqueueOrDefer(
                keys.stream().collect(Collectors.toMap(CacheKey::id, _ -> queue.codec.encodeWrite(null))));
    }

    private Invalidation enqueueOrDefer(Map<String, byte[]> writes) {
        updater.requireNoTransaction();
        WriteScope scope = updater.scopes().getCurrent();
        if (scope == null) {
            return queue.enqueueWrites(writes);
        }
        DeferredWrites.addWrites(scope, queue, writes);
        // So that this thread's reads skip the tiers.
        scope.addCommands(queue.store.createCommands(writes.keySet()));
        return Invalidation.DEFERRED;
    }

    /** The queued write goes first, as it would otherwise overwrite the caller's. */
    @Override
    public Invalidation updateEntries(List<CacheKey<K>> keys, Action write) {
        if (keys.stream()
                .map(CacheKey::id)
                .anyMatch(DeferredWrites.findEntries(updater.scopes(), queue)::containsKey)) {
            throw updater.context()
                    .checks()
                    .rejectCall(
                            "a put or a removal of the key waits for the end of this write scope, and would overwrite the update; make the update after the scope");
        }
        keys.forEach(queue::awaitWritten);
        return updater.updateKeys(keys, () -> {
            write.run();
            keys.forEach(queue::supersedeWrites);
        });
    }
}
