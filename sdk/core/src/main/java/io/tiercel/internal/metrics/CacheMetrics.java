package io.tiercel.internal.metrics;

import io.tiercel.api.CacheStats;
import io.tiercel.api.Tier;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** One cache's counts. They are kept here, and a registry only reads them. */
@SuppressWarnings("EnumOrdinal")
public final class CacheMetrics {
    public final HitCounter l1Hits = new HitCounter();

    private final LongAdder[] events =
            Stream.generate(LongAdder::new).limit(CacheEvent.values().length).toArray(LongAdder[]::new);
    private final LongAdder loadNanos = new LongAdder();
    private final LongConsumer loadTimer;
    public final LongConsumer valueSizes;
    private volatile long lastLoadNanos;

    public CacheMetrics(Meters meters) {
        meters.withTags("result", "hit", "tier", "l1").registerCounter("cache.gets", l1Hits::sum);
        for (CacheEvent event : CacheEvent.values()) {
            meters.withTags(event.tags).registerCounter(event.meter, events[event.ordinal()]::sum);
        }
        // A gauge of the total, as in Micrometer's own cache binders: one name cannot have two types in a registry.
        meters.registerTimeGauge("cache.load.duration", loadNanos::sum);
        loadTimer = meters.registerTimer("tiercel.load.time");
        valueSizes = meters.registerSizeSummary("tiercel.value.size");
    }

    public void increment(CacheEvent event) {
        increment(event, 1);
    }

    public void increment(CacheEvent event, int times) {
        events[event.ordinal()].add(times);
    }

    private long sum(CacheEvent event) {
        return events[event.ordinal()].sum();
    }

    /** Counts a key that was read, by the tier that answered. Any other tier makes it a miss. */
    public void recordRead(Tier tier) {
        switch (tier) {
            case L1 -> l1Hits.increment();
            case L2 -> increment(CacheEvent.L2_HIT);
            case BLOOM_FILTER -> increment(CacheEvent.BLOOM_REJECTION);
            case LOADER, FALLBACK -> increment(CacheEvent.MISS);
        }
    }

    public void recordLoad(CacheEvent result, long nanos) {
        increment(result);
        loadNanos.add(nanos);
        loadTimer.accept(nanos);
        lastLoadNanos = nanos;
    }

    public long getLastLoadNanos() {
        return lastLoadNanos;
    }

    public CacheStats createSnapshot(long l1Size) {
        return new CacheStats(
                l1Hits.sum(),
                sum(CacheEvent.L2_HIT),
                sum(CacheEvent.MISS),
                sum(CacheEvent.ABSENCE),
                sum(CacheEvent.STALE_READ),
                sum(CacheEvent.CUT_OFF_READ),
                sum(CacheEvent.BLOOM_REJECTION),
                sum(CacheEvent.LOAD),
                sum(CacheEvent.LOAD_FAILURE),
                Duration.ofNanos(loadNanos.sum()),
                sum(CacheEvent.REFRESH),
                sum(CacheEvent.LOCK_WAIT),
                sum(CacheEvent.REFUSED_FILL),
                sum(CacheEvent.UNREADABLE),
                sum(CacheEvent.OVERLOAD),
                sum(CacheEvent.FALLBACK),
                sum(CacheEvent.PUT),
                sum(CacheEvent.INVALIDATION),
                l1Size);
    }
}
