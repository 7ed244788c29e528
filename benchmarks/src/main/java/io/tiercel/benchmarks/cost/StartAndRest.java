package io.tiercel.benchmarks.cost;

import static io.tiercel.benchmarks.contenders.Contender.READERS;
import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import java.time.Duration;

/** How long a node takes to start in a fresh JVM, and what it keeps and does while nobody calls it. */
public final class StartAndRest implements Section {
    @Override
    public String name() {
        return "start";
    }

    @Override
    public String title() {
        return "Starting, and at rest";
    }

    @Override
    public int seconds() {
        return 30;
    }

    @Override
    public void run(Run run) throws Exception {
        Scores start = run.rounds("fresh JVM", 5, READERS, contender -> {
                    try (Site site = new Site(contender);
                            FreshNode node = new FreshNode(contender, site)) {
                        return new double[] {node.millisToFirstRead()};
                    }
                })
                .get(0);
        Figures rest = run.together("at rest", Contender.ALL, contender -> rest(contender, run.millis(5000, 200)));
        run.table("One node with one cache")
                .row("From building the client to the first read, ms", start)
                .row("Threads at rest", rest.get(0))
                .row("Connections at rest", rest.get(1))
                .row("Redis commands a second at rest", rest.get(2));
        run.goal(Goal.under("From build() to the first read, in a fresh JVM", start.of(TIERCEL), 300, " ms"));
    }

    private static double[] rest(Contender contender, Duration time) {
        try (Site site = new Site(contender)) {
            long connections = site.info("connected_clients");
            try (FreshNode node = new FreshNode(contender, site)) {
                Crowd.pause(time.dividedBy(2));
                long before = site.commands();
                Crowd.pause(time);
                long commands = site.commands() - before - 1; // One is the count itself.
                connections = site.info("connected_clients") - connections;

                return new double[] {node.threads(), (double) connections, commands * 1e9 / time.toNanos()};
            }
        }
    }
}
