package io.tiercel.benchmarks.isolation;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;

/** L2 hits from virtual threads, beside the same from platform threads. */
public final class VirtualThreads implements Section {
    private static final int KEY_COUNT = 100_000;

    private record Callers(boolean virtual, int count) {
        @Override
        public String toString() {
            return Scores.format(count) + (virtual ? " virtual" : " platform");
        }
    }

    @Override
    public String name() {
        return "virtual";
    }

    @Override
    public String title() {
        return "L2 hits on virtual threads";
    }

    @Override
    public int seconds() {
        return 45;
    }

    @Override
    public void run(Run run) throws Exception {
        List<Callers> contenders = List.of(new Callers(false, 64), new Callers(true, 64), new Callers(true, 10_000));
        try (RedisServer redis = RedisServer.start();
                CacheClient client = CacheClient.builder().redis(redis.uri()).build()) {
            Cache<Long, String> cache = RowCaches.createWithoutL1(client, "rows");
            cache.getAll(RowCaches.createIds(0, KEY_COUNT));
            long loadCount = cache.stats().loads();
            Run.Trial<Callers> trial = callers -> measureRate(cache, callers, run.millis(1500, 100));
            run.warmUp("L2 hits", 2, contenders, trial);
            Scores rates = run.rounds("L2 hits", 7, contenders, trial).get(0);
            run.table("Threads").row("Thousands of L2 hits a second", rates);
            for (Callers callers : contenders.subList(1, 3)) {
                run.goal(Goal.atLeast(
                        callers + " threads, to 64 platform threads",
                        rates.of(callers) / rates.of(contenders.getFirst()),
                        0.9,
                        "x"));
            }
            run.goal(Goal.atMost(
                    "Reads that reached the loader", (double) (cache.stats().loads() - loadCount), 0, ""));
        }
    }

    private static double[] measureRate(Cache<Long, String> cache, Callers callers, Duration duration)
            throws Exception {
        LongAdder callCount = new LongAdder();
        LongAccumulator deadline = new LongAccumulator(Math::min, Long.MAX_VALUE);
        long elapsedNanos = Crowd.run(
                callers.virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon(), callers.count, _ -> {
                    deadline.accumulate(System.nanoTime() + duration.toNanos());
                    for (long endAt = deadline.get(); System.nanoTime() < endAt; callCount.increment()) {
                        cache.get(ThreadLocalRandom.current().nextLong(KEY_COUNT));
                    }
                });
        return new double[] {callCount.sum() * 1e6 / elapsedNanos};
    }
}
