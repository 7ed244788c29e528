package io.tiercel.reading;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.awaitResults;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import io.tiercel.CacheClient;
import io.tiercel.OffsetClock;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheEntry;
import io.tiercel.api.CacheException;
import io.tiercel.api.Tier;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.RedisClient;

class BatchTest extends ReadingTestBase {
    private final List<Set<Long>> batches = new CopyOnWriteArrayList<>();

    @BeforeEach
    void insertRows() {
        createIdRange(1, 2000).forEach(id -> table.rows.put(id, "user " + id));
    }

    private Cache<Long, String> createBulkCache() {
        return newCacheBuilder(String.class)
                .bulkLoader(ids -> {
                    batches.add(Set.copyOf(ids));
                    return table.loadAll(ids);
                })
                .build();
    }

    @Test
    void aThousandColdKeysTakeOneLoaderCallAndAFewRoundTrips() {
        RoundTripCounter roundTrips = new RoundTripCounter(redis.server().port());
        try (RedisClient jedis = roundTrips.createJedis()) {
            Cache<Long, String> cache = table.newCacheBuilder(
                            clients.createClient(redis.server().uri(), client -> client.jedis(jedis)))
                    .bulkLoader(table::loadAll)
                    .localSize(0)
                    .build();
            cache.getAll(createIdRange(1001, 1000)); // Loads the scripts into Redis's script cache.

            // Read, lease and fill; the cache's version may be registered again before each of the last two.
            assertThat(roundTrips.countRoundTrips(() ->
                            assertThat(cache.getAll(createIdRange(1, 1000))).hasSize(1000)))
                    .isBetween(1, 5);
            assertThat(table.loadCount).hasValue(2);

            cache.get(1L);
            assertThat(roundTrips.countRoundTrips(() ->
                            assertThat(cache.getAll(createIdRange(1, 1000))).hasSize(1000)))
                    .isLessThanOrEqualTo(1);
            assertThat(table.loadCount).hasValue(2);
        }
    }

    @Test
    void onlyMissesAreLoadedAndTheKeyOrderIsPreserved() {
        Cache<Long, String> cache = createBulkCache();
        cache.get(1L);
        createCache().get(2L);
        batches.clear();

        assertThat(cache.getAll(List.of(4L, 2L, -1L, 1L, 4L, 3L)))
                .containsExactly(entry(4L, "user 4"), entry(2L, "user 2"), entry(1L, "user 1"), entry(3L, "user 3"));
        assertThat(cache.getAll(List.of())).isEmpty();
        assertThat(batches).containsExactly(Set.of(4L, -1L, 3L));
    }

    @Test
    void aKeyThatTheBulkLoaderOmitsIsCachedAsAbsent() {
        table.rows.remove(2L);
        assertThat(createBulkCache().getAll(List.of(1L, 2L))).containsOnlyKeys(1L);

        CacheEntry<String> second = createBulkCache().getEntry(2L);

        assertThat(second.absent()).isTrue();
        assertThat(second.tier()).isEqualTo(Tier.L2);
        assertThat(table.loadCount).hasValue(1);
    }

    @Test
    void aKeyThatTheBulkLoaderAddsIsNotCached() {
        Cache<Long, String> cache = createCache();

        assertThat(cache.getAll(List.of(1L), ids -> Map.of(1L, "asked", 2L, "extra")))
                .containsOnlyKeys(1L);

        assertThat(cache.getIfPresent(2L)).isNull();
    }

    @Test
    void aBulkLoaderThatReturnsNullCachesNoAbsence() {
        Cache<Long, String> cache = createCache();

        assertThatThrownBy(() -> cache.getAll(List.of(1L, 2L), ids -> null))
                .isInstanceOf(CacheException.class)
                .hasMessageContaining("return an empty map");

        assertThat(cache.getAll(List.of(1L, 2L))).hasSize(2);
    }

    @Test
    void aBatchStoresItsOwnKeysBeforeItWaitsForAnotherNode() throws Exception {
        Cache<Long, String> holder = createBulkCache();
        Cache<Long, String> cache = createBulkCache();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> pausedLoad = TestThreads.startTask(() -> holder.get(1L));
        pausePoint.awaitPaused();

        Future<Map<Long, String>> batch = TestThreads.startTask(() -> cache.getAll(List.of(1L, 2L)));
        waitUntil(() -> holder.getIfPresent(2L) != null);
        pausePoint.resume();

        assertThat(awaitResult(batch)).containsOnlyKeys(1L, 2L).containsValue(awaitResult(pausedLoad));
        assertThat(batches).containsExactly(Set.of(1L), Set.of(2L));
    }

    @Test
    void overlappingBatchesInAnyOrderLoadEachKeyOnce() throws Exception {
        List<Cache<Long, String>> caches = List.of(createBulkCache(), createBulkCache(), createBulkCache());
        List<Future<Map<Long, String>>> calls = new ArrayList<>();
        for (int caller = 0; caller < 12; caller++) {
            List<Long> keys = new ArrayList<>(createIdRange(1 + 10L * caller, 100));
            Collections.shuffle(keys, new Random(caller));
            Cache<Long, String> cache = caches.get(caller % caches.size());
            calls.add(TestThreads.startTask(() -> cache.getAll(keys)));
        }

        assertThat(awaitResults(calls)).allSatisfy(values -> assertThat(values).hasSize(100));
        assertThat(batches.stream().flatMap(Set::stream)).containsExactlyInAnyOrderElementsOf(createIdRange(1, 210));
    }

    @Test
    void afterConsecutiveMissesABatchWithACorruptEntryDoesNotWaitForALease() {
        Cache<Long, String> cache = createBulkCache();
        cache.getAll(createIdRange(1, 10));
        createBulkCache().get(11L);
        getJedis().append("user:profile:v1:11", "!");

        assertThat(cache.getAll(createIdRange(11, 10))).hasSize(10);

        assertThat(cache.stats().unreadableEntries()).isEqualTo(1);
        assertThat(cache.stats().lockWaits()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anUnresponsiveDatabaseCostsSequentialLoadsOneTimeoutInTotal(boolean bypassed) {
        OffsetClock clock = new OffsetClock();
        CacheClient client = clients.buildClient(clock.install(CacheClient.builder()));
        AtomicInteger attempts = new AtomicInteger();
        Cache<Long, String> cache = table.newCacheBuilder(client)
                .loader(id -> {
                    attempts.incrementAndGet();
                    clock.advance(Duration.ofSeconds(20));
                    throw new SQLException("no connection");
                })
                .fallback((id, error) -> "guest")
                .build();
        client.bypassReads(bypassed);

        assertThat(cache.getAll(createIdRange(1, 100))).hasSize(100);

        assertThat(attempts.get()).isBetween(1, 2);
    }
}
