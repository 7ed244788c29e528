package io.tiercel.reading;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResults;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.Tier;
import io.tiercel.testkit.ChildJvm;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ScaleTest extends ReadingTestBase {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** 10,000 loaders block at once on virtual threads, which pinned carriers would prevent. */
    @Test
    void blockingLoadersPinNoCarrier() throws Exception {
        int count = 10_000;
        ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
        CountDownLatch allLoading = new CountDownLatch(count);
        Cache<Long, Integer> cache = clients.createClient(
                        redis.server().uri(), builder -> builder.maxConcurrentLoads(count))
                .cache("user:profile", Long.class, Integer.class)
                .ttl(HOUR)
                .maxConcurrentLoads(count)
                .loader(id -> {
                    allLoading.countDown();
                    allLoading.await();
                    return 0;
                })
                .build();

        List<Future<Integer>> calls = createIdRange(0, count).stream()
                .map(id -> threads.submit(() -> cache.get(id)))
                .toList();
        threads.shutdown();

        assertThat(awaitResults(calls)).hasSize(count).containsOnly(0);
    }

    @Test
    void anL1HitAllocatesNothing() {
        table.rows.put(1000L, "Ada");
        Cache<Long, String> cache = table.newCacheBuilder(clients.createClient(
                        redis.server().uri(), builder -> builder.meterRegistry(new SimpleMeterRegistry())))
                .build();
        Long key = 1000L;

        waitUntil(
                () -> {
                    long before = THREADS.getCurrentThreadAllocatedBytes();
                    for (int hit = 0; hit < 100_000; hit++) {
                        cache.get(key);
                    }
                    return THREADS.getCurrentThreadAllocatedBytes() - before;
                },
                bytes -> bytes < 10_000);
    }

    @Test
    void keysThatAreReadOftenStayInL1ThroughAScan() {
        Cache<Long, String> cache = table.newCacheBuilder(clients.buildClient(CacheClient.builder()))
                .localSize(100)
                .build();
        createIdRange(1000, 100).forEach(cache::get);
        for (long cold = 2000; cold < 3000; cold++) {
            cache.get(cold);
            cache.get(cold % 20);
        }
        createIdRange(3000, 300).forEach(cache::get);

        assertThat(createIdRange(0, 20))
                .filteredOn(id -> cache.getEntry(id).tier() == Tier.L1)
                .hasSizeGreaterThan(15);
    }

    @Test
    void aMillionKeysReadOnceLeaveNoRefreshWorkAndFitASmallHeap() {
        try (ChildJvm node = ChildJvm.start(
                List.of("-Xmx48m"), OneTimeReader.class, redis.server().uri())) {
            assertThat(node.awaitLine("loads", Duration.ofSeconds(170)))
                    .isEqualTo("1000 loads, 0 refreshes, 10000 in L1");
        }
    }

    static final class OneTimeReader {
        public static void main(String[] args) {
            try (CacheClient client = CacheClient.builder()
                    .redis(args[0])
                    .redisTimeout(Duration.ofSeconds(20))
                    .build()) {
                Cache<Long, Long> cache = client.cache("user:profile", Long.class, Long.class)
                        .ttl(Duration.ofMillis(200))
                        .staleFor(Duration.ofSeconds(1))
                        .bulkLoader(
                                ids -> ids.stream().collect(Collectors.toMap(Function.identity(), Function.identity())))
                        .build();
                for (long first = 0; first < 1_000_000; first += 1000) {
                    cache.getAll(createIdRange(first, 1000));
                }
                System.out.println(
                        cache.stats().loads() + " loads, " + cache.stats().refreshes() + " refreshes, "
                                + cache.stats().l1Size() + " in L1");
            }
        }
    }
}
