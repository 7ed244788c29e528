package io.tiercel.benchmarks.cost;

import static io.tiercel.benchmarks.contenders.Contender.READERS;
import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Node;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Load;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Ten times the keys, the caches or the nodes is ten times the work. It should not take more than that. */
public final class Growth implements Section {
    /** Ten, and a fifth more for noise. */
    private static final double LINEAR = 12;

    private static final int THREADS = 8;

    /** Does an amount of work on the site, and returns the nanoseconds that it took. */
    private interface Work {
        long run(Site site, int amount, int keys) throws Exception;
    }

    private record Dimension(String name, Work work) {}

    @Override
    public String name() {
        return "growth";
    }

    @Override
    public String title() {
        return "Ten times the keys, caches and nodes";
    }

    @Override
    public int seconds() {
        return 50;
    }

    @Override
    public void run(Run run) throws Exception {
        Table table = run.table("Load, read and invalidate every key");
        int keys = run.pick(1000, 10);
        for (Dimension dimension : List.of(
                new Dimension("keys", Growth::keys),
                new Dimension("caches", Growth::caches),
                new Dimension("nodes", Growth::nodes))) {
            Figures figures = run.rounds(dimension.name, 3, READERS, contender -> {
                double small = millis(contender, dimension.work, 1, keys);
                double large = millis(contender, dimension.work, 10, keys);
                return new double[] {large, large / small};
            });
            table.row("Ten times the " + dimension.name + ": ms", figures.get(0))
                    .row("Ten times the " + dimension.name + ": times as long", figures.get(1));
            run.goal(Goal.atMost(
                    "Ten times the " + dimension.name + ": time", figures.get(1).of(TIERCEL), LINEAR, "x"));
        }
    }

    private static double millis(Contender contender, Work work, int amount, int keys) throws Exception {
        try (Site site = new Site(contender)) {
            return work.run(site, amount, keys) / 1e6;
        }
    }

    private static long keys(Site site, int amount, int keys) throws Exception {
        return cycle(site.stores(1, Setup.of("grown", new Rows()).localSize(amount * keys)), amount * keys);
    }

    private static long caches(Site site, int amount, int keys) throws Exception {
        Node node = site.node();
        return cycle(
                IntStream.range(0, 10 * amount)
                        .mapToObj(i -> node.open(Setup.of("grown" + i, new Rows())))
                        .toList(),
                keys / 10);
    }

    /** The keys are shared, and each node reads them all. One node invalidates each, and all must evict it. */
    private static long nodes(Site site, int amount, int keys) throws Exception {
        List<Store> nodes = site.stores(amount, Setup.of("grown", new Rows()));
        return cycle(nodes, keys, keys);
    }

    private static long cycle(List<Store> stores, int keys) throws Exception {
        return cycle(stores, keys, stores.size() * keys);
    }

    /** Reads each key of each store twice, and invalidates until every L1 is empty. */
    private static long cycle(List<Store> stores, int keys, int invalidations) throws Exception {
        // Another key opens the pools and loads the scripts, which would else weigh on the small case.
        Load.forCount(THREADS, 20 * THREADS, number -> {
            stores.get(0).read(keys + number);
            stores.get(0).invalidate(keys + number);
        });
        long start = System.nanoTime();
        for (int pass = 0; pass < 2; pass++) {
            Load.forCount(
                    THREADS,
                    (long) stores.size() * keys,
                    number -> stores.get((int) (number / keys)).read(number % keys));
        }
        Load.forCount(
                THREADS,
                invalidations,
                number -> stores.get((int) (number / keys)).invalidate(number % keys));
        if (!Crowd.await(
                Duration.ofSeconds(10),
                Duration.ofMillis(1),
                () -> stores.stream().allMatch(store -> store.localSize() == 0))) {
            throw new IllegalStateException("an L1 kept entries that were invalidated");
        }
        return System.nanoTime() - start;
    }
}
