package io.tiercel.benchmarks.faults;

import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;
import static java.util.Objects.requireNonNull;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Resources;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;

/** Redis accepts connections and answers nothing, while every read is a miss. */
public final class FrozenRedis implements Section {
    private static final int THREADS = 16;
    private static final Duration LOAD = Duration.ofMillis(5);

    @Override
    public String name() {
        return "frozen";
    }

    @Override
    public String title() {
        return "Frozen Redis";
    }

    @Override
    public int seconds() {
        return 21;
    }

    @Override
    public void run(Run run) throws Exception {
        try (Resources resources = new Resources()) {
            Function<Contender, Site> sites = Site.each(resources);
            Map<Contender, Store> stores = new EnumMap<>(Contender.class);
            Rows rows = new Rows().afterRead(() -> Crowd.pause(LOAD));
            Contender.ALL.forEach(contender ->
                    stores.put(contender, sites.apply(contender).node().open(Setup.of("frozen", rows))));
            AtomicLong unusedId = new AtomicLong();
            Run.Trial<Contender> whileHealthy =
                    contender -> misses(requireNonNull(stores.get(contender)), unusedId, run.millis(400, 50));
            run.warmUp("healthy", 1, Contender.ALL, whileHealthy);
            Scores healthy =
                    run.rounds("healthy", 3, Contender.ALL, whileHealthy).get(0);

            Duration freeze = run.millis(10_000, 600);
            Figures frozen = run.together("frozen", Contender.ALL, contender -> {
                RedisServer redis = sites.apply(contender).redis();
                redis.freeze();
                CompletableFuture<Void> thawed = Crowd.after(freeze.plusMillis(100), redis::thaw);
                double[] figures = misses(requireNonNull(stores.get(contender)), unusedId, freeze);
                thawed.join();
                return new double[] {figures[0], Math.rint(1000 * figures[0] / healthy.of(contender)) / 10, figures[1]};
            });
            run.table("16 threads of misses, a 5 ms loader")
                    .row("Reads a second, healthy", healthy)
                    .row("Reads a second, frozen for 10 s", frozen.get(0))
                    .row("Frozen, as a share of healthy, %", frozen.get(1))
                    .row("Errors while frozen", frozen.get(2));
            run.goal(Goal.atLeast(
                    "Frozen Redis: reads done, of the healthy count",
                    frozen.get(1).of(TIERCEL),
                    90,
                    "%"));
            run.goal(Goal.atMost("Frozen Redis: errors", frozen.get(2).of(TIERCEL), 0, ""));
        }
    }

    /** Returns the reads a second that succeeded within the time, and the count of those that threw. */
    private static double[] misses(Store store, AtomicLong unusedId, Duration time) throws Exception {
        LongAdder done = new LongAdder();
        LongAdder errors = new LongAdder();
        Crowd.run(THREADS, thread -> {
            for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() - end < 0; ) {
                boolean read = Outages.attempt(() -> store.read(unusedId.getAndIncrement()).version == 0);
                if (System.nanoTime() - end < 0) {
                    (read ? done : errors).increment();
                }
            }
        });
        return new double[] {done.sum() * 1e9 / time.toNanos(), (double) errors.sum()};
    }
}
