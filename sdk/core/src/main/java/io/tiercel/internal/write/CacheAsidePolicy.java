package io.tiercel.internal.write;

import io.tiercel.api.Invalidation;
import java.util.List;

/** For a cache with no writer whose tiers cannot be a value's only store, for the given reason: a put is refused. */
public record CacheAsidePolicy<K, V>(KeyUpdater<K> updater, String reason) implements WritePolicy<K, V> {
    @Override
    public Invalidation putEntries(List<PutEntry<K, V>> entries) {
        throw updater.context().checks().rejectCall(reason + "; give it a writer(...) to use put");
    }
}
