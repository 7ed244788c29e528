package io.tiercel.protection;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.tiercel.CacheClient;
import io.tiercel.FakeTable;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.HotKey;
import io.tiercel.api.Tier;
import io.tiercel.api.WarmUp;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Warm-up, pinned keys and the detection of hot keys. */
class HotDataTest extends RedisTestBase {

    @BeforeEach
    void insertRows() {
        createIdRange(0, 100).forEach(id -> table.rows.put(id, "row " + id));
    }

    @Test
    void aWarmUpLoadsInBatchesAtItsRateAndReportsProgress() {
        Cache<Long, String> cache =
                table.newCacheBuilder(createClient()).bulkLoader(table::loadAll).build();
        List<Long> progress = new ArrayList<>();
        long startedAt = System.nanoTime();

        WarmUp.Report<Long> report = cache.warmUp(createIdRange(0, 110))
                .batchSize(50)
                .keysPerSecond(500)
                .onProgress(soFar -> progress.add(soFar.total()))
                .run();

        assertThat(Duration.ofNanos(System.nanoTime() - startedAt)).isGreaterThanOrEqualTo(Duration.ofMillis(200));
        assertThat(report).isEqualTo(new WarmUp.Report<Long>(100, 10, 0, Map.of()));
        assertThat(progress).containsExactly(50L, 100L, 110L);
        assertThat(table.loadCount).hasValue(3);
        assertThat(cache.stats().reads()).isZero();

        Cache<Long, String> second = createCache();
        assertThat(second.warmUp(createIdRange(0, 100)).run().cached()).isEqualTo(100);
        assertThat(second.getEntry(5L).tier()).isEqualTo(Tier.L1);
        assertThat(table.loadCount).hasValue(3);
    }

    @Test
    void aWarmUpReportsEachFailedKeyAndContinues() {
        Cache<Long, String> cache = table.newCacheBuilder(createClient())
                .loader(id -> {
                    if (id % 5 == 0) {
                        throw new SQLException("bad row");
                    }
                    return table.load(id);
                })
                .fallback((id, error) -> "a fallback is no success")
                .build();

        WarmUp.Report<Long> report =
                cache.warmUp(createIdRange(0, 10)).batchSize(3).run();

        assertThat(report.cached()).isEqualTo(8);
        assertThat(report.failed()).isEqualTo(2);
        assertThat(report.failures()).containsOnlyKeys(0L, 5L);
        assertThat(report.failures().get(5L)).hasCauseInstanceOf(SQLException.class);
    }

    @Test
    void aCacheCanBeWarmedWhileReadsAreBypassed() {
        CacheClient client = createClient();
        Cache<Long, String> cache = table.newCacheBuilder(client).build();
        client.bypassReads(true);

        cache.warmUp(createIdRange(0, 10)).run();
        client.bypassReads(false);

        assertThat(cache.getAll(createIdRange(0, 10))).hasSize(10);
        assertThat(table.loadCount).hasValue(10);
    }

    @Test
    void pinnedKeysAreReloadedUnreadByOneNodeInEachPeriod() {
        Duration period = Duration.ofMillis(200);
        List<CacheClient> nodeClients = List.of(createClient(), createClient(), createClient());
        long startedAt = System.nanoTime();
        List<Cache<Long, String>> caches = nodeClients.stream()
                .map(client -> table.newCacheBuilder(client)
                        .bulkLoader(table::loadAll)
                        .pinned(period, () -> List.of(1L, 2L))
                        .build())
                .toList();

        waitUntil(() -> table.loadCount.get() >= 6);

        int loads = table.loadCount.get();
        long periodCount = (System.nanoTime() - startedAt) / (period.toNanos() * 9 / 10) + 1;
        assertThat(loads).isLessThanOrEqualTo((int) periodCount + 1);
        table.rows.put(1L, "changed");
        caches.forEach(cache -> waitUntil(() -> cache.getIfPresent(1L), "changed"::equals));
        assertThat(getJedis().ttl("user:profile:v1:2")).isPositive();
    }

    @Test
    void anotherNodeTakesOverThePinnedKeysEvenIfItsOwnReadsAreBypassed() {
        CacheClient first = createClient();
        CacheClient second = createClient();
        second.bypassReads(true);
        Stream.of(first, second)
                .forEach(client -> table.newCacheBuilder(client)
                        .pinned(Duration.ofMillis(100), () -> List.of(1L))
                        .build());
        Cache<Long, String> reader = createCache();

        first.close();
        table.rows.put(1L, "changed");

        waitUntil(() -> reader.getIfPresent(1L), "changed"::equals);
    }

    @Test
    void aPinnedKeyIsReloadedBeforeItsTtlWithoutRedisToo() {
        Cache<Long, String> cache = table.newCacheBuilder(clients.buildClient(CacheClient.builder()))
                .pinned(Duration.ofMillis(20), () -> List.of(1L))
                .build();

        waitUntil(() -> table.loadCount.get() >= 3);

        assertThat(cache.getIfPresent(1L)).isEqualTo("row 1");
    }

    @Test
    void theHottestKeysAreFoundWithTheirShareOfReads() {
        Cache<Long, String> cache = table.newCacheBuilder(clients.buildClient(CacheClient.builder()))
                .build();
        assertThat(cache.hotKeys(2)).isEmpty();

        new Random(1).longs(500_000, 0, 100).forEach(draw -> cache.get(draw < 40 ? 7 : draw < 60 ? 8 : draw));

        List<HotKey<Long>> hottest = cache.hotKeys(2);
        assertThat(hottest).extracting(HotKey::key).containsExactly(7L, 8L);
        assertThat(hottest.get(0).share()).isCloseTo(0.4, within(0.08));
        assertThat(hottest.get(1).share()).isCloseTo(0.2, within(0.08));
    }

    @Test
    void pinningContinuesAfterItsSourceSetsTheInterruptFlag() {
        FakeTable rows = new FakeTable();
        AtomicInteger calls = new AtomicInteger();
        rows.newCacheBuilder(clients.buildClient(CacheClient.builder()))
                .pinned(Duration.ofMillis(50), () -> {
                    if (calls.incrementAndGet() == 1) {
                        throw new InterruptedException();
                    }
                    return List.of(1L);
                })
                .build();

        waitUntil(() -> rows.loadCount.get() > 0);
    }
}
