package io.tiercel.internal.monitoring;

import io.tiercel.api.Alert;
import io.tiercel.internal.key.CacheKeyFactory;
import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.metrics.Meters;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.LoadResult;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.read.ReadRouter;
import io.tiercel.internal.value.ValueType;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Queue;
import java.util.SequencedMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Compares a sample of hits with the database, to find a write path that does not invalidate. It repairs nothing.
 *
 * <p>One difference proves nothing: the invalidation may be in transit. So the key is compared again after the grace
 * time, and is reported only if the entry from before the first difference is still there and still differs.
 */
public final class Auditor<K, V> {
    public static final Duration INTERVAL = Duration.ofMillis(100);
    private static final int LOADS_PER_RUN = 5;
    private static final int MAX_TRACKED_KEYS = 1000;

    private final Settings settings;
    private final CacheKeyFactory<K> keyFactory;
    private final ReadRouter<K, V> reader;
    private final LoadSource<K, V> source;
    private final ValueType<V> values;
    private final AlertDispatcher alerts;
    private final LongAdder auditCount = new LongAdder();
    private final LongAdder mismatchCount = new LongAdder();
    private final Queue<K> sampledKeys = new ArrayBlockingQueue<>(LOADS_PER_RUN);

    /** Spares hits the queue's lock while it is full. */
    private volatile boolean sampleFull;

    // Oldest first. Only the background task uses them.
    private final SequencedMap<CacheKey<K>, Mismatch> mismatches = new LinkedHashMap<>();
    private final SequencedMap<CacheKey<K>, Long> reportedAt = new LinkedHashMap<>();

    public record Settings(double share, Duration grace) {}

    /** The entry was read before the load, and has been known to differ since the load's end. */
    private record Mismatch(long readAt, long detectedAt) {}

    public Auditor(
            Settings settings,
            CacheKeyFactory<K> keyFactory,
            ReadRouter<K, V> reader,
            LoadSource<K, V> source,
            ValueType<V> values,
            AlertDispatcher alerts,
            Meters meters) {
        this.settings = settings;
        this.keyFactory = keyFactory;
        this.reader = reader;
        this.source = source;
        this.values = values;
        this.alerts = alerts;

        meters.registerCounter("tiercel.audits", auditCount::sum);
        meters.registerCounter("tiercel.audit.mismatches", mismatchCount::sum);
    }

    /** Runs on the caller's thread. Returns whether it took the key. */
    public boolean sampleHit(K key) {
        if (sampleFull || ThreadLocalRandom.current().nextDouble() >= settings.share) {
            return false;
        }
        if (!sampledKeys.offer(keyFactory.retainKey(key))) {
            sampleFull = true;
        }
        return true;
    }

    /** Returns whether there is more to do. */
    public boolean auditSample() {
        for (int i = 0; i < LOADS_PER_RUN; i++) {
            var oldest = mismatches.firstEntry();
            if (oldest != null && alerts.clock.now() - oldest.getValue().detectedAt >= settings.grace.toNanos()) {
                mismatches.remove(oldest.getKey());
                confirmMismatch(oldest.getKey(), oldest.getValue());
            } else if (!sampledKeys.isEmpty()) {
                auditKey(keyFactory.createKey(sampledKeys.remove()));
            }
        }
        sampleFull = false;
        return !sampledKeys.isEmpty() || !mismatches.isEmpty();
    }

    private void auditKey(CacheKey<K> key) {
        LocalEntry<V> cached =
                mismatches.containsKey(key) || mismatches.size() == MAX_TRACKED_KEYS ? null : peekEntry(key);
        if (cached == null || cached.lifetime.writtenAt() <= reportedAt.getOrDefault(key, Long.MIN_VALUE)) {
            return;
        }
        long readAt = alerts.clock.now();
        if (loadEntry(key) instanceof EncodedEntry<V> loaded) {
            if (!values.areEqual(cached.value, loaded.content().value())) {
                mismatches.put(key, new Mismatch(readAt, alerts.clock.now()));
            }
            auditCount.increment();
        }
    }

    /** The cache is read last, so that an invalidation during the load clears the mismatch. */
    private void confirmMismatch(CacheKey<K> key, Mismatch mismatch) {
        LoadResult<V> result = loadEntry(key);
        LocalEntry<V> cached = peekEntry(key);
        if (!(result instanceof EncodedEntry<V> loaded)
                || cached == null
                || cached.lifetime.writtenAt() > mismatch.readAt
                || values.areEqual(cached.value, loaded.content().value())) {
            return;
        }
        reportedAt.put(key, alerts.clock.now());
        if (reportedAt.size() > MAX_TRACKED_KEYS) {
            reportedAt.pollFirstEntry();
        }
        mismatchCount.increment();
        String difference = cached.value == null
                ? "it is cached as absent, but the database has it"
                : loaded.content().value() == null ? "the database no longer has it" : "it differs from the database";
        String message = difference + ", and no invalidation came within " + settings.grace.toMillis() + " ms";
        alerts.dispatchAlert(new Alert(Alert.Kind.STALE_ENTRY, Bytes.toText(key.redisKey()), true, message));
    }

    private @Nullable LocalEntry<V> peekEntry(CacheKey<K> key) {
        return reader.peekEntries(List.of(key)).get(key) instanceof ReadResult.Found<V> found ? found.entry() : null;
    }

    private @Nullable LoadResult<V> loadEntry(CacheKey<K> key) {
        return reader.batchLoader().loadValues(List.of(key), source).get(key);
    }
}
