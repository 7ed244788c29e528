package io.tiercel.internal.l1;

import io.tiercel.internal.key.IdFormat;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.LocalEntry;
import org.jspecify.annotations.Nullable;

/**
 * Applies invalidations to one cache's in-flight loads and L1, in that order: see {@link SingleFlight}.
 *
 * @param onlyTier whether there is no L2, so that a put value which a command spares must stay in L1
 */
public record LocalInvalidator<K, V>(IdFormat<K> ids, SingleFlight<K, V> singleFlight, boolean onlyTier) {
    public void applyCommand(InvalidationCommand command) {
        switch (command.kind()) {
            case CACHE -> invalidateAll(command.sparesPuts());
            case KEY, REPLACED -> {
                Object localKey = ids.parseLocalKey(command.id());
                if (localKey != null) {
                    invalidateKey(localKey, command.sparesPuts());
                }
            }
            case TAG, LEASE_ENDED, WRITTEN -> {}
        }
    }

    public void invalidateKey(Object localKey, boolean sparePut) {
        singleFlight.loads.remove(localKey);
        if (onlyTier && sparePut) {
            removeEntry(localKey, singleFlight.localCache.peekEntry(localKey), true);
        } else {
            singleFlight.localCache.removeKey(localKey);
        }
    }

    public void invalidateAll(boolean sparePuts) {
        invalidateLoads();
        singleFlight.localCache.forEachEntry((localKey, entry) -> removeEntry(localKey, entry, sparePuts));
    }

    /** Invalidates every in-flight load. Call it before choosing the entries for {@link #removeEntry}. */
    public void invalidateLoads() {
        singleFlight.loads.clear();
    }

    public void removeEntry(Object localKey, @Nullable LocalEntry<?> entry, boolean sparePut) {
        if (entry != null && !(onlyTier && sparePut && entry.content.put())) {
            singleFlight.localCache.removeEntry(localKey, entry);
        }
    }
}
