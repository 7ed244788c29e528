package io.tiercel.benchmarks.faults;

import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import io.tiercel.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** Races and faults after which a cache may hold an old value. */
public final class Staleness implements Section {
    @Override
    public String name() {
        return "staleness";
    }

    @Override
    public String title() {
        return "Stale values";
    }

    @Override
    public int seconds() {
        return 70;
    }

    @Override
    public void run(Run run) throws Exception {
        Table table = run.table("Fault");

        Figures stall = run.together(
                "a stalled load",
                Contender.ALL,
                contender -> Races.stalledLoads(contender, run.millis(1000, 200), run.millis(1000, 100)));
        table.row("A load stalls 1 s across an update: keys left stale, of 20", stall.get(0))
                .row("The slowest of those updates, ms", stall.get(1));
        run.goal(Goal.atMost("Stalled load: keys left stale", stall.get(0).of(TIERCEL), 0, ""));
        run.goal(Goal.under(
                "Stalled load: the update does not wait for it", stall.get(1).of(TIERCEL), 500, " ms"));

        Duration cut = run.millis(10_000, 300);
        Duration watch = run.millis(20_000, 2500);
        for (boolean lossy : List.of(false, true)) {
            String how = lossy ? "bytes lost" : "bytes held";
            Scores stale = run.together(
                            "a node is cut off, " + how,
                            Contender.ALL,
                            contender -> Outages.cutOff(contender, lossy, cut, watch))
                    .get(0);
            table.row(
                    "A node is cut off for 10 s, " + how + ": serves the old value for, s",
                    stale,
                    seconds -> Double.isInfinite(seconds)
                            ? "over " + Scores.format(watch.toMillis() / 1e3)
                            : Scores.format(seconds));
            run.goal(Goal.under("Cut off, " + how + ": the old value is served for", stale.of(TIERCEL), 2, " s"));
        }

        Scores outage = run.together(
                        "updates in an outage",
                        Contender.ALL,
                        contender ->
                                Outages.updatesWhileDown(contender, run.millis(15_000, 200), run.millis(6000, 500)))
                .get(0);
        table.row("Updates during a 15 s outage: keys left stale, of 10", outage);
        run.goal(Goal.atMost("Updates in an outage: keys left stale", outage.of(TIERCEL), 0, ""));

        Scores churn = run.rounds(
                        "churn",
                        1,
                        Contender.ALL,
                        contender -> Races.churn(contender, run.millis(1500, 100), run.millis(800, 100)))
                .get(0);
        table.row("Random churn: (node, key) pairs left stale, of 240", churn);
        run.goal(Goal.atMost("Random churn: pairs left stale", churn.of(TIERCEL), 0, ""));
    }

    /** Whether the node gives an old value for the key. */
    static boolean isStale(Store node, Rows rows, Long id) {
        return node.read(id).version != rows.current(id).version;
    }

    /** How many of the keys are old on any node. */
    static double staleKeys(List<Store> nodes, Rows rows, Set<Long> ids) {
        return (double) ids.stream()
                .filter(id -> nodes.stream().anyMatch(node -> isStale(node, rows, id)))
                .count();
    }
}
