package io.tiercel.protection;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.startTasks;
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
import io.tiercel.api.CacheException;
import io.tiercel.api.DeadlineException;
import io.tiercel.api.OverloadException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LoadLimitsTest extends RedisTestBase {

    private final OffsetClock clock = new OffsetClock();

    private CacheClient createClientWithZeroLoadWait() {
        return clients.createClient(
                redis.server().uri(), builder -> clock.install(builder).loadWait(Duration.ZERO));
    }

    private CacheBuilder<Long, String> newCacheBuilder(CacheClient client, String name) {
        return client.cache(name, Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .loader(table::load);
    }

    /** Starts a load of {@code id} that blocks until the returned resource is closed. */
    private AutoCloseable startPausedLoad(Cache<Long, String> cache, long id) throws InterruptedException {
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> read = TestThreads.startTask(() -> cache.get(id));
        pausePoint.awaitPaused();
        return () -> {
            pausePoint.resume();
            read.get(30, SECONDS);
        };
    }

    @Test
    void theCachesConcurrencyLimitRefusesItsOwnLoadsOnly() throws Exception {
        table.rows.put(3L, "Ada");
        CacheClient client = createClientWithZeroLoadWait();
        Cache<Long, String> limited =
                table.newCacheBuilder(client).maxConcurrentLoads(2).build();

        try (AutoCloseable first = startPausedLoad(limited, 1);
                AutoCloseable second = startPausedLoad(limited, 2)) {
            assertThatThrownBy(() -> limited.get(3L))
                    .isInstanceOf(OverloadException.class)
                    .hasMessageContaining("maxConcurrentLoads on the cache");
            assertThat(newCacheBuilder(client, "user:name").build().get(3L)).isEqualTo("Ada");
        }

        assertThat(limited.get(3L)).isEqualTo("Ada");
        assertThat(limited.stats().overloads()).isEqualTo(1);
    }

    @Test
    void theClientsConcurrencyLimitSpansItsCachesAndTheWaitIsBounded() throws Exception {
        Duration wait = Duration.ofMillis(100);
        CacheClient client = clients.createClient(
                redis.server().uri(), builder -> builder.maxConcurrentLoads(1).loadWait(wait));
        Cache<Long, String> names =
                newCacheBuilder(client, "user:name").maxConcurrentLoads(1).build();

        try (AutoCloseable load = startPausedLoad(table.newCacheBuilder(client).build(), 1)) {
            long startedAt = System.nanoTime();
            assertThatThrownBy(() -> names.get(1L))
                    .isInstanceOf(OverloadException.class)
                    .hasMessageContaining("maxConcurrentLoads on the client");
            assertThat(Duration.ofNanos(System.nanoTime() - startedAt)).isGreaterThanOrEqualTo(wait);
        }

        assertThat(names.get(1L, id -> "no permit was lost")).isEqualTo("no permit was lost");
    }

    @Test
    void byDefaultACacheRuns32LoadsAndAClient64() throws Exception {
        CacheClient client = createClientWithZeroLoadWait();
        List<Cache<Long, String>> caches = Stream.of("a:a", "b:b", "c:c")
                .map(name -> newCacheBuilder(client, name).build())
                .toList();
        List<AutoCloseable> loads = new ArrayList<>();

        for (Cache<Long, String> cache : caches.subList(0, 2)) {
            for (long id : createIdRange(1, 32)) {
                loads.add(startPausedLoad(cache, id));
            }
            assertThatThrownBy(() -> cache.get(0L)).hasMessageContaining("already runs 32 loads");
        }
        assertThatThrownBy(() -> caches.get(2).get(0L)).hasMessageContaining("already runs 64 loads");

        for (AutoCloseable load : loads) {
            load.close();
        }
    }

    @Test
    void theRateLimitSpacesLoadsOut() {
        Cache<Long, String> cache =
                table.newCacheBuilder(createClient()).maxLoadsPerSecond(50).build();
        long startedAt = System.nanoTime();

        createIdRange(1, 12).forEach(cache::get);

        assertThat(table.loadCount).hasValue(12);
        assertThat(Duration.ofNanos(System.nanoTime() - startedAt)).isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }

    @Test
    void aLoadPastTheRateIsRefusedButAHitIsNot() {
        table.rows.put(0L, "Ada");
        Cache<Long, String> cache = table.newCacheBuilder(createClientWithZeroLoadWait())
                .maxLoadsPerSecond(1)
                .build();
        cache.get(0L);

        assertThatThrownBy(() -> createIdRange(1, 100).forEach(cache::get))
                .isInstanceOf(OverloadException.class)
                .hasMessageContaining("maxLoadsPerSecond");
        assertThat(cache.get(0L)).isEqualTo("Ada");
    }

    @Test
    void theDefaultDeadlineInterruptsALoaderAndLeavesItsCallerUninterrupted() throws Exception {
        table.rows.put(1L, "Ada");
        Cache<Long, String> cache =
                table.newCacheBuilder(createClientWithZeroLoadWait()).build();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<Boolean> interrupted = TestThreads.startTask(() -> {
            assertThatThrownBy(() -> cache.get(1L))
                    .isInstanceOf(DeadlineException.class)
                    .hasMessageContaining("loadTimeout");
            return Thread.currentThread().isInterrupted();
        });
        pausePoint.awaitPaused();

        clock.advance(Duration.ofSeconds(31));

        assertThat(interrupted.get(30, SECONDS)).isFalse();
        assertThat(cache.get(1L)).isEqualTo("Ada");
    }

    @Test
    void aLoaderThatIgnoresItsTimeoutUnblocksItsCallerButKeepsItsPermit() {
        Semaphore database = new Semaphore(0);
        Cache<Long, String> cache =
                newHangingCacheBuilder(createClientWithZeroLoadWait(), database).build();

        assertThatThrownBy(() -> cache.get(1L)).isInstanceOf(DeadlineException.class);
        assertThatThrownBy(() -> cache.get(2L)).isInstanceOf(OverloadException.class);

        database.release();
        newPoller()
                .ignoreException(CacheException.class)
                .until(() -> cache.get(1L, id -> "on time"), "on time"::equals);
    }

    /** Allows one load at a time. The loader blocks on {@code database} and, like JDBC, ignores interrupts. */
    private CacheBuilder<Long, String> newHangingCacheBuilder(CacheClient client, Semaphore database) {
        return table.newCacheBuilder(client)
                .maxConcurrentLoads(1)
                .loadTimeout(Duration.ofMillis(700))
                .loader(id -> {
                    database.acquireUninterruptibly();
                    return "late";
                });
    }

    @Test
    void anOpenBreakerRefusesAtOnceEvenWhileHungLoadsHoldEveryPermit() {
        Semaphore database = new Semaphore(0);
        Cache<Long, String> cache = newHangingCacheBuilder(createClient(), database)
                .loaderBreaker(1, Duration.ofHours(1))
                .build();
        assertThatThrownBy(() -> cache.get(1L)).isInstanceOf(DeadlineException.class);

        assertThatThrownBy(() -> cache.get(2L))
                .isInstanceOf(OverloadException.class)
                .hasMessageContaining("loaderBreaker");

        database.release();
    }

    @Test
    void theBreakerOpensOnlyAfterConsecutiveFailures() {
        Cache<Long, String> cache = table.newCacheBuilder(createClientWithZeroLoadWait())
                .loaderBreaker(2, Duration.ofHours(1))
                .build();

        failOneLoad(cache);
        cache.get(1L);
        failOneLoad(cache);
        cache.get(2L);
        failOneLoad(cache);
        failOneLoad(cache);

        assertThatThrownBy(() -> cache.get(3L))
                .isInstanceOf(OverloadException.class)
                .hasMessageContaining("loaderBreaker");
        assertThat(table.loadCount).hasValue(2);
    }

    @Test
    void afterItsPauseTheBreakerTriesOneLoadAndThenCloses() throws Exception {
        Cache<Long, String> cache = table.newCacheBuilder(createClientWithZeroLoadWait())
                .loaderBreaker(1, Duration.ofMillis(50))
                .build();
        failOneLoad(cache);
        Thread.sleep(60); // The breaker reads the system's clock.

        try (AutoCloseable trial = startPausedLoad(cache, 1)) {
            assertThatThrownBy(() -> cache.get(2L)).hasMessageContaining("loaderBreaker");
        }

        try (AutoCloseable first = startPausedLoad(cache, 2);
                AutoCloseable second = startPausedLoad(cache, 3)) {
            assertThat(table.loadCount).hasValue(3);
        }
    }

    private static void failOneLoad(Cache<Long, String> cache) {
        assertThatThrownBy(() -> cache.get(-1L, id -> {
                    throw new SQLException("the database is down");
                }))
                .hasCauseInstanceOf(SQLException.class);
    }

    @Test
    void nestedLoadersRunWithAConcurrencyLimitOfOne() throws Exception {
        CacheClient client = clients.createClient(
                redis.server().uri(), builder -> builder.maxConcurrentLoads(1).loadWait(Duration.ofMinutes(1)));
        Cache<Long, String> teams =
                newCacheBuilder(client, "team:name").loader(id -> "team " + id).build();
        Cache<Long, String> users = table.newCacheBuilder(client)
                .loadTimeout(Duration.ofMinutes(1))
                .loader(id -> "in " + teams.get(id))
                .build();

        List<String> values =
                TestThreads.awaitResults(startTasks(16, thread -> (thread % 2 == 0 ? users : teams).get(thread / 2L)));

        assertThat(values).hasSize(16).contains("in team 0", "team 0", "in team 7", "team 7");
    }

    @Test
    void anOuterLoadReleasesItsPermitWhileItWaitsForAnotherLoad() throws Exception {
        CacheClient client = clients.createClient(
                redis.server().uri(), builder -> builder.maxConcurrentLoads(1).loadWait(Duration.ofMinutes(1)));
        Cache<Long, String> teams =
                newCacheBuilder(client, "team:name").loader(id -> "team " + id).build();
        PausePoint outerHasThePermit = new PausePoint();
        Future<String> user = TestThreads.startTask(() -> table.newCacheBuilder(client)
                .build()
                .get(1L, id -> {
                    outerHasThePermit.pause();
                    return "in " + teams.get(7L);
                }));
        outerHasThePermit.awaitPaused();
        Future<String> team = TestThreads.startTask(() -> teams.get(7L));
        waitUntil(() -> getJedis().exists("team:name:v1:7"));

        outerHasThePermit.resume();

        assertThat(user.get(20, SECONDS)).isEqualTo("in team 7");
        assertThat(team.get(20, SECONDS)).isEqualTo("team 7");
    }
}
