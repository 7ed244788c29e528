package io.tiercel.internal.write;

import io.tiercel.api.Invalidation;
import io.tiercel.internal.invalidation.WriteScope;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.InvalidationCommand;
import java.util.List;
import java.util.function.Function;

/**
 * For a cache with no writer: a put value goes into the tiers alone.
 *
 * @param store stores values unconditionally, and invalidates all other copies
 * @param beforeRemoval runs before {@code remove}
 */
public record CacheOnlyPolicy<K, V>(
        KeyUpdater<K> updater, Function<List<PutEntry<K, V>>, Invalidation> store, Runnable beforeRemoval)
        implements WritePolicy<K, V> {
    /** A put takes effect at once, so an invalidation that this thread has deferred must not undo it. */
    @Override
    public Invalidation putEntries(List<PutEntry<K, V>> entries) {
        updater.requireNoTransaction();
        WriteScope scope = updater.scopes().getCurrent();
        if (scope == null) {
            return store.apply(entries);
        }
        CacheContext context = updater.context();
        if (scope.hasCommand(InvalidationCommand.forCache(context.name()))
                || entries.stream()
                        .flatMap(entry -> entry.encoded().content().tags().stream())
                        .anyMatch(tag -> scope.hasCommand(InvalidationCommand.forTag(tag)))) {
            throw context.checks()
                    .rejectCall(
                            "a clear or a tag's invalidation waits for the end of this write scope, and would remove the value; put it after the scope");
        }
        Invalidation result = store.apply(entries);
        entries.forEach(entry -> scope.sparePut(
                InvalidationCommand.forKey(context.name(), entry.key().id())));
        return result;
    }

    @Override
    public Invalidation removeEntries(List<CacheKey<K>> keys) {
        beforeRemoval.run();
        return updater.invalidateKeys(keys);
    }
}
