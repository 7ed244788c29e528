package io.tiercel.benchmarks.isolation;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** The latency of single L2 hits while another thread of the client reads 100,000 keys at a time. */
public final class HugeCalls implements Section {
    private static final int READER_COUNT = 4;
    private static final Duration READ_INTERVAL = Duration.ofMillis(1);
    private static final int CALL_COUNT = 3;

    @Override
    public String name() {
        return "huge";
    }

    @Override
    public String title() {
        return "Beside a getAll of 100,000 keys";
    }

    @Override
    public int seconds() {
        return 30;
    }

    @Override
    public void run(Run run) throws Exception {
        List<String> contenders = List.of("L2 hits", "misses");
        Run.Trial<String> trial = kind -> measureLatency(kind.equals("misses"), run.pick(100_000, 2000));
        run.warmUp("getAll", 1, contenders, trial);
        Figures figures = run.rounds("getAll", 3, contenders, trial);
        run.table("The getAll has")
                .row("Other callers' p50, ms", figures.get(0))
                .row("Other callers' p99, ms", figures.get(1))
                .row("p99 with the reads that a pause kept from starting, ms", figures.get(3))
                .row("One getAll, ms", figures.get(2));
        run.goal(Goal.under("Other callers' p99", figures.get(1).highest(contenders), 20, " ms"));
    }

    private static double[] measureLatency(boolean cold, int keyCount) throws Exception {
        try (RedisServer redis = RedisServer.start();
                CacheClient client = CacheClient.builder().redis(redis.uri()).build()) {
            Cache<Long, String> single = RowCaches.createWithoutL1(client, "single");
            Cache<Long, String> bulk = RowCaches.newBuilder(client, "bulk").build();
            single.getAll(RowCaches.createIds(0, READER_COUNT));
            bulk.getAll(RowCaches.createIds(0, keyCount));
            Histogram latencies = new ConcurrentHistogram(2);
            AtomicBoolean finished = new AtomicBoolean();
            long elapsedNanos = Crowd.run(READER_COUNT + 1, thread -> {
                if (thread == READER_COUNT) {
                    try {
                        for (long call = 1; call <= CALL_COUNT; call++) {
                            bulk.getAll(RowCaches.createIds(cold ? call * keyCount : 0, keyCount));
                        }
                    } finally {
                        finished.set(true);
                    }
                }
                while (!finished.get()) {
                    long startedAt = System.nanoTime();
                    single.get((long) thread);
                    latencies.recordValue(System.nanoTime() - startedAt);
                    Crowd.pause(READ_INTERVAL);
                }
            });
            return new double[] {
                latencies.getValueAtPercentile(50) / 1e6,
                latencies.getValueAtPercentile(99) / 1e6,
                elapsedNanos / 1e6 / CALL_COUNT,
                latencies
                                .copyCorrectedForCoordinatedOmission(READ_INTERVAL.toNanos())
                                .getValueAtPercentile(99)
                        / 1e6
            };
        }
    }
}
