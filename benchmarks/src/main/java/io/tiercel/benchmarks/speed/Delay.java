package io.tiercel.benchmarks.speed;

import static io.tiercel.benchmarks.contenders.Contender.PEERS;
import static io.tiercel.benchmarks.contenders.Contender.READERS;
import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Load;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import io.tiercel.benchmarks.report.Table;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** The same paths with Redis a millisecond away, where round trips count for more than CPU time. */
public final class Delay implements Section {
    private static final List<Row> ROWS = List.of(
            new Row("L2 hit, 1 thread", 1, Calls::hit),
            new Row("L2 hit, 8 threads", 8, Calls::hit),
            new Row("L2 hit, 64 threads", 64, Calls::hit),
            new Row("100 keys from L2, 1 thread", 1, Calls::bulk),
            new Row("Miss, 1 thread", 1, Calls::miss),
            new Row("Miss, 64 threads", 64, Calls::miss),
            new Row("Invalidation, 64 threads, before second deletes", 64, Calls::invalidation));

    private record Row(String label, int threads, Function<Calls, Runnable> path) {}

    @Override
    public String name() {
        return "delay";
    }

    @Override
    public String title() {
        return "With 1 ms of network delay";
    }

    @Override
    public int seconds() {
        return 35;
    }

    @Override
    public void run(Run run) throws Exception {
        Figures figures = run.rounds("1 ms away", 3, READERS, contender -> measure(run, contender));
        Table speed = run.table("Thousands of calls a second");
        Table latency = run.table("Median latency, ms");
        for (int i = 0; i < ROWS.size(); i++) {
            Row row = ROWS.get(i);
            Scores millis = figures.get(2 * i + 1);
            speed.row(row.label, figures.get(2 * i));
            latency.row(row.label, millis);
            if (row.label.startsWith("L2 hit")) {
                run.goal(Goal.atMost(
                        "1 ms away: " + row.label + ", latency to the best peer's",
                        millis.of(TIERCEL) / millis.lowest(PEERS),
                        1.1,
                        "x"));
            }
        }
        speed.rowIfAny("In all, " + Calls.FALSE_HITS, figures.get(2 * ROWS.size()));
    }

    /** The proxy has three threads for each connection, so only one contender is connected at a time. */
    private static double[] measure(Run run, Contender contender) throws Exception {
        try (Site site = new Site(contender)) {
            FaultProxy network = site.proxy();
            network.delay(Duration.ofMillis(1));
            Calls calls = Calls.on(site.node(network));
            double[] figures = new double[2 * ROWS.size() + 1];
            for (int i = 0; i < ROWS.size(); i++) {
                Row row = ROWS.get(i);
                Load.forTime(row.threads, run.millis(row.threads == 1 ? 20 : 120, 1), row.path.apply(calls));
                Load load = Load.forTime(row.threads, run.millis(200, 10), row.path.apply(calls));
                figures[2 * i] = load.perSecond() / 1000;
                figures[2 * i + 1] = load.millisAt(50);
            }
            figures[2 * ROWS.size()] = calls.takeFalseHits();
            return figures;
        }
    }
}
