package io.tiercel.examples.patterns;

import io.tiercel.CacheClient;
import io.tiercel.api.Ranking;
import io.tiercel.examples.Deployment;
import io.tiercel.examples.Example;
import io.tiercel.examples.Report;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Every node counts sales in one sorted set, and serves its leaders from the cache. */
public final class RankingExample implements Example {
    private static final Map<String, Integer> UNITS_PER_ORDER = Map.of("mug", 4, "teapot", 3, "kettle", 2, "tray", 1);

    @Override
    public String name() {
        return "ranking";
    }

    @Override
    public String summary() {
        return "Best sellers: counted on every node, with the top places cached";
    }

    private static Ranking bestSellers(CacheClient client) {
        return client.ranking("shop:best-sellers")
                .ttl(Duration.ofDays(7)) // daily(zone) or weekly(zone) would start a new ranking each period.
                .topCachedFor(Duration.ofSeconds(1))
                .build();
    }

    @Override
    public void run(Report report) throws Exception {
        try (Deployment deployment = new Deployment()) {
            List<Ranking> nodes = deployment.nodes(3, RankingExample::bestSellers);
            Ranking a = nodes.get(0);
            Ranking b = nodes.get(1);

            report.section("3 nodes take 20 orders each at the same moment");
            Deployment.atOnce(nodes, 20, ranking -> {
                UNITS_PER_ORDER.forEach(ranking::increment);
                return true;
            });
            List<Ranking.Place> top = a.top(3);
            top.forEach(place -> report.note("%d. %-7s %4.0f".formatted(place.rank(), place.member(), place.score())));
            report.check(
                    top.equals(List.of(
                            new Ranking.Place(1, "mug", 240),
                            new Ranking.Place(2, "teapot", 180),
                            new Ranking.Place(3, "kettle", 120))),
                    "no sale was lost");

            report.section("Node B sells 500 trays");
            b.increment("tray", 500);
            long rank = a.rank("tray").orElseThrow();
            report.check(rank == 1, "node A at once gives the tray rank " + rank);
            report.check(
                    Report.eventually(() -> a.top(3).get(0).member().equals("tray")),
                    "it leads the top 3 once the cached list has expired");
        }
    }
}
