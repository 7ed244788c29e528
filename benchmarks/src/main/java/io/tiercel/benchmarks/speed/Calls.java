package io.tiercel.benchmarks.speed;

import io.tiercel.benchmarks.contenders.Node;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.Rows;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** One contender's call for each path that goes to Redis. Each checks what it gets. */
record Calls(Runnable hit, Runnable miss, Runnable bulk, Runnable invalidation, Rows hitRows) {
    static final int KEYS = 4096;
    static final String FALSE_HITS = "loader calls in place of L2 hits";

    private static final int BULK = 100;

    private static final Keys CACHED = Keys.uniform(KEYS);
    private static final List<Set<Long>> BATCHES =
            Stream.generate(() -> CACHED.next(BULK)).limit(256).toList();
    private static final AtomicLong UNUSED_ID = new AtomicLong(KEYS);

    /** L2 is read with no L1, which is every contender's fastest. Misses and invalidations have both tiers. */
    static Calls on(Node node) {
        Rows rows = new Rows();
        Store remote = node.open(Setup.of("l2", rows).localSize(0)).filled(KEYS, KEYS);
        Store both = node.open(Setup.of("both", new Rows()));
        rows.takeQueries();
        return new Calls(
                () -> remote.read(CACHED.next()),
                () -> both.read(UNUSED_ID.getAndIncrement()),
                () -> remote.readAll(BATCHES.get(ThreadLocalRandom.current().nextInt(BATCHES.size()))),
                () -> both.invalidate(UNUSED_ID.getAndIncrement()),
                rows);
    }

    /** The reads that were timed as L2 hits and ran the loader, as one does that Redis is too slow for. */
    double takeFalseHits() {
        return (double) hitRows.takeQueries();
    }
}
