package io.tiercel.benchmarks.speed;

import static io.tiercel.benchmarks.contenders.Contender.READERS;
import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/** One bulk read of keys that no tier has. Round trips are counted by the time that a long delay adds. */
public final class ColdKeys implements Section {
    private static final Duration DELAY = Duration.ofMillis(40);

    @Override
    public String name() {
        return "cold";
    }

    @Override
    public String title() {
        return "1,000 cold keys";
    }

    @Override
    public int seconds() {
        return 12;
    }

    @Override
    public void run(Run run) throws Exception {
        Figures figures = run.rounds("cold keys", 1, READERS, contender -> measure(run, contender));
        run.table("One getAll")
                .row("1,000 cold keys: loader calls", figures.get(0))
                .row("1,000 cold keys: ms", figures.get(1))
                .row("1,000 cold keys: round trips in sequence", figures.get(2))
                .row("10 cold keys: round trips in sequence", figures.get(3));
        run.goal(Goal.atMost("1,000 cold keys: loader calls", figures.get(0).of(TIERCEL), 1, ""));
        run.goal(Goal.atMost(
                "1,000 cold keys: round trips, against those for 10",
                figures.get(2).of(TIERCEL),
                figures.get(3).of(TIERCEL),
                ""));
    }

    private static double[] measure(Run run, Contender contender) throws Exception {
        try (Site site = new Site(contender)) {
            Rows rows = new Rows();
            FaultProxy network = site.proxy();
            Store store = site.node(network).open(Setup.of("cold", rows));
            AtomicLong unusedId = new AtomicLong();
            int many = run.pick(1000, 20);
            int tries = run.pick(5, 1);
            millis(store, unusedId, many, 1);
            double loads = (double) rows.takeQueries();
            millis(store, unusedId, many, tries);
            double near = millis(store, unusedId, many, tries);
            network.delay(DELAY);
            double trips = (millis(store, unusedId, many, tries) - near) / DELAY.toMillis();
            double tripsForTen = millis(store, unusedId, 10, tries) / DELAY.toMillis();
            network.heal();
            return new double[] {loads, near, Math.rint(trips), Math.rint(tripsForTen)};
        }
    }

    /** The median of some tries. One that takes seconds is not repeated. */
    private static double millis(Store store, AtomicLong unusedId, int keys, int tries) {
        double[] millis = new double[tries];
        for (int i = 0; i < tries; i++) {
            Set<Long> ids = Keys.range(unusedId.getAndAdd(keys), keys);
            long start = System.nanoTime();
            store.readAll(ids);
            millis[i] = (System.nanoTime() - start) / 1e6;
            if (millis[i] > 2000) {
                return millis[i];
            }
        }
        return Figures.percentile(50, millis);
    }
}
