package io.tiercel.benchmarks.binlog;

import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Resources;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.DoubleStream;

/** The time from a commit until another node has evicted, and the most changed rows a second that get there. */
public final class BinlogFollowing implements Section {
    private static final String TIERCEL = "Tiercel";
    private static final List<String> ALONE = List.of(TIERCEL);
    private static final int ROWS_PER_SECOND = 50_000;

    @Override
    public String name() {
        return "binlog";
    }

    @Override
    public String title() {
        return "From a commit to eviction, through the binlog";
    }

    @Override
    public int seconds() {
        return 55;
    }

    @Override
    public void run(Run run) throws Exception {
        try (Resources resources = new Resources()) {
            Pipeline pipeline = new Pipeline(resources);
            Duration time = run.millis(4000, 200);
            Run.Trial<String> flatOut = _ -> flatOut(pipeline, time);
            Run.Trial<String> alone = _ -> alone(pipeline, run.pick(1000, 20));
            run.warmUp("rows", 1, ALONE, flatOut);
            run.warmUp("single commits", 1, ALONE, alone);
            Figures single = run.rounds("single commits", 3, ALONE, alone);
            Figures loaded = run.rounds("under load", 3, ALONE, _ -> underLoad(pipeline, time));
            Figures most = run.rounds("rows", 3, ALONE, flatOut);
            run.table("Until another node has evicted")
                    .row("One row at a time: median, ms", single.get(0))
                    .row("One row at a time: p99, ms", single.get(1))
                    .row("Beside 50,000 rows a second: median, ms", loaded.get(0))
                    .row("Beside 50,000 rows a second: p99, ms", loaded.get(1))
                    .row("Beside 50,000 rows a second: rows a second achieved", loaded.get(2))
                    .row("Writer at full speed: rows a second", most.get(0));
            run.goal(Goal.under(
                    "Commit to another node's eviction, p99", single.get(1).of(TIERCEL), 20, " ms"));
            run.goal(Goal.atLeast("Changed rows a second", most.get(0).of(TIERCEL), ROWS_PER_SECOND, ""));
        }
    }

    private static double[] alone(Pipeline pipeline, int count) throws SQLException {
        double[] millis = new double[count];
        for (int i = 0; i < count; i++) {
            millis[i] = pipeline.probe();
        }
        return new double[] {Figures.percentile(50, millis), Figures.percentile(99, millis)};
    }

    /** The binlog is in order, so the rows have all been dealt with once a probe behind them has. */
    private static double[] flatOut(Pipeline pipeline, Duration time) throws SQLException {
        long start = System.nanoTime();
        long commits = 0;
        for (; System.nanoTime() - start < time.toNanos(); commits++) {
            pipeline.commit();
        }
        pipeline.probe();
        double rate = commits * Pipeline.ROWS_PER_COMMIT * 1e9 / (System.nanoTime() - start);
        pipeline.settle();
        return new double[] {rate};
    }

    private static double[] underLoad(Pipeline pipeline, Duration time) throws Exception {
        long gap = 1_000_000_000L * Pipeline.ROWS_PER_COMMIT / ROWS_PER_SECOND;
        long commits = time.toNanos() / gap;
        AtomicBoolean writing = new AtomicBoolean(true);
        DoubleStream.Builder probes = DoubleStream.builder();
        long took = Crowd.run(2, thread -> {
            if (thread == 0) {
                try {
                    long start = System.nanoTime();
                    for (long i = 0; i < commits; i++) {
                        Crowd.pause(Duration.ofNanos(start + i * gap - System.nanoTime()));
                        pipeline.commit();
                    }
                } finally {
                    writing.set(false);
                }
            } else {
                while (writing.get()) {
                    probes.add(pipeline.probe());
                    Crowd.pause(Duration.ofMillis(5));
                }
                probes.add(pipeline.probe());
            }
        });
        pipeline.settle();
        double[] millis = probes.build().toArray();
        return new double[] {
            Figures.percentile(50, millis),
            Figures.percentile(99, millis),
            commits * Pipeline.ROWS_PER_COMMIT * 1e9 / took
        };
    }
}
