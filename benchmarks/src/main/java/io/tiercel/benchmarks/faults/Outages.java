package io.tiercel.benchmarks.faults;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** Updates while one of two nodes cannot reach Redis. A peer's call may block or throw, and neither counts as stale. */
final class Outages {
    private static final int KEYS = 10;
    private static final Duration POLL = Duration.ofMillis(20);

    private Outages() {}

    /** Returns for how many seconds the node that is cut off gave the old value: infinite if it never stopped. */
    static double[] cutOff(Contender contender, boolean lossy, Duration cut, Duration watch) throws Exception {
        try (Site site = new Site(contender)) {
            Rows rows = new Rows();
            FaultProxy network = site.proxy();
            List<Store> nodes = primed(site, network, rows);
            if (lossy) {
                network.blackHole();
            } else {
                network.pause();
            }
            nodes.get(1).update(0L, () -> rows.update(0L));
            long start = System.nanoTime();
            CompletableFuture<Void> healed = Crowd.after(cut, network::heal);
            AtomicLong lastStaleAt = new AtomicLong(start);
            boolean recovered = Crowd.await(
                    watch,
                    POLL,
                    () -> attempt(() -> {
                        boolean stale = Staleness.isStale(nodes.get(0), rows, 0L);
                        if (stale) {
                            lastStaleAt.set(System.nanoTime());
                        }
                        return !stale;
                    }));
            healed.join();
            return new double[] {recovered ? (lastStaleAt.get() - start) / 1e9 : Double.POSITIVE_INFINITY};
        }
    }

    /** Redis refuses the updating node, and keeps its data. Returns the keys still stale some time after it is back. */
    static double[] updatesWhileDown(Contender contender, Duration outage, Duration grace) throws Exception {
        try (Site site = new Site(contender)) {
            Rows rows = new Rows();
            FaultProxy network = site.proxy();
            List<Store> nodes = primed(site, network, rows);
            network.refuse();
            CompletableFuture<Void> healed = Crowd.after(outage, network::heal);
            Crowd.run(
                    KEYS,
                    key -> attempt(() -> {
                        nodes.get(0).update((long) key, () -> rows.update((long) key));
                        return true;
                    }));
            healed.join();
            Crowd.pause(grace);
            return new double[] {Staleness.staleKeys(nodes, rows, Keys.range(0, KEYS))};
        }
    }

    /** A node behind the proxy and one that is not, each with the keys in L1. */
    private static List<Store> primed(Site site, FaultProxy network, Rows rows) {
        Setup setup = Setup.of("outage", rows);
        List<Store> nodes = List.of(site.node(network).open(setup), site.node().open(setup));
        // Twice, as JetCache's first fill makes the other node evict.
        for (int pass = 0; pass < 2; pass++) {
            Crowd.pause(Duration.ofMillis(200));
            nodes.forEach(node -> Keys.range(0, KEYS).forEach(node::read));
        }
        return nodes;
    }

    /** False if the call throws. */
    static boolean attempt(BooleanSupplier call) {
        try {
            return call.getAsBoolean();
        } catch (RuntimeException unreachable) {
            return false;
        }
    }
}
