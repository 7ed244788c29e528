package io.tiercel.benchmarks.speed;

import static io.tiercel.benchmarks.contenders.Contender.PEERS;
import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;
import static java.util.Objects.requireNonNull;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Node;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.ProductTable;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Load;
import io.tiercel.benchmarks.harness.Resources;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import io.tiercel.benchmarks.report.Table;
import io.tiercel.testkit.DatabaseServer;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/** A shop on a real database. Every contender gets the same requests in the same order, so its queries compare. */
public final class ProductPages implements Section {
    private static final int NODES = 3;
    private static final int THREADS = 48;
    private static final int UPDATE_EVERY = 50;
    private static final int WARM_UPS = 1;
    private static final int ROUNDS = 3;

    private record Shop(Contender contender, Site site, List<Store> nodes, AtomicLong served) {}

    @Override
    public String name() {
        return "pages";
    }

    @Override
    public String title() {
        return "Product pages";
    }

    @Override
    public int seconds() {
        return 95;
    }

    @Override
    public void run(Run run) throws Exception {
        int thousands = run.pick(1000, 2);
        int cold = run.pick(20_000, 200);
        int warm = run.pick(60_000, 200);
        int draws = (WARM_UPS + ROUNDS) * (cold + warm);
        try (Resources resources = new Resources()) {
            run.step("creating the rows");
            // A commit that waits for the disk would time the disk.
            DatabaseServer server = resources.add(DatabaseServer.start(
                    "--skip-log-bin", "--innodb-buffer-pool-size=512M", "--innodb-flush-log-at-trx-commit=2"));
            ProductTable table = resources.add(new ProductTable(server, thousands, THREADS));
            Keys keys = Keys.zipf(thousands * 1000, draws);
            Map<Contender, Shop> shops = new EnumMap<>(Contender.class);
            for (Contender contender : Contender.ALL) {
                Site site = resources.add(new Site(contender));
                shops.put(
                        contender,
                        new Shop(contender, site, site.stores(NODES, Setup.of("page", table)), new AtomicLong()));
            }
            Table results = run.table("Thousands of requests a second");
            report(run, results, "Redis empty at first", measure(run, shops, table, keys, cold));

            // To these requests, the rows that they ask for are as good as the whole table, and far quicker to load.
            run.step("filling Redis");
            List<Long> asked =
                    LongStream.range(0, draws).mapToObj(keys::at).distinct().toList();
            Crowd.run(shops.size(), i -> fill(requireNonNull(shops.get(Contender.ALL.get(i))), table, asked));
            report(run, results, "Redis warm", measure(run, shops, table, keys, warm));
        }
    }

    private static void fill(Shop shop, ProductTable table, List<Long> ids) {
        try (Node node = shop.contender.connect(shop.site.redis().port())) {
            Store store = node.open(Setup.of("page", table).localSize(0));
            for (int from = 0; from < ids.size(); from += 500) {
                store.fill(Set.copyOf(ids.subList(from, Math.min(ids.size(), from + 500))));
            }
        }
    }

    private static Figures measure(Run run, Map<Contender, Shop> shops, ProductTable table, Keys keys, int requests)
            throws Exception {
        // With few threads, the JIT gets a share of the CPU.
        run.warmUp(
                "pages",
                WARM_UPS,
                Contender.ALL,
                contender -> serve(requireNonNull(shops.get(contender)), table, keys, requests, 4));
        return run.rounds(
                "pages",
                ROUNDS,
                Contender.ALL,
                contender -> serve(requireNonNull(shops.get(contender)), table, keys, requests, THREADS));
    }

    private static double[] serve(Shop shop, ProductTable table, Keys keys, int requests, int threads)
            throws Exception {
        long first = shop.served.getAndAdd(requests);
        table.takeQueries();
        Load load = Load.forCount(threads, requests, number -> {
            Store node = shop.nodes.get((int) (number % NODES));
            Long id = keys.at(first + number);
            if (number % UPDATE_EVERY == 0) {
                node.update(id, () -> table.update(id));
            } else {
                node.read(id);
            }
        });
        shop.site.awaitQuiet();
        return new double[] {load.perSecond() / 1000, load.millisAt(99), table.takeQueries() * 1000.0 / requests};
    }

    private static void report(Run run, Table table, String state, Figures figures) {
        Scores speed = figures.get(0);
        Scores p99 = figures.get(1);
        Scores queries = figures.get(2);
        String label = "Pages, " + state;
        table.chartedRow(label, speed).row("p99, ms", p99).row("Database reads in 1,000 requests", queries);
        Contender best = Collections.max(PEERS, Comparator.comparingDouble(speed::of));
        run.goal(Goal.atLeast(
                label + ": throughput, to the fastest peer's", speed.of(TIERCEL) / speed.of(best), 2, "x"));
        run.goal(Goal.under(label + ": p99, against that peer's", p99.of(TIERCEL), p99.of(best), " ms"));
        run.goal(
                Goal.under(label + ": database reads, against that peer's", queries.of(TIERCEL), queries.of(best), ""));
    }
}
