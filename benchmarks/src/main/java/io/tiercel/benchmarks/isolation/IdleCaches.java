package io.tiercel.benchmarks.isolation;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.stream.Stream;

/** The threads and the Redis commands of one client with 1,000 caches that nobody calls. */
public final class IdleCaches implements Section {
    private enum Kind {
        PLAIN,
        SLIDING,
        AUDITED,
        PINNED,
        BLOOM_FILTER,
        LOCAL_BLOOM_FILTER,
        WRITE_BEHIND;

        @Override
        public String toString() {
            return name().toLowerCase(java.util.Locale.ROOT).replace('_', ' ');
        }
    }

    @Override
    public String name() {
        return "idle";
    }

    @Override
    public String title() {
        return "1,000 idle caches";
    }

    @Override
    public int seconds() {
        return 150;
    }

    @Override
    public void run(Run run) throws Exception {
        List<Kind> kinds = List.of(Kind.values());
        Figures figures = run.rounds(
                "idle caches", 1, kinds, kind -> measureIdleCost(kind, run.pick(1000, 10), run.millis(10_000, 100)));
        run.table("1,000 caches")
                .row("Platform threads", figures.get(0))
                .row("Redis commands a second", figures.get(1));
        run.goal(Goal.under("Threads of 1,000 idle caches", figures.get(0).highest(kinds), 40, ""));
        run.goal(Goal.under(
                "Commands a second of 1,000 idle caches", figures.get(1).highest(kinds), 100, ""));
    }

    private static double[] measureIdleCost(Kind kind, int cacheCount, Duration duration) {
        try (Site site = new Site(Contender.TIERCEL)) {
            Set<Thread> earlierThreads = Thread.getAllStackTraces().keySet();
            try (CacheClient client =
                    CacheClient.builder().redis(site.redis().uri()).build()) {
                for (int index = 0; index < cacheCount; index++) {
                    Cache<Long, String> cache = createCache(kind, client, "cache" + index);
                    if (kind == Kind.WRITE_BEHIND || kind == Kind.SLIDING) {
                        cache.put(1L, "row");
                    }
                    cache.get(1L, _ -> "row");
                }
                Crowd.pause(duration);
                long commandCount = site.commands();
                Crowd.pause(duration);
                double commandRate = (site.commands() - commandCount - 1) * 1e9 / duration.toNanos();
                // The carriers of virtual threads count, even if an earlier section has started them.
                long threadCount = Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> !earlierThreads.contains(thread) || thread instanceof ForkJoinWorkerThread)
                        .count();
                return new double[] {(double) threadCount, commandRate};
            }
        }
    }

    private static Cache<Long, String> createCache(Kind kind, CacheClient client, String name) {
        CacheBuilder<Long, String> builder = RowCaches.newBuilder(client, name);
        return (switch (kind) {
                    case PLAIN -> builder;
                    case SLIDING ->
                        client.cache("bench:" + name, Long.class, String.class)
                                .ttl(Duration.ofHours(1))
                                .sliding();
                    case AUDITED -> builder.audit(1, Duration.ofSeconds(1));
                    case PINNED -> builder.pinned(Duration.ofMinutes(10), () -> List.of(1L));
                    case BLOOM_FILTER -> builder.bloomFilter(1000, 0.01, () -> Stream.of(1L));
                    case LOCAL_BLOOM_FILTER -> builder.localBloomFilter(1000, 0.01, () -> Stream.of(1L));
                    case WRITE_BEHIND -> builder.writeBehind((_, _) -> {});
                })
                .build();
    }
}
