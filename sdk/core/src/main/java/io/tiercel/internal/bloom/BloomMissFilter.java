package io.tiercel.internal.bloom;

import io.tiercel.api.BloomFilter;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import io.tiercel.internal.concurrent.Backoff;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.key.CacheKeyFactory;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.ClientState;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import io.tiercel.internal.read.MissFilter;
import io.tiercel.internal.write.KeyUpdater;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A Bloom filter of the ids that exist, as a cache's reads, its users and its background task see it. */
public abstract sealed class BloomMissFilter<K, V> implements MissFilter<K, V>, BloomFilter<K>
        permits LocalFilter, SharedFilter {
    private static final Duration MAINTENANCE_INTERVAL = Duration.ofMillis(500);

    /** A filter is rebuilt this often, which drops deleted ids and finds rows whose insertion was not announced. */
    static final Duration MAX_AGE = Duration.ofDays(1);

    final CacheContext context;
    final Settings<K> settings;
    private final Owner<K> owner;
    private final Backoff rebuildBackoff;

    /** It sleeps while the filter is in order. */
    public final Scheduler.RepeatingTask maintenanceTask;

    /** The builder's options. */
    public record Settings<K>(
            boolean shared, long expectedIds, double errorRate, Callable<? extends Stream<? extends K>> allIds) {
        /** Redis's limit for one string, and so for one filter. */
        public static final long MAX_BITS = (1L << 32) - 2;

        /** A filter sized for exactly the error rate would exceed it half of the time. */
        double getTargetRate() {
            return 0.8 * errorRate;
        }

        public long countBits() {
            return (long) Math.ceil(-expectedIds * Math.log(getTargetRate()) / (Math.log(2) * Math.log(2)));
        }
    }

    /** The parts of the cache that its filter uses. */
    public record Owner<K>(
            CacheKeyFactory<K> keyFactory, KeyUpdater<K> updater, ClientState clientState, Scheduler scheduler) {}

    BloomMissFilter(Settings<K> settings, Owner<K> owner) {
        this.context = owner.updater.context();
        this.settings = settings;
        this.owner = owner;
        this.rebuildBackoff = new Backoff(context.clock(), Duration.ofSeconds(5), Duration.ofSeconds(5));
        this.maintenanceTask =
                owner.scheduler.createCacheTask("Bloom filter", MAINTENANCE_INTERVAL, this::runMaintenance);
    }

    /** Those of {@code ids} that certainly do not exist; none while the filter is not ready. */
    abstract Set<String> findAbsentIds(List<String> ids);

    abstract void rebuildNow();

    /** Rebuilds it if it is missing, may lack an id, or is too old. Returns whether it was in order already. */
    abstract boolean rebuildIfDue();

    final void consumeAllIds(Consumer<Stream<String>> consumer) {
        try (Stream<? extends K> keys = context.checks().callUserCode("the Bloom filter's source", settings.allIds)) {
            consumer.accept(keys.map(owner.keyFactory.ids()::formatId));
        }
    }

    @Override
    public final ReadResults<K, V> findAbsentKeys(Collection<CacheKey<K>> keys) {
        ReadResult<V> rejection = context.toResult(EncodedEntry.ofUncachedAbsence(), Tier.BLOOM_FILTER);
        Set<String> absentIds = findAbsentIds(keys.stream().map(CacheKey::id).toList());
        ReadResults<K, V> results = new ReadResults<>(absentIds.size());
        keys.stream().filter(key -> absentIds.contains(key.id())).forEach(key -> results.put(key, rejection));
        return results;
    }

    /** Every invalidation adds its key to the filter. */
    @Override
    public final Invalidation add(K key) {
        owner.clientState.checkOpen();
        return owner.updater.invalidateKeys(List.of(owner.keyFactory.createKey(key)));
    }

    @Override
    public final void rebuild() {
        owner.clientState.checkOpen();
        rebuildNow();
    }

    /** Rebuilds the filter if it is due, and then leaves the database idle for as long as that took. */
    private boolean runMaintenance() {
        if (rebuildBackoff.isDue()) {
            long startedAt = context.now();
            try {
                return !rebuildIfDue();
            } catch (RuntimeException | Error e) {
                rebuildBackoff.postponeAttempt();
                throw e;
            } finally {
                rebuildBackoff.extendDelay(context.now() - startedAt);
            }
        }
        return true;
    }
}
