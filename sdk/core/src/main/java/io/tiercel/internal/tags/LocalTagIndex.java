package io.tiercel.internal.tags;

import io.tiercel.internal.l1.EntryIndex;
import io.tiercel.internal.l1.LocalInvalidator;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.LocalEntry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/** One cache's L1 entries by tag. */
public final class LocalTagIndex implements EntryIndex {
    private final ConcurrentMap<String, Map<LocalEntry<?>, Object>> localKeysByTag = new ConcurrentHashMap<>();

    @Override
    public void addEntry(Object localKey, LocalEntry<?> entry) {
        for (String tag : entry.content.tags()) {
            if (!tag.equals(InvalidationCommand.ALL_TAGS)) {
                localKeysByTag.compute(tag, (_, existing) -> {
                    Map<LocalEntry<?>, Object> localKeys = existing != null ? existing : new ConcurrentHashMap<>(2);
                    localKeys.put(entry, localKey);
                    return localKeys;
                });
            }
        }
    }

    @Override
    public void removeEntry(LocalEntry<?> entry) {
        for (String tag : entry.content.tags()) {
            localKeysByTag.computeIfPresent(
                    tag, (_, keys) -> keys.remove(entry) != null && keys.isEmpty() ? null : keys);
        }
    }

    /** A load's tags are unknown until it ends, so every in-flight load of the cache is invalidated too. */
    public void invalidateTag(InvalidationCommand command, LocalInvalidator<?, ?> invalidator) {
        if (command.id().equals(InvalidationCommand.ALL_TAGS)) {
            invalidator.invalidateAll(command.sparesPuts());
        } else {
            invalidator.invalidateLoads();
            var localKeys = localKeysByTag.getOrDefault(command.id(), Map.of());
            localKeys.forEach((entry, localKey) -> invalidator.removeEntry(localKey, entry, command.sparesPuts()));
        }
    }
}
