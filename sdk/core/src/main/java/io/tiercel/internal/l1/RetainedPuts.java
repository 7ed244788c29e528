package io.tiercel.internal.l1;

import io.tiercel.internal.model.LocalEntry;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The put values of a cache whose only tier is L1. They are kept apart from Caffeine, whose admission policy may reject
 * a new entry at once, and Caffeine's bound shrinks by their weight. Every change requires this object's
 * lock.
 */
final class RetainedPuts<V> {
    private final Map<Object, LocalEntry<V>> entries = new ConcurrentHashMap<>();
    private final SequencedSet<Object> keysByAge = new LinkedHashSet<>();
    private final ToIntFunction<LocalEntry<V>> weigher;
    private final AtomicLong clientHeapBytes;
    private long weight;

    /** No entry expires before this time. */
    private long nextExpiryAt = Long.MAX_VALUE;

    RetainedPuts(ToIntFunction<LocalEntry<V>> weigher, AtomicLong clientHeapBytes) {
        this.weigher = weigher;
        this.clientHeapBytes = clientHeapBytes;
    }

    @Nullable
    LocalEntry<V> getEntry(Object localKey) {
        return entries.get(localKey);
    }

    long getWeight() {
        return weight;
    }

    int getSize() {
        return entries.size();
    }

    /** How much the weight grows if {@code entry} replaces the key's. */
    long computeGrowth(Object localKey, LocalEntry<V> entry) {
        return weigher.applyAsInt(entry) - getWeight(entries.get(localKey));
    }

    long computeHeapGrowth(Object localKey, LocalEntry<V> entry) {
        LocalEntry<V> current = entries.get(localKey);
        return entry.heapBytes - (current == null ? 0 : current.heapBytes);
    }

    private long getWeight(@Nullable LocalEntry<V> entry) {
        return entry == null ? 0 : weigher.applyAsInt(entry);
    }

    /** Returns the entry that it replaced. */
    @Nullable
    LocalEntry<V> putEntry(Object localKey, LocalEntry<V> entry) {
        weight += computeGrowth(localKey, entry);
        clientHeapBytes.addAndGet(computeHeapGrowth(localKey, entry));
        nextExpiryAt = Math.min(nextExpiryAt, entry.lifetime.keepUntil());
        keysByAge.addLast(localKey);
        return entries.put(localKey, entry);
    }

    @Nullable
    LocalEntry<V> removeKey(Object localKey) {
        keysByAge.remove(localKey);
        LocalEntry<V> removed = entries.remove(localKey);
        weight -= getWeight(removed);
        clientHeapBytes.addAndGet(removed == null ? 0 : -removed.heapBytes);
        return removed;
    }

    Object getOldestKey() {
        return keysByAge.getFirst();
    }

    /** Scans only if some entry may have expired, so that refusing a put takes constant time. */
    List<Object> findExpiredKeys(long now) {
        List<Object> expired = new ArrayList<>();
        if (now >= nextExpiryAt) {
            nextExpiryAt = Long.MAX_VALUE;
            entries.forEach((localKey, entry) -> {
                if (entry.isRetained(now)) {
                    nextExpiryAt = Math.min(nextExpiryAt, entry.lifetime.keepUntil());
                } else {
                    expired.add(localKey);
                }
            });
        }
        return expired;
    }

    void forEachEntry(BiConsumer<Object, LocalEntry<?>> action) {
        entries.forEach(action);
    }
}
