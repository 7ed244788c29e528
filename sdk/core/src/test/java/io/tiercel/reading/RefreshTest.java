package io.tiercel.reading;

import static io.tiercel.TestSupport.ageUntilFreshFor;
import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.ClientExtension;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheEntry;
import io.tiercel.api.Tier;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RefreshTest extends ReadingTestBase {
    private static final Duration PAST_ITS_TTL = Duration.ofMinutes(-1);

    private final AtomicLong clock = new AtomicLong();

    private Cache<Long, String> createCacheWithStaleWindow() {
        return createCache(options -> options.staleFor(HOUR));
    }

    /** Leaves "old" in Redis, and "new" in the table. */
    private void cacheOldValue(long id, Duration freshFor) {
        createCacheWithStaleWindow().get(id, key -> "old");
        ageUntilFreshFor("user:profile:v1:" + id, freshFor);
        table.rows.put(id, "new");
    }

    private CacheClient createClientWithTestClock() {
        return clients.buildClient(ClientExtension.withTimeSource(CacheClient.builder(), clock::get));
    }

    @Test
    void withALoadTimeoutEveryNodeGetsTheStaleValueAtOnceWhileOneRefreshes() throws Exception {
        cacheOldValue(1, PAST_ITS_TTL);
        List<Cache<Long, String>> caches = Stream.of(10, 10, 0)
                .map(size -> createCache(
                        options -> options.staleFor(HOUR).loadTimeout(HOUR).localSize(size)))
                .toList();
        PausePoint pausePoint = table.pauseNextLoad();

        for (int round = 0; round < 50; round++) {
            for (Cache<Long, String> cache : caches) {
                assertThat(cache.getEntry(1L)).returns("old", CacheEntry::value).returns(true, CacheEntry::stale);
            }
        }
        pausePoint.awaitPaused();
        pausePoint.resume();

        caches.forEach(cache -> waitUntil(() -> cache.get(1L), "new"::equals));
        assertThat(table.loadCount).hasValue(1);
        assertThat(caches)
                .allSatisfy(cache -> assertThat(cache.stats().misses()).isZero());
    }

    @Test
    void aPerCallLoaderRefreshesOnTheCallersThreadWhileOthersGetTheStaleValue() throws Exception {
        cacheOldValue(1, PAST_ITS_TTL);
        Cache<Long, String> cache = createCacheWithStaleWindow();
        PausePoint pausePoint = table.pauseNextLoad();
        AtomicReference<Thread> caller = new AtomicReference<>();
        Future<String> refreshing = TestThreads.startTask(() -> {
            caller.set(Thread.currentThread());
            return cache.get(1L, id -> table.load(id) + " on its thread: " + (Thread.currentThread() == caller.get()));
        });
        pausePoint.awaitPaused();

        assertThat(cache.get(1L, table::load)).isEqualTo("old");
        assertThat(createCacheWithStaleWindow().get(1L, table::load)).isEqualTo("old");
        pausePoint.resume();

        assertThat(awaitResult(refreshing)).isEqualTo("new on its thread: true");
        assertThat(table.loadCount).hasValue(1);
    }

    @Test
    void anInvalidatedValueIsNeverServedAsStale() {
        cacheOldValue(1, PAST_ITS_TTL);
        Cache<Long, String> cache = createCacheWithStaleWindow();
        assertThat(cache.getIfPresent(1L)).isEqualTo("old");

        cache.invalidate(1L);

        assertThat(cache.get(1L)).isEqualTo("new");
    }

    @Test
    void aNodeWithNoStaleWindowLoadsAValueThatOthersMayStillServe() {
        cacheOldValue(1, PAST_ITS_TTL);

        assertThat(createCache().getEntry(1L)).returns("new", CacheEntry::value).returns(false, CacheEntry::stale);
    }

    @Test
    void aRefreshThatFindsNoRowRemovesTheStaleValue() {
        cacheOldValue(1, PAST_ITS_TTL);
        table.rows.clear();
        Cache<Long, String> cache = createCacheWithStaleWindow();

        assertThat(cache.get(1L)).isNull();

        assertThat(cache.getIfPresent(1L)).isNull();
    }

    @Test
    void theStaleKeysOfABatchAreRefreshedInOneCall() {
        cacheOldValue(1, PAST_ITS_TTL);
        cacheOldValue(2, PAST_ITS_TTL);
        List<Set<Long>> batches = new CopyOnWriteArrayList<>();
        Cache<Long, String> cache =
                createCache(options -> options.staleFor(HOUR).bulkLoader(ids -> {
                    batches.add(Set.copyOf(ids));
                    return table.loadAll(ids);
                }));

        assertThat(cache.getAll(List.of(1L, 2L)).values()).containsExactly("new", "new");

        assertThat(batches).containsExactly(Set.of(1L, 2L));
    }

    @Test
    void aKeyReadShortlyBeforeItsTtlIsRefreshedAndOneReadEarlierIsNot() {
        cacheOldValue(1, Duration.ofMinutes(30));
        cacheOldValue(2, Duration.ofMinutes(2));
        Cache<Long, String> cache = createCache();

        assertThat(cache.get(1L)).isEqualTo("old");
        assertThat(cache.getEntry(2L)).returns("new", CacheEntry::value).returns(false, CacheEntry::stale);

        assertThat(cache.get(1L)).isEqualTo("old");
        assertThat(table.loadCount).hasValue(1);
    }

    @Test
    void withBackgroundRefreshesAHotKeyNeverMissesOverManyTtls() {
        table.rows.put(1L, "Ada");
        Cache<Long, String> cache = table.newCacheBuilder(createClientWithTestClock())
                .loadTimeout(Duration.ofDays(1))
                .build();
        cache.get(1L);

        for (int step = 0; step < 150; step++) {
            clock.addAndGet(Duration.ofMinutes(2).toNanos());
            // After an hour, every entry is due for a refresh.
            newPoller()
                    .pollDelay(Duration.ZERO)
                    .until(() -> cache.getEntry(1L).age().toMinutes() < 60);
        }

        assertThat(cache.stats().misses()).isEqualTo(1);
        // The clock also advances during loads, and a slow load moves the refresh earlier, by up to half of the TTL.
        assertThat(table.loadCount).hasValueBetween(5, 11);
    }

    @Test
    void aFailedRefreshKeepsTheOldValueAndIsRetriedAfterASecond() {
        Cache<Long, String> cache = table.newCacheBuilder(createClientWithTestClock())
                .staleFor(HOUR)
                .build();
        cache.get(1L, id -> "old");
        AtomicInteger attempts = new AtomicInteger();
        clock.set(Duration.ofMinutes(70).toNanos());
        waitUntil(() -> cache.getIfPresent(1L) != null && cache.stats().staleReads() > 0);

        for (int read = 0; read < 20; read++) {
            assertThat(cache.get(1L, id -> {
                        throw new SQLException("failure " + attempts.incrementAndGet());
                    }))
                    .isEqualTo("old");
        }
        assertThat(attempts).hasValue(1);

        clock.addAndGet(Duration.ofSeconds(1).toNanos());
        assertThat(cache.get(1L, id -> "new")).isEqualTo("new");
    }

    @Test
    void pastTheStaleWindowAReadWaitsForTheLoader() {
        table.rows.put(1L, "new");
        Cache<Long, String> cache = table.newCacheBuilder(createClientWithTestClock())
                .staleFor(HOUR)
                .build();
        cache.get(1L, id -> "old");

        clock.set(Duration.ofMinutes(127).toNanos());

        assertThat(cache.getEntry(1L)).returns("new", CacheEntry::value).returns(Tier.LOADER, CacheEntry::tier);
    }
}
