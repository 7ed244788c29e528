package io.tiercel.protection;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.scanKeys;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tiercel.CacheClient;
import io.tiercel.OffsetClock;
import io.tiercel.PausePoint;
import io.tiercel.RedisTestBase;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.CacheEntry;
import io.tiercel.api.OverloadException;
import io.tiercel.api.Tier;
import io.tiercel.testkit.FaultProxy;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The results of reads when the database fails or the concurrency limit is reached. */
class DegradedReadsTest extends RedisTestBase {

    private final OffsetClock clock = new OffsetClock();
    private final AtomicBoolean databaseDown = new AtomicBoolean();

    @BeforeEach
    void insertRow() {
        table.rows.put(1L, "Ada");
    }

    private CacheBuilder<Long, String> newCacheBuilder(CacheClient client) {
        return table.newCacheBuilder(client).loader(id -> {
            if (databaseDown.get()) {
                throw new SQLException("the database is down");
            }
            return table.load(id);
        });
    }

    private CacheClient createClientWithOnePermit(String uri) {
        return clients.createClient(
                uri, builder -> builder.maxConcurrentLoads(1).loadWait(Duration.ZERO));
    }

    private PausePoint occupyPermit(Cache<Long, String> cache) throws InterruptedException {
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> _ = TestThreads.startTask(() -> cache.get(99L));
        pausePoint.awaitPaused();
        return pausePoint;
    }

    @Test
    void anExpiredValueIsServedForAFailedLoadWithinStaleOnError() {
        Cache<Long, String> cache = newCacheBuilder(clients.buildClient(clock.install(CacheClient.builder())))
                .staleOnError(Duration.ofHours(1))
                .build();
        cache.get(1L);
        databaseDown.set(true);

        clock.advance(Duration.ofMinutes(90));
        assertThat(cache.getEntry(1L))
                .extracting(CacheEntry::value, CacheEntry::stale)
                .containsExactly("Ada", true);

        clock.advance(Duration.ofMinutes(40));
        assertThatThrownBy(() -> cache.getEntry(1L)).hasCauseInstanceOf(SQLException.class);
    }

    @Test
    void anotherNodeFindsTheExpiredValueInRedisUntilItIsInvalidated() {
        UnaryOperator<CacheBuilder<Long, String>> withShortWindow =
                builder -> builder.ttl(Duration.ofMillis(50)).staleOnError(Duration.ofHours(1));
        withShortWindow.apply(newCacheBuilder(createClient())).build().get(1L);
        databaseDown.set(true);
        Cache<Long, String> other = withShortWindow
                .apply(newCacheBuilder(createClient()))
                .localSize(0)
                .build();

        waitUntil(() -> other.getEntry(1L).stale());
        assertThat(other.get(1L)).isEqualTo("Ada");

        other.invalidate(1L);
        assertThatThrownBy(() -> other.get(1L)).hasCauseInstanceOf(SQLException.class);
    }

    @Test
    void theFallbackAnswersAFailedLoadAndIsNeverCached() {
        Cache<Long, String> cache = newCacheBuilder(createClient())
                .fallback((id, error) -> id + ": " + error.getCause().getMessage())
                .build();
        databaseDown.set(true);

        assertThat(cache.getEntry(1L))
                .extracting(CacheEntry::value, CacheEntry::tier)
                .containsExactly("1: the database is down", Tier.FALLBACK);
        assertThat(cache.getAll(List.of(1L, 2L))).containsOnlyKeys(1L, 2L);
        assertThat(cache.async().get(1L).join()).isEqualTo("1: the database is down");
        assertThat(scanKeys(redis.server(), "user:profile:*")).isEmpty();
        assertThat(cache.stats().fallbacks()).isEqualTo(4);

        databaseDown.set(false);
        assertThat(cache.get(1L)).isEqualTo("Ada");
    }

    @Test
    void theFallbackReceivesTheOverloadException() throws Exception {
        Cache<Long, String> cache = newCacheBuilder(
                        createClientWithOnePermit(redis.server().uri()))
                .fallback((id, error) -> error.getClass().getSimpleName())
                .build();
        PausePoint permit = occupyPermit(cache);

        assertThat(cache.get(1L)).isEqualTo("OverloadException");

        permit.resume();
    }

    @Test
    void aCutOffNodeAtTheLoadLimitRefusesRatherThanServeItsOldEntry() throws Exception {
        CacheClient client = createClientWithOnePermit(redis.server().uri());
        Cache<Long, String> cache = newCacheBuilder(client).build();
        cache.get(1L);
        redis.server().kill();
        waitUntil(() -> !client.health().busUp());
        PausePoint permit = occupyPermit(cache);

        waitUntil(() -> catchThrowable(() -> cache.get(1L)) instanceof OverloadException);

        assertThat(cache.stats().cutOffReads()).isZero();
        permit.resume();
    }

    @Test
    void withStaleOnErrorACutOffNodeServesItsOldEntryMarkedAndCountedOnlyAtTheLoadLimit() throws Exception {
        CacheClient client = createClientWithOnePermit(redis.server().uri());
        Cache<Long, String> cache =
                newCacheBuilder(client).staleOnError(Duration.ofHours(1)).build();
        cache.get(1L);
        redis.server().kill();
        table.rows.put(1L, "Grace");
        waitUntil(() -> !client.health().busUp());
        PausePoint permit = occupyPermit(cache);

        CacheEntry<String> entry = waitUntil(() -> cache.getEntry(1L), CacheEntry::stale);

        assertThat(entry).extracting(CacheEntry::value, CacheEntry::tier).containsExactly("Ada", Tier.L1);
        assertThat(cache.stats().cutOffReads()).isEqualTo(1);
        assertThatThrownBy(() -> cache.get(2L)).isInstanceOf(OverloadException.class);
        permit.resume();
        waitUntil(() -> cache.get(1L), "Grace"::equals);
    }

    @Test
    void aNodeThatResubscribesNeverServesItsEarlierEntries() throws Exception {
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            CacheClient client = createClientWithOnePermit(proxy.uri());
            Cache<Long, String> cache =
                    newCacheBuilder(client).staleOnError(Duration.ofHours(1)).build();
            cache.get(1L);
            proxy.refuse();
            newCacheBuilder(createClient()).build().update(1L, () -> table.rows.put(1L, "Grace"));
            waitUntil(() -> !client.health().busUp());
            proxy.heal();
            awaitHealthy(client);
            PausePoint permit = occupyPermit(cache);

            assertThatThrownBy(() -> cache.get(1L)).isInstanceOf(OverloadException.class);

            permit.resume();
        }
    }

    @Test
    void aBypassedNodeServesNothingFromTheCacheEvenWhenItCannotLoad() throws Exception {
        CacheClient client = createClientWithOnePermit(redis.server().uri());
        Cache<Long, String> cache =
                newCacheBuilder(client).staleOnError(Duration.ofHours(1)).build();
        cache.get(1L);
        client.bypassReads(true);

        databaseDown.set(true);
        assertThatThrownBy(() -> cache.get(1L)).hasCauseInstanceOf(SQLException.class);

        databaseDown.set(false);
        PausePoint permit = occupyPermit(cache);
        assertThatThrownBy(() -> cache.get(1L)).isInstanceOf(OverloadException.class);
        permit.resume();
    }
}
