package io.tiercel.benchmarks.faults;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Load;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.locks.LockSupport;

/** Loads that race with updates, on a healthy network. */
final class Races {
    private static final int STALLED_KEYS = 20;
    private static final int CHURN_NODES = 3;
    private static final int CHURN_KEYS = 80;

    private Races() {}

    /** Returns the keys left stale, and the slowest update in milliseconds. */
    static double[] stalledLoads(Contender contender, Duration stall, Duration settling) throws Exception {
        try (Site site = new Site(contender)) {
            Rows rows = new Rows();
            List<Store> nodes = site.stores(2, Setup.of("stalled", rows));
            nodes.forEach(node -> node.update((long) STALLED_KEYS, () -> {})); // So that no update waits for a class.
            CountDownLatch allRead = new CountDownLatch(STALLED_KEYS);
            rows.afterRead(() -> {
                allRead.countDown();
                Crowd.await(Duration.ofSeconds(10), Duration.ofMillis(5), () -> allRead.getCount() == 0);
                Crowd.pause(stall);
            });
            LongAccumulator slowest = new LongAccumulator(Math::max, 0);
            Crowd.run(2 * STALLED_KEYS, thread -> {
                long id = thread % STALLED_KEYS;
                if (thread < STALLED_KEYS) {
                    nodes.get(0).read(id);
                } else {
                    allRead.await();
                    long start = System.nanoTime();
                    nodes.get(1).update(id, () -> rows.update(id));
                    slowest.accumulate(System.nanoTime() - start);
                }
            });
            rows.afterRead(() -> {});
            Crowd.pause(settling);
            return new double[] {Staleness.staleKeys(nodes, rows, Keys.range(0, STALLED_KEYS)), slowest.get() / 1e6};
        }
    }

    /** One call in five is an update, and a load takes up to 3 ms. Returns the pairs of node and key left stale. */
    static double[] churn(Contender contender, Duration time, Duration settling) throws Exception {
        try (Site site = new Site(contender)) {
            Rows rows = new Rows()
                    .afterRead(() ->
                            LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(3_000_000)));
            List<Store> nodes = site.stores(CHURN_NODES, Setup.of("churn", rows));
            Keys keys = Keys.uniform(CHURN_KEYS);
            Load.forTime(48, time, () -> {
                Store node = nodes.get(ThreadLocalRandom.current().nextInt(CHURN_NODES));
                Long id = keys.next();
                if (ThreadLocalRandom.current().nextInt(5) == 0) {
                    node.update(id, () -> rows.update(id));
                } else {
                    node.read(id);
                }
            });
            Crowd.pause(settling);
            site.awaitQuiet();
            return new double[] {
                nodes.stream()
                        .mapToDouble(node -> Staleness.staleKeys(List.of(node), rows, Keys.range(0, CHURN_KEYS)))
                        .sum()
            };
        }
    }
}
