package io.tiercel.benchmarks.faults;

import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;
import static java.util.Objects.requireNonNull;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Resources;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** The time from calling invalidate on one node until the entry has left another node's L1. */
public final class EvictionLatency implements Section {
    private static final Duration POLL = Duration.ofNanos(10_000);

    @Override
    public String name() {
        return "eviction";
    }

    @Override
    public String title() {
        return "From invalidation to eviction";
    }

    @Override
    public int seconds() {
        return 10;
    }

    @Override
    public void run(Run run) throws Exception {
        try (Resources resources = new Resources()) {
            Map<Contender, List<Store>> nodes = new EnumMap<>(Contender.class);
            Function<Contender, Site> sites = Site.each(resources);
            Contender.ALL.forEach(contender ->
                    nodes.put(contender, sites.apply(contender).stores(2, Setup.of("evicted", new Rows()))));
            AtomicLong unusedId = new AtomicLong();
            int count = run.pick(1000, 20);
            Run.Trial<Contender> trial = contender ->
                    measure(requireNonNull(nodes.get(contender)), Keys.range(unusedId.getAndAdd(count), count));
            run.warmUp("evictions", 1, Contender.ALL, trial);
            Figures figures = run.rounds("evictions", 3, Contender.ALL, trial);
            run.table("Until another node has evicted, ms")
                    .row("Median", figures.get(0))
                    .row("p99", figures.get(1));
            run.goal(Goal.under(
                    "Invalidation to another node's eviction, p99",
                    figures.get(1).of(TIERCEL),
                    5,
                    " ms"));
        }
    }

    private static double[] measure(List<Store> nodes, Set<Long> ids) {
        Store writer = nodes.get(0);
        Store reader = nodes.get(1);
        double[] millis = ids.stream()
                .mapToDouble(id -> {
                    reader.read(id);
                    if (reader.localSize() != 1) {
                        reader.read(id); // Redisson keeps a value in L1 only once it has read it from Redis.
                    }
                    if (reader.localSize() != 1) {
                        throw new IllegalStateException("L1 should hold one entry, and holds " + reader.localSize());
                    }
                    long start = System.nanoTime();
                    writer.invalidate(id);
                    if (!Crowd.await(Duration.ofSeconds(10), POLL, () -> reader.localSize() == 0)) {
                        throw new IllegalStateException("the other node never evicted key " + id);
                    }
                    return (System.nanoTime() - start) / 1e6;
                })
                .toArray();
        return new double[] {Figures.percentile(50, millis), Figures.percentile(99, millis)};
    }
}
