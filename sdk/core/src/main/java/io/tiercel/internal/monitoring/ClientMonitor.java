package io.tiercel.internal.monitoring;

import static java.util.stream.Collectors.joining;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.tiercel.api.Alert;
import io.tiercel.api.CacheStats;
import io.tiercel.api.Health;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** In each run, checks a client's own state: health, hit rates, dead letters and binlog readers. */
public final class ClientMonitor implements Runnable {
    public static final Duration INTERVAL = Duration.ofSeconds(1);

    private final AlertDispatcher alerts;
    private final List<Runnable> checks = new CopyOnWriteArrayList<>();
    private Map<String, Double> previousLags = Map.of();
    private Map<String, Double> previousClearCounts = Map.of();

    private record ReadCounts(long reads, long misses) {}

    public ClientMonitor(AlertDispatcher alerts) {
        this.alerts = alerts;
    }

    public void watchClient(String name, Supplier<Health> health, @Nullable MeterRegistry registry) {
        checks.add(() -> Thresholds.checkHealth(health.get()).forEach(result -> alerts.updateAlert(name, result)));
        if (registry != null) {
            checks.add(() -> checkBinlogReaders(registry));
        }
    }

    public void watchCache(String name, Supplier<CacheStats> statsSupplier) {
        TimeSeries<ReadCounts> history = new TimeSeries<>(Thresholds.HIT_RATE_WINDOW);
        history.add(alerts.clock.now(), new ReadCounts(0, 0));
        checks.add(() -> {
            long now = alerts.clock.now();
            CacheStats stats = statsSupplier.get();
            history.add(now, new ReadCounts(stats.reads(), stats.misses()));
            ReadCounts start = history.getSample(now - Thresholds.HIT_RATE_WINDOW.toNanos());
            alerts.updateAlert(
                    name, Thresholds.checkHitRate(stats.reads() - start.reads, stats.misses() - start.misses));
        });
    }

    public void watchQueue(String name, LongSupplier deadLetterCount) {
        checks.add(() -> {
            alerts.updateAlert(name, Thresholds.checkDeadLetters(deadLetterCount.getAsLong()));
        });
    }

    /** Core does not depend on the binlog module, so it observes the readers through their meters. */
    private void checkBinlogReaders(MeterRegistry registry) {
        Map<String, Double> lags = getValuesByReader(registry, "tiercel.binlog.lag");
        previousLags.keySet().stream()
                .filter(reader -> !lags.containsKey(reader))
                .forEach(reader -> alerts.resolveAlerts(reader, "the binlog reader was closed"));
        lags.forEach((reader, lag) -> alerts.updateAlert(reader, Thresholds.checkBinlogLag(lag)));
        previousLags = lags;

        Map<String, Double> clearCounts = getValuesByReader(registry, "tiercel.binlog.clears");
        String message = "the binlog reader could not tell which rows changed, and cleared caches; see its log";
        clearCounts.forEach((reader, count) -> {
            if (count > previousClearCounts.getOrDefault(reader, 0.0)) {
                alerts.dispatchAlert(new Alert(Alert.Kind.BINLOG_CLEARED, reader, true, message));
            }
        });
        previousClearCounts = clearCounts;
    }

    private static Map<String, Double> getValuesByReader(MeterRegistry registry, String meterName) {
        Map<String, Double> values = new HashMap<>();
        for (var meter : registry.find(meterName).meters()) {
            String reader = meter.getId().getTags().stream()
                    .map(tag -> " " + tag.getKey() + "=" + tag.getValue())
                    .collect(joining("", "binlog", ""));
            if (meter instanceof TimeGauge timeGauge) {
                // measure() would use the registry's base time unit, which is milliseconds in some registries.
                values.put(reader, timeGauge.value(TimeUnit.SECONDS));
            } else {
                meter.measure().forEach(measurement -> values.put(reader, measurement.getValue()));
            }
        }
        return values;
    }

    @Override
    public void run() {
        checks.forEach(Runnable::run);
    }
}
