package io.tiercel.binlog.internal.cdc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A reader's meters. The lag is the age of the latest processed instant, so it grows while the reader is stalled. */
public final class ReaderMetrics {
    /** Binlog timestamps have a resolution of 1 s. */
    private static final long RESOLUTION_MILLIS = 1000;

    private final MeterRegistry registry;
    private final Meter lagGauge;
    private final Counter clearCounter;
    private volatile long processedUpToNanos = System.nanoTime();

    ReaderMetrics(@Nullable MeterRegistry userRegistry, String readerName) {
        registry = userRegistry != null ? userRegistry : new CompositeMeterRegistry();
        lagGauge = TimeGauge.builder("tiercel.binlog.lag", () -> getLag().toNanos(), NANOSECONDS)
                .description("How far invalidation is behind the database")
                .tag("reader", readerName)
                .register(registry);
        clearCounter = Counter.builder("tiercel.binlog.clears")
                .description("Times that caches were cleared because the changed rows were not known")
                .tag("reader", readerName)
                .register(registry);
    }

    public Duration getLag() {
        return Duration.ofNanos(System.nanoTime() - processedUpToNanos);
    }

    public void resetLag() {
        processedUpToNanos = System.nanoTime();
    }

    /** Records that every change has been invalidated up to an event that is {@code ageMillis} old. */
    public void recordEventAge(long ageMillis) {
        processedUpToNanos = System.nanoTime() - MILLISECONDS.toNanos(Math.max(0, ageMillis - RESOLUTION_MILLIS));
    }

    public void recordClear() {
        clearCounter.increment();
    }

    void close() {
        registry.remove(lagGauge);
        registry.remove(clearCounter);
    }
}
