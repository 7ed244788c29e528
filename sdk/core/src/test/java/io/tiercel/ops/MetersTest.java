package io.tiercel.ops;

import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.ops.MeterValues.getMeterValue;
import static io.tiercel.ops.MeterValues.getNonZeroCounters;
import static java.util.Map.entry;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.CacheClientBuilder;
import io.tiercel.ClientExtension;
import io.tiercel.ClientTestBase;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.CacheStats;
import io.tiercel.api.Health;
import io.tiercel.api.OverloadException;
import io.tiercel.api.Tier;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisExtension;
import io.tiercel.testkit.RedisServer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(RedisExtension.class)
class MetersTest extends ClientTestBase {

    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final AtomicLong time = new AtomicLong();

    @BeforeEach
    void insertRows() {
        table.rows.putAll(Map.of(1L, "Ada", 2L, "Bo", 3L, "Cy"));
    }

    private CacheClient createMeteredClient(String uri) {
        CacheClient client = clients.createClient(
                uri, builder -> builder.meterRegistry(registry).loadWait(Duration.ZERO));
        waitUntil(() -> client.health().healthy());
        return client;
    }

    private CacheClient createLocalClient() {
        CacheClientBuilder builder =
                CacheClient.builder().meterRegistry(registry).secondDelete(Duration.ZERO);
        return clients.buildClient(ClientExtension.withTimeSource(builder, time::get));
    }

    private static void waitUntil(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(10)).atMost(60, SECONDS).until(condition);
    }

    @Test
    void eachReadIsCountedOnceUnderTheTierThatAnswered(RedisServer redis) {
        table.newCacheBuilder(clients.createClient(redis.uri())).build().getAll(List.of(2L, 3L));
        Cache<Long, String> users =
                table.newCacheBuilder(createMeteredClient(redis.uri())).build();

        users.get(1L);
        users.get(404L);
        users.getAll(List.of(2L, 3L));
        users.getAll(List.of(1L, 2L, 404L));
        users.async().get(3L).join();
        users.getEntry(1L);
        users.getIfPresent(5L);

        assertThat(getNonZeroCounters(registry))
                .containsOnly(
                        entry("cache.gets hit l1", 5),
                        entry("cache.gets hit l2", 2),
                        entry("cache.gets miss none", 3),
                        entry("cache.load success", 2),
                        entry("tiercel.absences", 2));
        assertThat(getMeterValue(registry, "cache.size")).isEqualTo(4);
        assertThat(users.stats().reads()).isEqualTo(10);
        assertThat(users.stats().hitRate()).isEqualTo(0.7);
    }

    @Test
    void statsAndHealthNeedNoRegistry() {
        CacheClient client = clients.buildClient(ClientExtension.withTimeSource(CacheClient.builder(), time::get));
        Cache<Long, String> users = table.newCacheBuilder(client).build();
        assertThat(users.stats().hitRate()).isEqualTo(1);

        List.of(1L, 1L, 1L, 404L).forEach(users::get);

        assertThat(users.stats())
                .isEqualTo(new CacheStats(2, 0, 2, 1, 0, 0, 0, 2, 0, Duration.ZERO, 0, 0, 0, 0, 0, 0, 0, 0, 2));
        assertThat(client.health()).isEqualTo(new Health(0, 0, true, 0, false, null));
    }

    @Test
    void hitsFromMoreThreadsThanTheCounterHasCellsAreAllCounted() throws Exception {
        Cache<Long, String> users = table.newCacheBuilder(createLocalClient()).build();
        users.get(1L);
        CyclicBarrier start = new CyclicBarrier(150);
        List<Future<?>> readers = new ArrayList<>();
        for (int i = 0; i < 150; i++) {
            readers.add(TestThreads.startTask(() -> {
                start.await();
                for (int read = 0; read < 2000; read++) {
                    users.get(1L);
                }
                return null;
            }));
        }
        for (Future<?> reader : readers) {
            reader.get();
        }
        assertThat(getNonZeroCounters(registry)).containsEntry("cache.gets hit l1", 300_000);
    }

    @Test
    void loadsAreTimedAndTheirFailuresCounted() {
        Cache<Long, String> users = table.newCacheBuilder(createLocalClient())
                .loader(id -> {
                    time.addAndGet(SECONDS.toNanos(id));
                    if (id > 2) {
                        throw new SQLException("the database is down");
                    }
                    return "Ada";
                })
                .loaderBreaker(2, Duration.ofHours(1))
                .fallback((id, error) -> "nobody")
                .build();
        assertThat(getMeterValue(registry, "tiercel.loader.breaker.open")).isZero();

        List.of(1L, 3L, 4L, 5L).forEach(users::get);

        assertThat(getNonZeroCounters(registry))
                .containsOnly(
                        entry("cache.gets miss none", 4),
                        entry("cache.load success", 1),
                        entry("cache.load failure", 2),
                        entry("tiercel.overloads", 1),
                        entry("tiercel.fallbacks", 3));
        assertThat(getMeterValue(registry, "tiercel.loader.breaker.open")).isEqualTo(1);
        assertThat(getMeterValue(registry, "cache.load.duration")).isEqualTo(8);
        assertThat(getMeterValue(registry, "tiercel.load.time")).isEqualTo(3);
        assertThat(registry.get("tiercel.load.time").timer().totalTime(SECONDS)).isEqualTo(8);
        assertThat(users.stats().loadTime()).hasSeconds(8);
    }

    @Test
    void aStaleReadIsAHitThatStartsARefresh() throws Exception {
        Cache<Long, String> users = table.newCacheBuilder(createLocalClient())
                .staleFor(Duration.ofHours(5))
                .loadTimeout(Duration.ofMinutes(1))
                .build();
        users.get(1L);
        time.addAndGet(Duration.ofHours(2).toNanos());
        PausePoint refresh = table.pauseNextLoad();

        assertThat(users.getEntry(1L).stale()).isTrue();
        refresh.awaitPaused();
        users.getEntry(1L);
        refresh.resume();

        waitUntil(() -> users.stats().loads() == 2);
        assertThat(getNonZeroCounters(registry))
                .containsOnly(
                        entry("cache.gets miss none", 1),
                        entry("cache.gets hit l1", 2),
                        entry("tiercel.stale.reads expired", 2),
                        entry("tiercel.refreshes", 1),
                        entry("cache.load success", 2));
    }

    @Test
    void writesAndTheSizesOfStoredValuesAreCounted(RedisServer redis) {
        Cache<Long, String> users =
                table.newCacheBuilder(createMeteredClient(redis.uri())).build();

        users.put(1L, "x".repeat(1000));
        users.putAll(Map.of(2L, "Bo", 3L, "Cy"));
        long stored = Stream.of(1, 2, 3)
                .mapToLong(id -> redis.jedis().strlen("user:profile:v1:" + id))
                .sum();
        users.invalidate(1L);
        users.invalidateAll(List.of(2L, 3L));
        users.update(4L, () -> {});

        assertThat(getNonZeroCounters(registry))
                .containsOnly(entry("cache.puts", 3), entry("tiercel.invalidations", 4));
        DistributionSummary sizes = registry.get("tiercel.value.size").summary();
        assertThat(sizes.count()).isEqualTo(3);
        assertThat(sizes.totalAmount()).isEqualTo((double) stored);
    }

    @Test
    void sizeBasedRemovalsFromL1AreCountedAsEvictions() {
        Cache<Long, String> users =
                table.newCacheBuilder(createLocalClient()).localSize(2).build();
        List.of(1L, 2L, 3L, 4L, 5L).forEach(users::get);

        waitUntil(() -> getMeterValue(registry, "cache.evictions") == 3 && getMeterValue(registry, "cache.size") == 2);
        users.clear();
        assertThat(getMeterValue(registry, "cache.evictions")).isEqualTo(3);
    }

    @Test
    void aWaitForAnotherNodesLoadIsCounted(RedisServer redis) throws Exception {
        Cache<Long, String> other =
                table.newCacheBuilder(clients.createClient(redis.uri())).build();
        Cache<Long, String> users =
                table.newCacheBuilder(createMeteredClient(redis.uri())).build();
        PausePoint load = table.pauseNextLoad();
        Future<String> holder = TestThreads.startTask(() -> other.get(1L));
        load.awaitPaused();

        Future<String> waiter = TestThreads.startTask(() -> users.get(1L));
        waitUntil(() -> users.stats().lockWaits() > 0);
        load.resume();

        assertThat(waiter.get()).isEqualTo(holder.get());
        assertThat(getNonZeroCounters(registry))
                .containsEntry("tiercel.lock.waits", 1)
                .doesNotContainKey("cache.load success");
        assertThat(users.stats().reads()).isEqualTo(1);
    }

    @Test
    void refusedFillsAndUnreadableEntriesAreCounted(RedisServer redis) throws Exception {
        Cache<Long, String> users =
                table.newCacheBuilder(createMeteredClient(redis.uri())).build();
        PausePoint load = table.pauseNextLoad();
        Future<String> reader = TestThreads.startTask(() -> users.get(1L));
        load.awaitPaused();
        users.invalidate(1L);
        load.resume();
        reader.get();

        redis.jedis().set("user:profile:v1:2", "written by something else");
        users.get(2L);

        assertThat(getNonZeroCounters(registry))
                .containsOnly(
                        entry("cache.gets miss none", 2),
                        entry("cache.load success", 2),
                        entry("tiercel.invalidations", 1),
                        entry("tiercel.fills.refused", 1),
                        entry("tiercel.entries.unreadable", 1));
    }

    @Test
    void bloomRejectionsAreHitsOfTheirOwnTier() {
        Cache<Long, String> users = table.newCacheBuilder(createLocalClient())
                .localBloomFilter(1000, 0.0001, () -> Stream.of(1L))
                .build();
        AtomicLong unknown = new AtomicLong(100);
        waitUntil(() -> users.getEntry(unknown.incrementAndGet()).tier() == Tier.BLOOM_FILTER);
        int loads = table.loadCount.get();

        users.getAll(List.of(-1L, -2L, -3L));

        assertThat(getNonZeroCounters(registry)).containsEntry("cache.gets hit bloom", 4);
        assertThat(table.loadCount).hasValue(loads);
    }

    @Test
    void anOutageShowsInTheGaugesAndInCutOffReads(RedisServer redis) throws Exception {
        try (FaultProxy proxy = FaultProxy.to(redis)) {
            CacheClient client = createMeteredClient(proxy.uri());
            Cache<Long, String> users = table.newCacheBuilder(client)
                    .maxConcurrentLoads(1)
                    .staleOnError(Duration.ofHours(1))
                    .build();
            users.get(1L);
            assertThat(readHealthGauges()).containsExactly(1.0, 0.0, 0.0);

            proxy.refuse();
            users.invalidateAll(List.of(7L, 8L));
            waitUntil(() -> readHealthGauges().equals(List.of(0.0, 1.0, 2.0)));
            assertThat(client.health().healthy()).isFalse();

            PausePoint onlyPermit = table.pauseNextLoad();
            Future<String> holder = TestThreads.startTask(() -> users.get(2L));
            onlyPermit.awaitPaused();
            waitUntil(() -> users.getEntry(1L).stale());
            assertThatThrownBy(() -> users.get(3L)).isInstanceOf(OverloadException.class);
            onlyPermit.resume();
            holder.get();
            assertThat(getNonZeroCounters(registry))
                    .containsEntry("tiercel.stale.reads cut_off", 1)
                    .containsEntry("tiercel.overloads", 2);

            proxy.heal();
            waitUntil(() -> readHealthGauges().equals(List.of(1.0, 0.0, 0.0)));
        }
    }

    private List<Double> readHealthGauges() {
        return Stream.of("tiercel.bus.up", "tiercel.breakers.open", "tiercel.invalidations.pending")
                .map(name -> getMeterValue(registry, name))
                .toList();
    }

    @Test
    void theWriteBehindQueueShowsItsDepthAndDeadLetters(RedisServer redis) throws Exception {
        PausePoint firstBatch = new PausePoint();
        Cache<Long, String> users = table.newCacheBuilder(createMeteredClient(redis.uri()))
                .writeBehind((values, removals) -> {
                    firstBatch.pause();
                    if (values.containsKey(2L)) {
                        throw new SQLException("too long", "22001");
                    }
                })
                .build();
        users.putAll(Map.of(1L, "a", 2L, "b", 3L, "c"));
        assertThat(getMeterValue(registry, "tiercel.write.behind.depth")).isEqualTo(3);
        assertThat(getMeterValue(registry, "tiercel.write.behind.dead.letters")).isZero();
        waitUntil(() -> getMeterValue(registry, "tiercel.write.behind.lag") > 0);

        firstBatch.resume();
        users.writeQueue().flush(Duration.ofMinutes(1));
        waitUntil(() -> getMeterValue(registry, "tiercel.write.behind.lag") == 0);
        assertThat(getMeterValue(registry, "tiercel.write.behind.depth")).isZero();
        assertThat(getMeterValue(registry, "tiercel.write.behind.dead.letters")).isEqualTo(1);

        redis.kill();
        assertThat(getMeterValue(registry, "tiercel.write.behind.depth")).isNaN();
    }

    @Test
    void aBypassIsReportedAndAClientWithoutRedisIsHealthy() {
        CacheClient client = createLocalClient();
        assertThat(readHealthGauges()).containsExactly(1.0, 0.0, 0.0);
        assertThat(getMeterValue(registry, "tiercel.reads.bypassed")).isZero();
        client.bypassReads(true);
        assertThat(getMeterValue(registry, "tiercel.reads.bypassed")).isEqualTo(1);
    }

    @Test
    void noMeterIsPerKeyAndCloseRemovesAllMeters() {
        CacheClient client = createLocalClient();
        Cache<Long, String> users = table.newCacheBuilder(client).build();
        int meters = registry.getMeters().size();

        List.of(1L, 2L, 404L).forEach(users::get);
        assertThatThrownBy(() -> users.get(5L, id -> {
                    throw new SQLException();
                }))
                .isInstanceOf(CacheException.class);

        assertThat(registry.getMeters())
                .hasSize(meters)
                .flatMap(meter -> meter.getId().getTags())
                .map(Tag::getKey)
                .isSubsetOf("client", "cache", "version", "result", "tier", "reason");
        client.close();
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void clientsBuiltConcurrentlyOnOneRegistryHaveSeparateCounts(RedisServer redis) throws Exception {
        CyclicBarrier start = new CyclicBarrier(2);
        Callable<CacheClient> build = () -> {
            start.await();
            return createMeteredClient(redis.uri());
        };
        for (Future<CacheClient> client : List.of(TestThreads.startTask(build), TestThreads.startTask(build))) {
            table.newCacheBuilder(client.get()).build().invalidate(1L);
        }
        assertThat(getMeterValue(registry, "tiercel.invalidations", "client", "tiercel"))
                .isEqualTo(1);
        assertThat(getMeterValue(registry, "tiercel.invalidations", "client", "tiercel-2"))
                .isEqualTo(1);
        assertThat(getMeterValue(registry, "tiercel.clients", "client", "tiercel-2"))
                .isEqualTo(1);
    }
}
