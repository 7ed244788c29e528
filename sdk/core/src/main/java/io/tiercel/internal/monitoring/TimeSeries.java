package io.tiercel.internal.monitoring;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The samples of a retention period by time, at most one per second. Not thread-safe. */
final class TimeSeries<T> {
    private static final long MIN_INTERVAL_NANOS = SECONDS.toNanos(1);

    private final NavigableMap<Long, T> samples = new TreeMap<>();
    private final long retentionNanos;

    TimeSeries(Duration retention) {
        this.retentionNanos = retention.toNanos();
    }

    void add(long now, T sample) {
        if (samples.isEmpty() || now - samples.lastKey() >= MIN_INTERVAL_NANOS) {
            samples.put(now, sample);
            long cutoff = now - retentionNanos;
            samples.headMap(coversTime(cutoff) ? samples.floorKey(cutoff) : cutoff)
                    .clear();
        }
    }

    boolean coversTime(long time) {
        return samples.floorKey(time) != null;
    }

    /** Returns the last sample at or before {@code time}, or else the oldest. The series must not be empty. */
    T getSample(long time) {
        return (coversTime(time) ? samples.floorEntry(time) : samples.firstEntry()).getValue();
    }

    void clear() {
        samples.clear();
    }
}
