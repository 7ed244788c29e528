package io.tiercel.internal.write;

import static java.util.stream.Collectors.toSet;

import io.tiercel.api.Action;
import io.tiercel.api.CacheWriter;
import io.tiercel.api.Invalidation;
import io.tiercel.internal.invalidation.CrashMarks;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.InvalidationCommand;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * For a cache with a writer: the database is written first, and the cache then keeps the value. Inside another write,
 * whose commit is still to come, the key is only invalidated.
 *
 * @param store null to invalidate always
 */
public record WriteThroughPolicy<K, V>(
        KeyUpdater<K> updater,
        CacheWriter<K, V> writer,
        @Nullable PutStore<K, V> store) implements WritePolicy<K, V> {
    @Override
    public Invalidation putEntries(List<PutEntry<K, V>> entries) {
        Map<K, V> values = LinkedHashMap.newLinkedHashMap(entries.size());
        entries.forEach(entry -> values.put(entry.key().key(), entry.value()));
        Action write = () -> writer.write(values, Set.of());
        List<CacheKey<K>> keys = PutEntry.listKeys(entries);
        if (store == null || updater.scopes().getCurrent() != null) {
            return updater.updateKeysByWriter(keys, write);
        }
        var invalidator = updater.scopes().invalidator;
        List<InvalidationCommand> commandsOnFailure = updater.createCommands(keys);
        List<CrashMarks.Mark> marks = invalidator.createMark(commandsOnFailure);
        var checks = updater.context().checks();
        List<InvalidationCommand> commands;
        try {
            commands = store.storeAfterWrite(
                    entries, () -> updater.scopes().runInScope(_ -> checks.runUserCode("the writer", write)));
        } catch (RuntimeException | Error e) {
            invalidator.invalidateLater(commandsOnFailure, marks);
            throw e;
        }
        return invalidator.invalidate(commands, marks);
    }

    @Override
    public Invalidation removeEntries(List<CacheKey<K>> keys) {
        Set<K> removals = keys.stream().map(CacheKey::key).collect(toSet());
        return updater.updateKeysByWriter(keys, () -> writer.write(Map.of(), removals));
    }
}
