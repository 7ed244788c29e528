package io.tiercel.patterns;

import static io.tiercel.TestThreads.runConcurrently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tiercel.CacheClient;
import io.tiercel.FakeDatabase;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import io.tiercel.api.UnavailableException;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Puts with no writer, and puts while Redis is unavailable. */
class PutTest extends RedisTestBase {

    private static Cache<Long, String> buildCacheOnly(CacheClient client) {
        return client.cache("web:cart", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .build();
    }

    private Cache<Long, String> createCacheOnly() {
        return buildCacheOnly(createClient());
    }

    @Test
    void aPutReplacesTheCopyOnAnotherNodeAndARemovalDeletesIt() {
        Cache<Long, String> writer = createCacheOnly();
        Cache<Long, String> reader = createCacheOnly();
        writer.put(1L, "one");
        assertThat(reader.getIfPresent(1L)).isEqualTo("one");

        writer.put(1L, "two");
        await().until(() -> reader.getIfPresent(1L), "two"::equals);
        assertThat(getJedis().ttl("web:cart:v1:1")).isBetween(3500L, 3960L);

        writer.remove(1L);
        await().until(() -> reader.getIfPresent(1L) == null);
    }

    @Test
    void theSecondDeleteOfARemovalSparesALaterPut() {
        Cache<Long, String> cache = buildCacheOnly(
                clients.createClient(redis.server().uri(), builder -> builder.secondDelete(Duration.ofMillis(200))));

        cache.remove(1L);
        cache.put(1L, "kept");

        await().during(Duration.ofMillis(600)).until(() -> cache.getIfPresent(1L), "kept"::equals);
    }

    @Test
    void putsThatRaceLeaveOneOfTheirValuesOnEveryNode() throws Exception {
        List<Cache<Long, String>> caches = List.of(createCacheOnly(), createCacheOnly());

        runConcurrently(4, thread -> {
            for (long key = 0; key < 100; key++) {
                caches.get(thread % 2).put(key, "from " + thread);
                assertThat(caches.get(thread % 2).getIfPresent(key)).isNotNull();
            }
        });

        await().untilAsserted(() -> LongStream.range(0, 100)
                .forEach(key -> assertThat(caches.get(0).getIfPresent(key))
                        .isNotNull()
                        .isEqualTo(caches.get(1).getIfPresent(key))));
    }

    @Test
    void withoutRedisAPutOnlyCacheRefusesPutsAndReadsUntilRedisRecovers() {
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            Cache<Long, String> cache = buildCacheOnly(clients.createClient(proxy.uri()));
            cache.putAll(Map.of(1L, "old", 2L, "old", 3L, "old"));
            assertThat(cache.getIfPresent(2L)).isEqualTo("old");

            proxy.refuse();
            assertThatThrownBy(() -> cache.put(1L, "new"))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("no writer");
            assertThat(cache.remove(3L)).isEqualTo(Invalidation.QUEUED);
            await().untilAsserted(() ->
                    assertThatThrownBy(() -> cache.getIfPresent(2L)).isInstanceOf(UnavailableException.class));

            proxy.heal();
            await().ignoreException(UnavailableException.class).untilAsserted(() -> {
                assertThat(cache.getIfPresent(1L)).isEqualTo("old");
                assertThat(cache.getIfPresent(2L)).isEqualTo("old");
                assertThat(getJedis().exists("web:cart:v1:3")).isFalse();
            });
        }
    }

    @Test
    void withoutRedisAWriteThroughPutReachesTheDatabaseAndLaterTheOtherNodes() {
        FakeDatabase database = new FakeDatabase(table);
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            Cache<Long, String> writer = database.newWriteThroughBuilder(clients.createClient(proxy.uri()))
                    .build();
            Cache<Long, String> reader =
                    database.newWriteThroughBuilder(createClient()).build();
            writer.put(1L, "old");
            assertThat(reader.get(1L)).isEqualTo("old");

            proxy.refuse();
            writer.put(1L, "new");
            assertThat(database.rows).containsEntry(1L, "new");
            assertThat(writer.get(1L)).isEqualTo("new");

            proxy.heal();
            await().until(() -> reader.get(1L), "new"::equals);
        }
    }

    @Test
    void aClientWithNoRedisKeepsPutsInL1() {
        Cache<Long, String> cache = buildCacheOnly(clients.buildClient(CacheClient.builder()));

        cache.putAll(Map.of(1L, "one", 2L, "two"));
        cache.remove(2L);

        assertThat(cache.getIfPresent(1L)).isEqualTo("one");
        assertThat(cache.getIfPresent(2L)).isNull();
    }

    @Test
    void aNullValueIsRefusedWithTheRemedy() {
        assertThatThrownBy(() -> createCacheOnly().put(1L, null))
                .isInstanceOf(NullPointerException.class)
                .hasMessageContaining("use remove");
    }

    @Test
    void putsRefusedInAnOutageDoNotTurnARemovalIntoAClear() {
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            CacheClient client = clients.createClient(proxy.uri(), builder -> builder.maxPendingInvalidations(10));
            Cache<Long, String> cache = buildCacheOnly(client);
            cache.putAll(Map.of(1L, "kept", 2L, "removed"));

            proxy.refuse();
            LongStream.range(100, 120)
                    .forEach(key -> assertThatThrownBy(() -> cache.put(key, "refused"))
                            .isInstanceOf(UnavailableException.class));
            cache.remove(2L);
            proxy.heal();

            await().until(() -> client.health().pendingInvalidations() == 0);
            assertThat(cache.getIfPresent(1L)).isEqualTo("kept");
            assertThat(cache.getIfPresent(2L)).isNull();
        }
    }
}
