package io.tiercel.protection;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.scanKeys;
import static io.tiercel.TestSupport.waitUntil;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.OffsetClock;
import io.tiercel.PausePoint;
import io.tiercel.RedisTestBase;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.CacheEntry;
import io.tiercel.api.Tier;
import io.tiercel.api.UnavailableException;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class BloomFilterTest extends RedisTestBase {
    private static final String FILTER_KEYS = "tiercel#bloom:{*";

    private final AtomicInteger idScanCount = new AtomicInteger();
    private final AtomicReference<PausePoint> nextScanPausePoint = new AtomicReference<>();

    enum Kind {
        SHARED,
        LOCAL
    }

    @BeforeEach
    void insertRows() {
        createIdRange(0, 1000).forEach(id -> table.rows.put(id, "row"));
    }

    /** Streams a snapshot of the ids, as a query does. */
    private Stream<Long> streamAllIds() throws InterruptedException {
        List<Long> snapshot = List.copyOf(table.rows.keySet());
        idScanCount.incrementAndGet();
        PausePoint pausePoint = nextScanPausePoint.getAndSet(null);
        if (pausePoint != null) {
            pausePoint.pause();
        }
        return snapshot.stream();
    }

    private PausePoint pauseNextIdScan() {
        PausePoint pausePoint = new PausePoint();
        nextScanPausePoint.set(pausePoint);
        return pausePoint;
    }

    private CacheBuilder<Long, String> newFilteredCacheBuilder(
            Kind kind, CacheClient client, long expectedIds, double errorRate) {
        CacheBuilder<Long, String> builder = table.newCacheBuilder(client).bulkLoader(table::loadAll);
        return kind == Kind.SHARED
                ? builder.bloomFilter(expectedIds, errorRate, this::streamAllIds)
                : builder.localBloomFilter(expectedIds, errorRate, this::streamAllIds);
    }

    private CacheBuilder<Long, String> newFilteredCacheBuilder(Kind kind) {
        return newFilteredCacheBuilder(kind, createClient(), 2000, 1e-4);
    }

    private static Cache<Long, String> buildAndAwaitFilter(CacheBuilder<Long, String> builder) {
        Cache<Long, String> cache = builder.build();
        waitUntil(cache.bloomFilter()::ready);
        return cache;
    }

    private void assertNoRowIsHidden(Cache<Long, String> cache) {
        assertThat(cache.getAll(table.rows.keySet())).hasSameSizeAs(table.rows);
    }

    @ParameterizedTest
    @EnumSource
    void anIdThatDoesNotExistCostsNoLoadAndNoKey(Kind kind) {
        Cache<Long, String> cache = buildAndAwaitFilter(newFilteredCacheBuilder(kind));

        assertThat(cache.getEntry(-1L))
                .extracting(CacheEntry::absent, CacheEntry::tier)
                .containsExactly(true, Tier.BLOOM_FILTER);
        assertThat(cache.getAll(createIdRange(-50, 50))).isEmpty();

        assertThat(table.loadCount).hasValue(0);
        assertThat(cache.stats().bloomRejections()).isEqualTo(51);
        assertThat(scanKeys(redis.server(), "user:profile:*")).isEmpty();
        assertNoRowIsHidden(cache);
    }

    @ParameterizedTest
    @EnumSource
    void everyKindOfInsertThroughTheSdkReachesAllFilters(Kind kind) {
        Cache<Long, String> reader = buildAndAwaitFilter(newFilteredCacheBuilder(kind));
        Cache<Long, String> writer = buildAndAwaitFilter(
                newFilteredCacheBuilder(kind).writer((values, removals) -> table.rows.putAll(values)));
        CacheClient plainClient = createClient();
        Cache<Long, String> withoutFilter = table.newCacheBuilder(plainClient).build();
        List<Long> inserted = createIdRange(5001, 5);
        assertThat(reader.getAll(inserted)).isEmpty();
        assertThat(withoutFilter.getAll(inserted)).isEmpty(); // Caches the absences.

        writer.update(5001L, () -> table.rows.put(5001L, "updated"));
        writer.put(5002L, "put");
        table.rows.put(5003L, "added");
        writer.bloomFilter().add(5003L);
        withoutFilter.update(5004L, () -> table.rows.put(5004L, "by a node with no filter"));
        plainClient.invalidateAfter(() -> withoutFilter.update(5005L, () -> table.rows.put(5005L, "deferred")));

        getJedis().del("user:profile:v1:5002"); // Makes the read of the put key query the filter too.
        assertThat(writer.getAll(createIdRange(5001, 3))).hasSize(3);
        waitUntil(() -> reader.getAll(inserted).size() == 5);
        assertThat(reader.bloomFilter().ready()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void readsBypassTheFilterUntilTheFirstBuildIsDone(Kind kind) throws Exception {
        PausePoint idScan = pauseNextIdScan();
        Cache<Long, String> cache = newFilteredCacheBuilder(kind).build();
        idScan.awaitPaused();

        assertThat(cache.bloomFilter().ready()).isFalse();
        assertThat(cache.getEntry(-1L).tier()).isEqualTo(Tier.LOADER);
        assertNoRowIsHidden(cache);

        idScan.resume();
        waitUntil(cache.bloomFilter()::ready);
    }

    @ParameterizedTest
    @EnumSource
    void aRebuildServesTheOldFilterMeanwhileAndKeepsIdsAddedDuringIt(Kind kind) throws Exception {
        Cache<Long, String> cache = buildAndAwaitFilter(newFilteredCacheBuilder(kind));
        Cache<Long, String> otherNode = createCache();
        table.rows.remove(7L);
        PausePoint idScan = pauseNextIdScan();
        Future<?> rebuild = rebuildInBackground(cache);
        idScan.awaitPaused();

        assertThat(cache.getEntry(-1L).tier()).isEqualTo(Tier.BLOOM_FILTER);
        assertThat(cache.get(1L)).isEqualTo("row");
        cache.update(5001L, () -> table.rows.put(5001L, "new"));
        otherNode.update(5002L, () -> table.rows.put(5002L, "new"));
        idScan.resume();
        rebuild.get(60, SECONDS);

        assertThat(cache.get(5001L)).isEqualTo("new");
        waitUntil(() -> cache.get(5002L), "new"::equals);
        assertThat(cache.getEntry(7L).tier()).isEqualTo(Tier.BLOOM_FILTER);
        assertNoRowIsHidden(cache);
    }

    private static Future<?> rebuildInBackground(Cache<Long, String> cache) {
        return TestThreads.startTask(() -> {
            cache.bloomFilter().rebuild();
            return true;
        });
    }

    @ParameterizedTest
    @EnumSource
    void aRebuildThatFailsHalfWayLeavesTheOldFilter(Kind kind) {
        AtomicBoolean failing = new AtomicBoolean();
        AtomicInteger closedStreams = new AtomicInteger();
        Callable<Stream<Long>> ids =
                () -> streamAllIds().onClose(closedStreams::incrementAndGet).map(id -> {
                    if (failing.get() && id == 700) {
                        throw new IllegalStateException("the connection was lost");
                    }
                    return id;
                });
        CacheBuilder<Long, String> builder = newFilteredCacheBuilder(kind);
        Cache<Long, String> cache = buildAndAwaitFilter(
                kind == Kind.SHARED ? builder.bloomFilter(2000, 1e-4, ids) : builder.localBloomFilter(2000, 1e-4, ids));
        failing.set(true);

        assertThatThrownBy(cache.bloomFilter()::rebuild).hasMessage("the connection was lost");

        assertThat(closedStreams).hasValue(2);
        assertThat(cache.bloomFilter().ready()).isTrue();
        assertNoRowIsHidden(cache);
    }

    @ParameterizedTest
    @EnumSource
    void aClearAfterABulkInsertDisablesTheFilterUntilItIsRebuilt(Kind kind) {
        Cache<Long, String> cache = buildAndAwaitFilter(newFilteredCacheBuilder(kind));
        createIdRange(5000, 100).forEach(id -> table.rows.put(id, "imported"));

        cache.clear();

        assertThat(cache.get(5000L)).isEqualTo("imported");
        waitUntil(cache.bloomFilter()::ready);
        assertNoRowIsHidden(cache);
    }

    @ParameterizedTest
    @EnumSource
    void aCutOffNodeBypassesTheFilterAndHidesNoRowAfterItReconnects(Kind kind) {
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            Cache<Long, String> cache =
                    buildAndAwaitFilter(newFilteredCacheBuilder(kind, clients.createClient(proxy.uri()), 2000, 1e-4));
            Cache<Long, String> writer = createCache();

            proxy.refuse();
            writer.update(5001L, () -> table.rows.put(5001L, "new"));
            writer.update(5002L, () -> table.rows.put(5002L, "new"));
            waitUntil(() -> cache.get(5001L), "new"::equals);

            proxy.heal();
            waitUntil(cache.bloomFilter()::ready);
            assertNoRowIsHidden(cache);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"tiercel#bloom:{*}", "tiercel#bloom:{*}:config", "tiercel#bloom:user:profile"})
    void anEvictedKeyOfTheSharedFilterHidesNoRowAndIsRebuilt(String evicted) {
        Cache<Long, String> cache = buildAndAwaitFilter(newFilteredCacheBuilder(Kind.SHARED));
        PausePoint idScan = pauseNextIdScan();

        evictKeys(evicted);
        cache.update(5001L, () -> table.rows.put(5001L, "new"));

        assertNoRowIsHidden(cache);
        idScan.resume();
        waitUntil(cache.bloomFilter()::ready);
        waitUntil(() -> findLongLivedFilterKeys() == 2);
    }

    private void evictKeys(String pattern) {
        assertThat(getJedis().del(scanKeys(redis.server(), pattern).toArray(String[]::new)))
                .isPositive();
    }

    private long findLongLivedFilterKeys() {
        return scanKeys(redis.server(), FILTER_KEYS).stream()
                .map(getJedis()::ttl)
                .filter(ttl -> ttl == -1 || ttl > 60)
                .count();
    }

    @Test
    void aSharedFilterEvictedWhileItIsBuiltIsNotUsedHoweverFullItGets() throws Exception {
        AtomicBoolean evictNext = new AtomicBoolean();
        Cache<Long, String> cache = buildAndAwaitFilter(newFilteredCacheBuilder(Kind.SHARED)
                .bloomFilter(
                        300,
                        0.1,
                        () -> streamAllIds().map(id -> {
                            if (id == 500 && evictNext.getAndSet(false)) {
                                evictKeys("tiercel#bloom:{*}");
                            }
                            return id;
                        })));
        evictNext.set(true);

        assertThatThrownBy(cache.bloomFilter()::rebuild)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("evicted");

        assertNoRowIsHidden(cache);
    }

    @Test
    void theSharedFilterIsBuiltByOneNodeAndReplacedBeforeItExpires() {
        Cache<Long, String> cache = buildAndAwaitFilter(newFilteredCacheBuilder(Kind.SHARED));
        buildAndAwaitFilter(newFilteredCacheBuilder(Kind.SHARED));
        assertThat(idScanCount).hasValue(1);

        scanKeys(redis.server(), "tiercel#bloom:*").forEach(key -> getJedis().expire(key, 1800));

        waitUntil(() -> getJedis().ttl("tiercel#bloom:user:profile") > 1800);
        assertThat(cache.bloomFilter().ready()).isTrue();
        assertThat(idScanCount).hasValue(2);
    }

    @Test
    void aRowInsertedWithoutAnInvalidationIsInTheLocalFilterWithinADay() {
        OffsetClock clock = new OffsetClock();
        Cache<Long, String> cache = buildAndAwaitFilter(newFilteredCacheBuilder(
                Kind.LOCAL, clients.buildClient(clock.install(CacheClient.builder())), 2000, 1e-4));
        table.rows.put(5001L, "new");
        assertThat(cache.get(5001L)).isNull();

        // The pause after an id scan equals the scan's duration, here up to a day, so the clock keeps advancing.
        waitUntil(() -> {
            clock.advance(Duration.ofDays(1));
            return cache.get(5001L) != null;
        });
    }

    @ParameterizedTest
    @EnumSource
    void aMillionAbsentIdsStayWithinTheErrorRateWhileRebuildsHideNoRow(Kind kind) throws Exception {
        double errorRate = 0.1; // A high error rate needs few hash functions, which reduces Redis's work.
        createIdRange(0, 10_000).forEach(id -> table.rows.put(id, "row"));
        AtomicLong absentIdsLoaded = new AtomicLong();
        CacheClient client =
                clients.createClient(redis.server().uri(), builder -> builder.redisTimeout(Duration.ofSeconds(30)));
        Cache<Long, String> cache = buildAndAwaitFilter(newFilteredCacheBuilder(kind, client, 10_000, errorRate)
                .localSize(0)
                .absentTtl(Duration.ZERO)
                .bulkLoader(ids -> {
                    absentIdsLoaded.addAndGet(
                            ids.stream().filter(id -> id >= 10_000).count());
                    return table.loadAll(ids);
                }));

        // Each batch also requests ten existing, uncached rows, which the filter must not reject.
        Future<?> rebuild = rebuildInBackground(cache);
        for (long batch = 0; batch < 1000; batch++) {
            List<Long> requestedIds = new ArrayList<>(createIdRange(10_000 + batch * 1000, 1000));
            requestedIds.addAll(createIdRange(batch * 10, 10));
            assertThat(cache.getAll(requestedIds)).containsOnlyKeys(createIdRange(batch * 10, 10));
            if (batch % 100 == 99) {
                rebuild.get(60, SECONDS);
                rebuild = rebuildInBackground(cache);
            }
        }
        rebuild.get(60, SECONDS);

        assertThat(absentIdsLoaded).hasValueBetween(1, (long) (errorRate * 1_000_000));
        assertThat(cache.stats().bloomRejections()).isEqualTo(1_000_000 - absentIdsLoaded.get());
    }
}
