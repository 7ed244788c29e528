package io.tiercel.benchmarks.isolation;

import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.OverloadException;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** Far more virtual threads miss than the load limit can serve by their deadline. */
public final class Admission implements Section {
    private static final Duration LOAD_TIME = Duration.ofMillis(20);
    private static final int DEFAULT_LOAD_LIMIT = 32;
    private static final Duration DEFAULT_LOAD_WAIT = Duration.ofSeconds(5);

    @Override
    public String name() {
        return "admission";
    }

    @Override
    public String title() {
        return "100,000 virtual threads on cold keys";
    }

    @Override
    public int seconds() {
        return 30;
    }

    @Override
    public void run(Run run) throws Exception {
        Run.Trial<Object> trial = _ -> measureCalls(run.pick(100_000, 1000));
        run.warmUp("cold keys", 1, List.of(TIERCEL), trial);
        Figures figures = run.rounds("cold keys", 3, List.of(TIERCEL), trial);
        run.table("100,000 callers")
                .row("Served", figures.get(0))
                .row("Refused", figures.get(1))
                .row("Longest call, s", figures.get(2))
                .row("Loads a second", figures.get(3));
        run.goal(Goal.atMost(
                "Longest call, of loadWait",
                100 * figures.get(2).of(TIERCEL) / DEFAULT_LOAD_WAIT.toSeconds(),
                110,
                "%"));
        double allowedRate = DEFAULT_LOAD_LIMIT * 1000.0 / LOAD_TIME.toMillis();
        run.goal(Goal.atLeast(
                "Load rate, of what the limit allows", 100 * figures.get(3).of(TIERCEL) / allowedRate, 90, "%"));
    }

    private static double[] measureCalls(int callerCount) {
        LongAdder servedCount = new LongAdder();
        LongAdder refusedCount = new LongAdder();
        LongAccumulator longestNanos = new LongAccumulator(Math::max, 0);
        try (RedisServer redis = RedisServer.start();
                CacheClient client = CacheClient.builder().redis(redis.uri()).build()) {
            Cache<Integer, Integer> cache = client.cache("bench:cold", Integer.class, Integer.class)
                    .ttl(Duration.ofHours(1))
                    .loader(key -> {
                        Thread.sleep(LOAD_TIME);
                        return key;
                    })
                    .build();
            cache.get(-1);
            System.gc();
            long burstStartedAt = System.nanoTime();
            try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
                IntStream.range(0, callerCount)
                        .forEach(key -> threads.execute(() -> {
                            long startedAt = System.nanoTime();
                            try {
                                cache.get(key);
                                servedCount.increment();
                            } catch (OverloadException _) {
                                refusedCount.increment();
                            }
                            longestNanos.accumulate(System.nanoTime() - startedAt);
                        }));
            }
            long elapsedNanos = System.nanoTime() - burstStartedAt;
            if (servedCount.sum() + refusedCount.sum() != callerCount) {
                throw new IllegalStateException("some calls failed with another exception than OverloadException");
            }

            return new double[] {
                servedCount.doubleValue(),
                refusedCount.doubleValue(),
                longestNanos.get() / 1e9,
                servedCount.sum() * 1e9 / elapsedNanos
            };
        }
    }
}
