package io.tiercel.internal.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Registers a client's meters, if it has a registry, and removes them when it closes. */
public final class Meters {
    /** A gauge for each open client. Registering it reserves the client's name. */
    private static final String CLIENTS_GAUGE = "tiercel.clients";

    private final @Nullable MeterRegistry registry;
    private final Tags tags;
    /** How to remove each meter and child. Views created by {@link #withTags} share it. */
    private final Map<Object, Runnable> closeActions;

    private Meters(@Nullable MeterRegistry registry, Tags tags, Map<Object, Runnable> closeActions) {
        this.registry = registry;
        this.tags = tags;
        this.closeActions = closeActions;
    }

    /**
     * Clients that share a registry and a name get a numeric suffix in their {@code client} tag. Otherwise Micrometer
     * would ignore the second client's meters.
     */
    public static synchronized Meters of(@Nullable MeterRegistry registry, String clientName) {
        String name = clientName;
        int suffix = 2;
        while (registry != null
                && registry.find(CLIENTS_GAUGE).tag("client", name).meter() != null) {
            name = clientName + "-" + suffix++;
        }
        Meters meters = new Meters(registry, Tags.of("client", name), new ConcurrentHashMap<>());
        meters.registerGauge(CLIENTS_GAUGE, () -> 1);
        return meters;
    }

    /** Creates a group of meters that can be removed before the client closes. */
    public Meters createChild() {
        Meters child = new Meters(registry, tags, new ConcurrentHashMap<>());
        closeActions.put(child, child::close);
        return child;
    }

    public void removeChild(Meters child) {
        closeActions.remove(child);
        child.close();
    }

    public Meters withTags(String... keysAndValues) {
        return new Meters(registry, tags.and(keysAndValues), closeActions);
    }

    public void registerCounter(String name, LongSupplier count) {
        // Micrometer references the state object weakly and the function strongly, so the function captures count.
        register(FunctionCounter.builder(name, closeActions, _ -> (double) count.getAsLong())
                .tags(tags)::register);
    }

    public void registerGauge(String name, Supplier<Number> value) {
        register(Gauge.builder(name, value).tags(tags)::register);
    }

    public void registerTimeGauge(String name, LongSupplier nanos) {
        register(TimeGauge.builder(name, nanos::getAsLong, NANOSECONDS).tags(tags)::register);
    }

    /** Returns a recorder of durations in nanoseconds. */
    public LongConsumer registerTimer(String name) {
        Timer timer = register(Timer.builder(name).tags(tags)::register);
        return timer == null ? _ -> {} : nanos -> timer.record(nanos, NANOSECONDS);
    }

    /** Returns a recorder of sizes in bytes. */
    public LongConsumer registerSizeSummary(String name) {
        DistributionSummary summary =
                register(DistributionSummary.builder(name).baseUnit("bytes").tags(tags)::register);
        return summary == null ? _ -> {} : bytes -> summary.record((double) bytes);
    }

    /** Returns null if there is no registry. */
    private <M extends Meter> @Nullable M register(Function<MeterRegistry, M> registration) {
        if (registry == null) {
            return null;
        }
        M meter = registration.apply(registry);
        closeActions.put(meter, () -> registry.remove(meter));
        return meter;
    }

    public void close() {
        closeActions.values().forEach(Runnable::run);
    }
}
