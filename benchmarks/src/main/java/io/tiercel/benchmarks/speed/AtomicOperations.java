package io.tiercel.benchmarks.speed;

import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.Counter;
import io.tiercel.benchmarks.contenders.Clients;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Resources;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RMap;
import org.redisson.api.RScript;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.LongCodec;

/** Increments on 64 threads, each with keys of its own, so that every result is known and checked. */
public final class AtomicOperations implements Section {
    private static final int THREAD_COUNT = 64;
    private static final int KEYS_PER_THREAD = 16;
    private static final Duration TTL = Duration.ofHours(1);
    private static final String FIXED_WINDOW_SCRIPT = """
            local count = redis.call('INCR', KEYS[1])
            if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
            return count""";

    /** One way to add 1 to a key, with the count that each key must have by now. */
    private static final class Incrementer {
        private final String name;
        private final Function<String, @Nullable Long> increment;
        private final long[][] expectedCounts = new long[THREAD_COUNT][KEYS_PER_THREAD];

        Incrementer(String name, Function<String, @Nullable Long> increment) {
            this.name = name;
            this.increment = increment;
        }

        void incrementAndCheck(int thread, int keyIndex) {
            String key = thread + "-" + keyIndex;
            long expected = ++expectedCounts[thread][keyIndex];
            Long actual = increment.apply(key);
            if (!Objects.equals(actual, expected)) {
                throw new IllegalStateException(name + " returned " + actual + " for " + key + ", not " + expected);
            }
        }

        @Override
        public String toString() {
            return name;
        }
    }

    @Override
    public String name() {
        return "atomic";
    }

    @Override
    public String title() {
        return "Counters and compute";
    }

    @Override
    public int seconds() {
        return 52;
    }

    @Override
    public void run(Run run) throws Exception {
        try (Resources resources = new Resources()) {
            CacheClient client = resources.add(CacheClient.builder()
                    .redis(resources.add(RedisServer.start()).uri())
                    .meterRegistry(new SimpleMeterRegistry())
                    .build());
            RedissonClient redisson =
                    Clients.redisson(resources.add(RedisServer.start()).port(), false);
            resources.<AutoCloseable>add(() -> Clients.close(redisson));
            compareIncrementers(run, "Counter", createCounters(client, redisson));
            compareIncrementers(run, "compute", createMaps(client, redisson));
        }
    }

    private static List<Incrementer> createCounters(CacheClient client, RedissonClient redisson) {
        Counter counter = client.counter("bench:counter").window(TTL).build();
        RScript script = redisson.getScript(LongCodec.INSTANCE);
        String sha = script.scriptLoad(FIXED_WINDOW_SCRIPT);
        return List.of(
                new Incrementer(TIERCEL.toString(), counter::increment),
                new Incrementer(
                        "Redisson RScript",
                        key -> script.evalSha(
                                RScript.Mode.READ_WRITE,
                                sha,
                                RScript.ReturnType.LONG,
                                List.of("window:" + key),
                                TTL.toMillis())),
                new Incrementer(
                        "Redisson RAtomicLong",
                        key -> redisson.getAtomicLong("plain:" + key).incrementAndGet()));
    }

    private static List<Incrementer> createMaps(CacheClient client, RedissonClient redisson) {
        Cache<String, Long> cache =
                client.cache("bench:compute", String.class, Long.class).ttl(TTL).build();
        RMap<String, Long> map = redisson.getMap("map");
        RMap<String, Long> mapCache = redisson.getMapCache("map-cache");
        return List.of(
                new Incrementer(TIERCEL.toString(), key -> cache.compute(key, AtomicOperations::addOne)),
                new Incrementer("Redisson RMap", key -> map.compute(key, AtomicOperations::addOne)),
                new Incrementer("Redisson RMapCache", key -> mapCache.compute(key, AtomicOperations::addOne)));
    }

    private static Long addOne(String key, @Nullable Long count) {
        return count == null ? 1 : count + 1;
    }

    /** The first of {@code incrementers} is Tiercel's. */
    private static void compareIncrementers(Run run, String label, List<Incrementer> incrementers) throws Exception {
        Run.Trial<Incrementer> trial = incrementer -> measureRate(incrementer, run.millis(1000, 200));
        run.warmUp(label, 3, incrementers, trial);
        Scores rates = run.rounds(label, 5, incrementers, trial).get(0);
        run.table("Thousands of calls a second").row(label + ", " + THREAD_COUNT + " threads", rates);
        for (Incrementer peer : incrementers.subList(1, incrementers.size())) {
            run.goal(Goal.atLeast(
                    label + ", " + THREAD_COUNT + " threads, to " + peer, rates.of(TIERCEL) / rates.of(peer), 2, "x"));
        }
    }

    private static double[] measureRate(Incrementer incrementer, Duration duration) throws Exception {
        LongAdder totalCallCount = new LongAdder();
        long elapsedNanos = Crowd.run(THREAD_COUNT, thread -> {
            long deadline = System.nanoTime() + duration.toNanos();
            int callCount = 0;
            do {
                incrementer.incrementAndCheck(thread, callCount++ % KEYS_PER_THREAD);
            } while (System.nanoTime() - deadline < 0);
            totalCallCount.add(callCount);
        });
        return new double[] {totalCallCount.sum() * 1e6 / elapsedNanos};
    }
}
