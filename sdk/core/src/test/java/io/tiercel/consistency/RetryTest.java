package io.tiercel.consistency;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.runCommands;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.OffsetClock;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import io.tiercel.api.UnavailableException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetryTest extends ConsistencyTestBase {
    private static Cache<Long, String> buildSessionCache(CacheClient client) {
        return client.cache("web:session", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .build();
    }

    @Test
    void anInvalidationIsQueuedThroughAnOutageOfAnyLength() {
        OffsetClock clock = new OffsetClock();
        CacheClient client = clients.createClient(proxy.uri(), clock::install);
        Cache<Long, String> writer = table.newCacheBuilder(client).build();
        Cache<Long, String> reader = createCache();
        assertThat(writer.invalidate(1L)).isEqualTo(Invalidation.DONE);
        writer.get(1L);

        proxy.refuse();
        assertThat(updateRow(writer, 1)).isEqualTo(Invalidation.QUEUED);
        assertThat(writer.get(1L)).isEqualTo("new");
        assertThat(reader.get(1L)).isEqualTo("old");
        clock.advance(Duration.ofDays(30));
        assertThat(client.health().pendingInvalidations()).isEqualTo(1);

        proxy.heal();
        awaitHealthy(client);
        waitUntil(() -> reader.get(1L), "new"::equals);
    }

    @Test
    void aNodeDoesNotReadAKeyFromRedisWhileItsInvalidationIsPending() {
        CacheClient client = createClient();
        Cache<Long, String> writer = table.newCacheBuilder(client).localSize(0).build();
        writer.getAll(List.of(1L, 2L));
        runCommands(redis.server(), admin -> admin.aclSetUser("default", "-unlink"));

        assertThat(updateRow(writer, 1)).isEqualTo(Invalidation.QUEUED);

        assertThat(getJedis().exists(KEY_1)).isTrue();
        assertThat(writer.get(1L)).isEqualTo("new");
        assertThat(writer.getEntry(2L).tier()).isEqualTo(Tier.L2);
        runCommands(redis.server(), admin -> admin.aclSetUser("default", "+unlink"));
        awaitHealthy(client);
        assertThat(createCache().get(1L)).isEqualTo("new");
    }

    @Test
    void aFullQueueCoalescesIntoAClearOfItsLargestCacheAndDropsNothing() {
        CacheClient client = clients.createClient(proxy.uri(), builder -> builder.maxPendingInvalidations(10));
        Cache<Long, String> writer = table.newCacheBuilder(client).build();
        Cache<Long, String> teams = client.cache("team:name", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .loader(table::load)
                .build();
        Cache<Long, String> reader = createCache();
        createIdRange(1, 100).forEach(id -> table.rows.put(id, "old"));
        reader.getAll(createIdRange(1, 100));
        teams.getAll(List.of(1L, 2L));

        proxy.refuse();
        teams.invalidate(1L);
        createIdRange(1, 100).forEach(id -> updateRow(writer, id));
        assertThat(client.health().pendingInvalidations()).isEqualTo(2);
        proxy.heal();
        awaitHealthy(client);

        waitUntil(() -> reader.getAll(createIdRange(1, 100)), table.rows::equals);
        assertThat(getJedis().keys("team:*")).containsExactly("team:name:v1:2");
    }

    @Test
    void aFullQueueRefusesRemovalsRatherThanClearRedisOnlyValues() {
        CacheClient client = clients.createClient(proxy.uri(), builder -> builder.maxPendingInvalidations(10));
        Cache<Long, String> sessions = buildSessionCache(client);
        List<Cache<Long, String>> others = List.of(
                table.newCacheBuilder(client).build(),
                client.cache("team:name", Long.class, String.class)
                        .ttl(Duration.ofHours(1))
                        .build());
        createIdRange(1, 8).forEach(id -> sessions.put(id, "signed in"));
        proxy.refuse();

        createIdRange(1, 5).forEach(id -> assertThat(sessions.remove(id)).isEqualTo(Invalidation.QUEUED));
        assertThatThrownBy(() -> sessions.remove(6L))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("maxPendingInvalidations");
        others.forEach(cache -> cache.invalidateAll(createIdRange(1, 3)));
        assertThat(client.health().pendingInvalidations()).isLessThanOrEqualTo(10);
        proxy.heal();

        awaitHealthy(client);
        assertThat(createIdRange(1, 8).stream().filter(id -> sessions.getIfPresent(id) != null))
                .containsExactly(6L, 7L, 8L);
    }

    @Test
    void aFullQueueClearsOtherCachesBeforeOneThatHoldsPutValues() {
        CacheClient client = clients.createClient(proxy.uri(), builder -> builder.maxPendingInvalidations(10));
        Cache<Long, String> sessions = buildSessionCache(client);
        createIdRange(1, 8).forEach(id -> sessions.put(id, "signed in"));
        proxy.refuse();

        sessions.invalidateAll(createIdRange(1, 7));
        table.newCacheBuilder(client).build().invalidateAll(createIdRange(1, 4));
        proxy.heal();

        awaitHealthy(client);
        assertThat(getJedis().keys("web:*")).containsExactly("web:session:v1:8");
    }

    @Test
    void aWriteThroughPutReturnsQueued() {
        Cache<Long, String> cache = table.newCacheBuilder(createProxiedClient())
                .writer((values, removals) -> table.rows.putAll(values))
                .build();
        proxy.refuse();

        assertThat(cache.put(1L, "new")).isEqualTo(Invalidation.QUEUED);
        assertThat(cache.get(1L)).isEqualTo("new");
    }

    @Test
    void aReplicaThatDoesNotHoldTheKeyYetCannotConfirmItsInvalidation() {
        Cache<Long, String> cache = createCache();
        proxy.refuse();
        runCommands(redis.server(), admin -> admin.replicaof("127.0.0.1", proxy.port()));

        assertThat(cache.invalidate(1L)).isEqualTo(Invalidation.QUEUED);
    }

    @Test
    void closeReportsUndeliveredInvalidations() {
        CacheClient client = createProxiedClient();
        Cache<Long, String> writer = table.newCacheBuilder(client).build();
        proxy.refuse();
        writer.invalidateAll(List.of(1L, 2L));

        client.close();

        assertThat(client.health().pendingInvalidations()).isEqualTo(2);
    }
}
