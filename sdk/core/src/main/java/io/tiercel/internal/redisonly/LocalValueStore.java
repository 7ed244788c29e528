package io.tiercel.internal.redisonly;

import io.tiercel.api.Invalidation;
import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.l1.SingleFlight;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.Lifetime;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.SparedPuts;
import io.tiercel.internal.write.PutEntry;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Put values in L1, for a client without Redis.
 *
 * @param absoluteLimit that of a sliding cache, and otherwise null
 */
public record LocalValueStore<K, V>(
        CacheContext context,
        SingleFlight<K, V> singleFlight,
        Invalidator invalidator,
        @Nullable Duration absoluteLimit)
        implements ValueStore<K, V> {
    @Override
    public Invalidation storeEntries(List<PutEntry<K, V>> entries) {
        for (PutEntry<K, V> entry : entries) {
            Snapshot<V> snapshot = readSnapshot(entry.key());
            while (snapshot != null) {
                snapshot = compareAndSet(entry.key(), snapshot, entry.encoded(), false);
            }
        }
        return Invalidation.DONE;
    }

    /** The stamp is the entry's content, which a sliding extension carries over. */
    @Override
    public Snapshot<V> readSnapshot(CacheKey<K> key) {
        return toSnapshot(singleFlight.localCache.peekEntry(key.localKey()));
    }

    private Snapshot<V> toSnapshot(@Nullable LocalEntry<V> entry) {
        return entry == null || entry.value == null || entry.isStale(context.now())
                ? new Snapshot<>(null, this)
                : new Snapshot<>(entry, entry.content);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Each write has a content object of its own.
    public @Nullable Snapshot<V> compareAndSet(
            CacheKey<K> key, Snapshot<V> expected, @Nullable EncodedEntry<V> next, boolean keepsExpiry) {
        boolean[] written = {false};
        singleFlight.replaceEntry(key, current -> {
            Snapshot<V> snapshot = toSnapshot(current);
            written[0] = snapshot.stamp() == expected.stamp();
            return !written[0] ? current : next == null ? null : createEntry(next, snapshot.entry(), keepsExpiry);
        });
        if (!written[0]) {
            return readSnapshot(key);
        }
        // For the loaded entries of the cache's other versions.
        invalidator.invalidate(
                List.of(InvalidationCommand.forKey(context.name(), key.id()).withSparedPuts(SparedPuts.ALL)));
        return null;
    }

    private @Nullable LocalEntry<V> createEntry(
            EncodedEntry<V> next, @Nullable LocalEntry<V> live, boolean keepsExpiry) {
        long now = context.now();
        Lifetime lifetime = next.startLifetime(now);
        if (live != null && keepsExpiry) {
            lifetime = live.lifetime;
        } else if (live != null && absoluteLimit != null) {
            long until = Math.min(lifetime.keepUntil(), live.lifetime.writtenAt() + absoluteLimit.toNanos());
            lifetime = new Lifetime(live.lifetime.writtenAt(), until, until);
        }
        LocalEntry<V> entry = context.createEntry(next.content(), lifetime, now);
        return entry.isCacheable() ? entry : null;
    }
}
