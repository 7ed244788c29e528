package io.tiercel.internal.write;

import io.tiercel.api.Action;
import io.tiercel.api.Invalidation;
import io.tiercel.internal.invalidation.WriteScope;
import io.tiercel.internal.invalidation.WriteScopes;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.SparedPuts;
import io.tiercel.internal.model.StorageMode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * The steps that the write policies share: invalidating keys, alone or after a database write.
 *
 * @param beforeWrite runs inside the scope of each write, before anything is written
 * @param extraCommands the commands that a key needs beside its own
 */
public record KeyUpdater<K>(
        CacheContext context,
        WriteScopes scopes,
        BiConsumer<WriteScope, List<InvalidationCommand>> beforeWrite,
        Function<CacheKey<K>, List<InvalidationCommand>> extraCommands) {
    public List<InvalidationCommand> createCommands(List<CacheKey<K>> keys) {
        List<InvalidationCommand> commands = new ArrayList<>(keys.size());
        for (CacheKey<K> key : keys) {
            commands.addAll(extraCommands.apply(key));
            commands.add(InvalidationCommand.forKey(context.name(), key.id()));
        }
        return commands;
    }

    public Invalidation invalidateKeys(List<CacheKey<K>> keys) {
        context.metrics().increment(CacheEvent.INVALIDATION, keys.size());
        return scopes.invalidate(createCommands(keys));
    }

    public Invalidation clearCache() {
        return scopes.invalidate(List.of(InvalidationCommand.forCache(context.name())));
    }

    /**
     * Runs the write, and invalidates the keys after it, or after the transaction that it is part of. A framework may have
     * committed the connection by itself, so a rollback invalidates too, except a value that has no other copy.
     */
    public Invalidation updateKeys(List<CacheKey<K>> keys, Action write) {
        return scopes.runInScope(scope -> {
            List<InvalidationCommand> commands = createCommands(keys);
            if (scope.isInTransaction()) {
                SparedPuts spared = context.storageMode() == StorageMode.DATABASE ? SparedPuts.NONE : SparedPuts.ALL;
                commands.forEach(command -> scope.addCommandOnRollback(command.withSparedPuts(spared)));
            }
            runWrite(scope, keys.size(), commands, write);
        });
    }

    /** A writer is not given the transaction's connection, so it cannot be assumed to roll back with it. */
    Invalidation updateKeysByWriter(List<CacheKey<K>> keys, Action write) {
        return scopes.runSelfCommitting(scope -> runWrite(scope, keys.size(), createCommands(keys), write));
    }

    private void runWrite(WriteScope scope, int keyCount, List<InvalidationCommand> commands, Action write) {
        context.metrics().increment(CacheEvent.INVALIDATION, keyCount);
        scopes.invalidator.pending.requireCapacity(commands);
        beforeWrite.accept(scope, commands);
        scope.addCommands(commands);
        context.checks().runUserCode("the write", write);
    }

    /** For an operation that acts at once on the key's current value. */
    public void requireNoDeferredChange(CacheKey<K> key) {
        requireNoTransaction();
        WriteScope scope = scopes.getCurrent();
        if (scope != null && scope.mayHaveChanged(context, key.id())) {
            throw context.checks()
                    .rejectCall(
                            "an invalidation of the key waits for the end of this write scope; make the call after the scope");
        }
    }

    /** For a write that goes only to the cache. */
    public void requireNoTransaction() {
        WriteScope scope = scopes.getCurrent();
        if (scope != null && scope.isInTransaction()) {
            String problem =
                    "this write goes to Redis, where a rollback could not undo it; make it after the transaction";
            throw context.checks().rejectCall(problem);
        }
    }
}
