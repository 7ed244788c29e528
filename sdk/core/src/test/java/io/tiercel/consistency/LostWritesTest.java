package io.tiercel.consistency;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.runCommands;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import io.tiercel.testkit.RedisSentinel;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

class LostWritesTest extends ConsistencyTestBase {
    private Cache<Long, String> buildTaggedCache(CacheClient client) {
        return table.newCacheBuilder(client).keyTags(id -> List.of("row" + id)).build();
    }

    private static Named<BiConsumer<CacheClient, Cache<Long, String>>> createNamedInvalidation(
            String name, BiConsumer<CacheClient, Cache<Long, String>> invalidation) {
        return Named.of(name, invalidation);
    }

    static Stream<Named<BiConsumer<CacheClient, Cache<Long, String>>>> listInvalidations() {
        return Stream.of(
                createNamedInvalidation("key", (client, cache) -> cache.invalidate(1L)),
                createNamedInvalidation("tag", (client, cache) -> client.invalidateTag("row1")),
                createNamedInvalidation("clear", (client, cache) -> cache.clear()),
                createNamedInvalidation(
                        "more keys than a node remembers",
                        (client, cache) -> cache.invalidateAll(createIdRange(1, 70_000))));
    }

    private void restartFromTheSnapshot(CacheClient survivor) {
        redis.server().kill();
        waitUntil(() -> survivor.health().primariesUp() == 0);
        redis.server().restart();
    }

    @ParameterizedTest
    @MethodSource("listInvalidations")
    void aNodeThatReceivedAnInvalidationReplaysItAfterARestartFromAnOlderSnapshot(
            BiConsumer<CacheClient, Cache<Long, String>> invalidation) {
        CacheClient writer = createClient();
        CacheClient observer = createClient();
        Cache<Long, String> cache = buildTaggedCache(observer);
        cache.get(1L);
        redis.server().save();
        table.rows.put(1L, "new");
        invalidation.accept(writer, buildTaggedCache(writer));
        waitUntil(() -> cache.get(1L), "new"::equals);
        writer.close();

        restartFromTheSnapshot(observer);

        waitUntil(() -> {
            assertThat(cache.get(1L)).isEqualTo("new");
            return observer.health().healthy();
        });
        assertThat(buildTaggedCache(createClient()).get(1L)).isEqualTo("new");
    }

    @Test
    void anEntryThatWasNotInvalidatedSurvivesTheRestart() {
        CacheClient client = createClient();
        Cache<Long, String> cache = table.newCacheBuilder(client).localSize(0).build();
        cache.getAll(List.of(1L, 2L));
        redis.server().save();
        updateRow(cache, 1);

        restartFromTheSnapshot(client);
        awaitHealthy(client);

        assertThat(cache.get(1L)).isEqualTo("new");
        assertThat(cache.getEntry(2L).tier()).isEqualTo(Tier.L2);
    }

    @Test
    void aFailoverToAReplicaThatMissedTheInvalidationDoesNotRestoreTheValue() {
        try (RedisSentinel sentinel = RedisSentinel.start()) {
            Cache<Long, String> cache = table.newCacheBuilder(clients.createClient(sentinel.uri()))
                    .localSize(0)
                    .build();
            cache.getAll(List.of(1L, 2L));
            sentinel.awaitReplication();
            runCommands(sentinel.awaitPrimary(), admin -> {
                admin.aclSetUser("default", "-psync", "-sync");
                admin.clientKill(ClientKillParams.clientKillParams().type(ClientType.REPLICA));
            });
            assertThat(updateRow(cache, 1)).isEqualTo(Invalidation.DONE);
            assertThat(sentinel.replica().jedis().exists(KEY_1)).isTrue();

            sentinel.killPrimary();

            waitUntil(() -> {
                boolean onTheSuccessor = cache.getEntry(2L).tier() == Tier.L2;
                assertThat(cache.get(1L)).isEqualTo("new");
                return onTheSuccessor;
            });
            waitUntil(() -> cache.getEntry(1L).tier() == Tier.L2);
            assertThat(cache.get(1L)).isEqualTo("new");
        }
    }
}
