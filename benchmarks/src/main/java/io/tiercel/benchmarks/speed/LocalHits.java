package io.tiercel.benchmarks.speed;

import static io.tiercel.benchmarks.contenders.Contender.LIBRARIES;
import static io.tiercel.benchmarks.contenders.Contender.RECIPE;
import static io.tiercel.benchmarks.contenders.Contender.REDISSON;
import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import io.tiercel.benchmarks.report.Table;
import java.util.List;

/** The L1 rows of the speed table. */
public final class LocalHits implements Section {
    private static final Subject COPYING = new Subject(LocalHitBenchmark.COPYING, "Tiercel, copying");
    private static final Subject CAFFEINE = new Subject(LocalHitBenchmark.CAFFEINE, "Bare Caffeine");

    private record Subject(String parameter, String label) {
        Subject(Contender contender) {
            this(contender.name(), contender.toString());
        }

        @Override
        public String toString() {
            return label;
        }
    }

    @Override
    public String name() {
        return "l1";
    }

    @Override
    public String title() {
        return "L1 hits";
    }

    @Override
    public int seconds() {
        return 135;
    }

    @Override
    public void run(Run run) throws Exception {
        // A hit does not touch the Redis client, or what Redisson's tuning changes.
        List<Subject> subjects = List.of(
                new Subject(TIERCEL),
                COPYING,
                new Subject(Contender.JETCACHE_JEDIS),
                new Subject(REDISSON),
                new Subject(RECIPE),
                CAFFEINE);
        Table table = run.table("Thousands of calls a second");
        measure(run, subjects, table, "L1 82% full", 5000);
        measure(run, subjects, table, "L1 41% full", 10_000);
    }

    private static void measure(Run run, List<Subject> subjects, Table table, String fill, int capacity)
            throws Exception {
        Figures figures = run.rounds(
                fill,
                3,
                subjects,
                subject -> Jmh.localHits(subject.parameter, capacity, run.millis(1200, 100), run.millis(600, 100)));
        Scores speed = figures.get(0);
        Scores bytes = figures.get(1).map(each -> Math.round(each * 10) / 10.0);
        table.chartedRow("Hit, " + fill + ", 1 thread", speed).row("Bytes allocated by each", bytes);
        double shared = speed.of(TIERCEL);
        double library = speed.highest(LIBRARIES);
        run.goal(Goal.atLeast(fill + ": shared hit, to the best library", shared / library, 15, "x"));
        run.goal(Goal.atLeast(fill + ": shared hit, to the recipe", shared / speed.of(RECIPE), 3, "x"));
        run.goal(Goal.atLeast(fill + ": shared hit, to a bare Caffeine", shared / speed.of(CAFFEINE), 0.7, "x"));
        run.goal(Goal.atMost(fill + ": shared hit, allocation", bytes.of(TIERCEL), 0, " B"));
        run.goal(
                Goal.atLeast(fill + ": copied hit, to the best library's shared", speed.of(COPYING) / library, 1, "x"));
    }
}
