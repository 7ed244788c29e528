package io.tiercel.reading;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheEntry;
import io.tiercel.api.CacheException;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CallsTest extends ReadingTestBase {
    @BeforeEach
    void insertRows() {
        table.rows.putAll(Map.of(1L, "Ada", 2L, "Grace", 3L, "Edith"));
    }

    @Test
    void getIfPresentReadsBothTiersAndNeitherLoadsNorWaits() throws Exception {
        Cache<Long, String> loading = createCache();
        Cache<Long, String> other = createCache();
        assertThat(loading.getIfPresent(1L)).isNull();
        assertThat(getJedis().exists(KEY_1)).isFalse();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> load = TestThreads.startTask(() -> loading.get(1L));
        pausePoint.awaitPaused();

        assertThat(loading.getIfPresent(1L)).isNull();
        assertThat(other.getIfPresent(1L)).isNull();
        pausePoint.resume();
        awaitResult(load);

        assertThat(loading.getIfPresent(1L)).isEqualTo("Ada");
        assertThat(other.getIfPresent(1L)).isEqualTo("Ada");
        assertThat(table.loadCount).hasValue(1);
    }

    @Test
    void getFreshSkipsBothTiersAndReplacesTheEntryOnEveryNode() {
        Cache<Long, String> first = createCache();
        Cache<Long, String> second = createCache();
        first.get(1L);
        second.get(1L);
        table.rows.put(1L, "Ada L.");

        assertThat(first.getFresh(1L)).isEqualTo("Ada L.");

        assertThat(first.get(1L)).isEqualTo("Ada L.");
        waitUntil(() -> second.get(1L), "Ada L."::equals);
        assertThat(table.loadCount).hasValue(2);
    }

    @Test
    void getFreshRemovesADeletedRowEvenWhereAbsenceIsNotCached() {
        Cache<Long, String> first = createCache(options -> options.absentTtl(Duration.ZERO));
        Cache<Long, String> second = createCache();
        first.get(1L);
        second.get(1L);
        table.rows.remove(1L);

        assertThat(first.getFresh(1L)).isNull();

        assertThat(first.getIfPresent(1L)).isNull();
        waitUntil(() -> second.getIfPresent(1L) == null);
    }

    @Test
    void getFreshDoesNotJoinAnOlderLoadAndIsNotOverwrittenByIt() throws Exception {
        Cache<Long, String> cache = createCache();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> older = TestThreads.startTask(() -> cache.get(1L));
        pausePoint.awaitPaused();
        table.rows.put(1L, "Ada L.");

        assertThat(cache.getFresh(1L)).isEqualTo("Ada L.");
        pausePoint.resume();
        awaitResult(older);

        assertThat(cache.get(1L)).isEqualTo("Ada L.");
        assertThat(createCache().get(1L)).isEqualTo("Ada L.");
    }

    @Test
    void aReadAfterGetFreshIsNoOlderEvenIfAnotherNodeRefreshesAtTheSameTime() throws Exception {
        Cache<Long, String> first = createCache();
        Cache<Long, String> second = createCache();
        first.get(1L);
        table.rows.put(1L, "Ada L.");
        PausePoint firstPausePoint = table.pauseNextLoad();
        Future<String> fresh = TestThreads.startTask(() -> first.getFresh(1L));
        firstPausePoint.awaitPaused();
        PausePoint secondPausePoint = table.pauseNextLoad();
        Future<Void> laterRead = second.refresh(1L);
        secondPausePoint.awaitPaused();

        firstPausePoint.resume();
        assertThat(awaitResult(fresh)).isEqualTo("Ada L.");

        assertThat(first.getIfPresent(1L)).isNotEqualTo("Ada");
        secondPausePoint.resume();
        awaitResult(laterRead);
        assertThat(first.get(1L)).isEqualTo("Ada L.");
    }

    @Test
    void aFailedGetFreshOrRefreshLeavesTheOldEntry() {
        createCache().get(1L);
        SQLException down = new SQLException("down");
        Cache<Long, String> failing = createCache(options -> options.loader(id -> {
            throw down;
        }));

        assertThatThrownBy(() -> failing.getFresh(1L))
                .isInstanceOf(CacheException.class)
                .hasCause(down);
        assertThatThrownBy(() -> awaitResult(failing.refresh(1L))).hasRootCause(down);

        assertThat(failing.get(1L)).isEqualTo("Ada");
    }

    @Test
    void readersGetTheOldValueWhileARefreshRuns() throws Exception {
        Cache<Long, String> cache = createCache();
        cache.get(1L);
        table.rows.put(1L, "Ada L.");
        PausePoint pausePoint = table.pauseNextLoad();
        Future<Void> refresh = cache.refresh(1L);
        pausePoint.awaitPaused();

        assertThat(cache.get(1L)).isEqualTo("Ada");
        assertThat(createCache().get(1L)).isEqualTo("Ada");
        pausePoint.resume();
        awaitResult(refresh);

        assertThat(cache.get(1L)).isEqualTo("Ada L.");
        assertThat(table.loadCount).hasValue(2);
    }

    @Test
    void getEntryReturnsTheAgeOfAValueThatAnotherNodeLoaded() {
        createCache().get(1L);
        ageUntilFreshFor(KEY_1, Duration.ofMinutes(40));

        CacheEntry<String> entry = createCache().getEntry(1L);

        assertThat(entry).isEqualTo(new CacheEntry<>("Ada", Tier.L2, entry.age(), false));
        assertThat(entry.age()).isBetween(Duration.ofMinutes(19), Duration.ofMinutes(27));
    }

    @Test
    void invalidateAllRemovesOnlyItsKeysFromEveryNode() {
        Cache<Long, String> writer = createCache();
        Cache<Long, String> reader = createCache();
        reader.getAll(createIdRange(1, 3));

        assertThat(writer.invalidateAll(List.of(1L, 2L, 2L))).isEqualTo(Invalidation.DONE);
        assertThat(writer.invalidateAll(List.of())).isEqualTo(Invalidation.DONE);

        waitUntil(() -> reader.stats().l1Size() == 1);
        assertThat(getJedis().keys("user:*")).containsExactly("user:profile:v1:3");
    }

    @Test
    void clearDoesNotAffectOtherCaches() {
        CacheClient client = createClient();
        Cache<Long, String> profiles = table.newCacheBuilder(client).build();
        Cache<Long, String> similarlyNamed = client.cache("user:profiles", Long.class, String.class)
                .ttl(HOUR)
                .build();
        profiles.getAll(createIdRange(1, 3));
        similarlyNamed.get(1L, id -> "kept");

        profiles.clear();

        assertThat(profiles.stats().l1Size()).isZero();
        assertThat(getJedis().keys("user:*")).containsExactly("user:profiles:v1:1");
    }

    @Test
    void aNodeWithNoL1StillInvalidatesTheOtherNodesL1() {
        Cache<Long, String> withoutL1 = createCache(options -> options.localSize(0));
        Cache<Long, String> reader = createCache();
        reader.get(1L);
        withoutL1.get(1L);
        assertThat(withoutL1.getEntry(1L).tier()).isEqualTo(Tier.L2);

        withoutL1.update(1L, () -> table.rows.put(1L, "Ada L."));

        waitUntil(() -> reader.stats().l1Size() == 0);
        assertThat(reader.get(1L)).isEqualTo("Ada L.");
    }

    @Test
    void aClientWithoutRedisHasTheSameCalls() throws Exception {
        Cache<Long, String> cache = table.newCacheBuilder(
                        clients.buildClient(CacheClient.builder().secondDelete(Duration.ZERO)))
                .build();

        assertThat(cache.getIfPresent(1L)).isNull();
        assertThat(cache.getEntry(1L).tier()).isEqualTo(Tier.LOADER);
        assertThat(cache.getEntry(1L).tier()).isEqualTo(Tier.L1);
        assertThat(cache.getAll(List.of(2L, 9L, 1L))).containsExactly(entry(2L, "Grace"), entry(1L, "Ada"));
        cache.update(1L, () -> table.rows.put(1L, "updated"));
        assertThat(cache.get(1L)).isEqualTo("updated");
        table.rows.put(1L, "fresh");
        assertThat(cache.getFresh(1L)).isEqualTo("fresh");
        table.rows.put(1L, "refreshed");
        awaitResult(cache.refresh(1L));
        assertThat(cache.getIfPresent(1L)).isEqualTo("refreshed");
        cache.clear();
        assertThat(cache.getIfPresent(1L)).isNull();
    }

    @Test
    void eachReadIsCountedUnderTheTierThatAnswered() {
        MeterRegistry registry = new SimpleMeterRegistry();
        createCache().get(2L);
        Cache<Long, String> cache = table.newCacheBuilder(
                        clients.createClient(redis.server().uri(), client -> client.meterRegistry(registry)))
                .build();

        List.of(1L, 1L, 1L, 1L, 2L, 9L).forEach(cache::get);

        Map.of("l1", 3.0, "l2", 1.0, "none", 2.0)
                .forEach((tier, reads) -> assertThat(registry.get("cache.gets")
                                .tag("tier", tier)
                                .functionCounter()
                                .count())
                        .as(tier)
                        .isEqualTo(reads));
        assertThat(registry.get("tiercel.load.time").timer().count()).isEqualTo(2);
        assertThat(cache.stats().absences()).isEqualTo(1);
    }
}
