package io.tiercel.benchmarks.faults;

import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAccumulator;

/** Many callers on several nodes ask for one cold key at once. */
public final class Stampede implements Section {
    private static final int NODES = 4;
    private static final int THREADS = 50;
    private static final Duration LOAD = Duration.ofMillis(200);

    @Override
    public String name() {
        return "stampede";
    }

    @Override
    public String title() {
        return "Stampede";
    }

    @Override
    public int seconds() {
        return 13;
    }

    @Override
    public void run(Run run) throws Exception {
        // The time is mostly the loader's, so the contenders need not take turns, nor all their nodes be up at once.
        Figures figures = run.rounds("stampede", 1, Contender.ALL, contender -> measure(run, contender));
        run.table("4 nodes x 50 threads, one cold key, a 200 ms load")
                .row("Loads", figures.get(0))
                .row("Slowest caller, ms", figures.get(1));
        run.goal(Goal.atMost("Stampede: loads", figures.get(0).of(TIERCEL), 1, ""));
        run.goal(Goal.atMost("Stampede: slowest caller", figures.get(1).of(TIERCEL), 220, " ms"));
    }

    private static double[] measure(Run run, Contender contender) throws Exception {
        try (Site site = new Site(contender)) {
            Rows rows = new Rows().afterRead(() -> Crowd.pause(LOAD));
            List<Store> nodes = site.stores(NODES, Setup.of("stampede", rows));
            int warmUps = run.pick(3, 0);
            double[] loads = new double[run.pick(5, 1)];
            double[] slowest = new double[loads.length];
            for (int round = -warmUps; round < loads.length; round++) {
                long id = (long) round + warmUps;
                LongAccumulator longest = new LongAccumulator(Math::max, 0);
                Crowd.run(NODES * THREADS, thread -> {
                    long start = System.nanoTime();
                    nodes.get(thread % NODES).read(id);
                    longest.accumulate(System.nanoTime() - start);
                });
                loads[Math.max(0, round)] = (double) rows.takeQueries();
                slowest[Math.max(0, round)] = longest.get() / 1e6;
            }
            return new double[] {Figures.percentile(100, loads), Figures.percentile(50, slowest)};
        }
    }
}
