package io.tiercel.ops;

import static java.util.stream.Collectors.joining;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Reads meter values from a registry. */
final class MeterValues {
    private static final Set<String> COMMON_TAGS = Set.of("client", "cache", "version", "server");

    private MeterValues() {}

    /** The value of a gauge or a counter, or the count of a timer or a summary. */
    static double getMeterValue(MeterRegistry registry, String name, String... tags) {
        return getFirstMeasurement(registry.get(name).tags(tags).meter());
    }

    /** Returns every non-zero counter by name and meter-specific tag values, so that an unexpected count fails a test. */
    static Map<String, Integer> getNonZeroCounters(MeterRegistry registry) {
        Map<String, Integer> counts = new TreeMap<>();
        for (Meter meter : registry.getMeters()) {
            if (meter.getId().getType() == Meter.Type.COUNTER && getFirstMeasurement(meter) != 0) {
                String name = meter.getId().getTags().stream()
                        .filter(tag -> !COMMON_TAGS.contains(tag.getKey()))
                        .map(tag -> " " + tag.getValue())
                        .collect(joining("", meter.getId().getName(), ""));
                counts.merge(name, (int) getFirstMeasurement(meter), Integer::sum);
            }
        }
        return counts;
    }

    private static double getFirstMeasurement(Meter meter) {
        return meter.measure().iterator().next().getValue();
    }
}
