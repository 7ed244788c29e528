package io.tiercel.patterns;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tiercel.CacheClient;
import io.tiercel.FakeDatabase;
import io.tiercel.PausePoint;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.UnavailableException;
import io.tiercel.api.WriteQueue;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisServer;
import java.io.InputStream;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.UnifiedJedis;

/** Write-behind when Redis is unavailable, full, restarted or configured to evict. */
class WriteBehindRedisTest extends RedisTestBase {
    private static final String QUEUE_KEY_PREFIX = "tiercel#queue:{user:profile}:";

    private final FakeDatabase database = new FakeDatabase(table);

    @AfterEach
    void recoverDatabase() {
        database.recover();
    }

    private Cache<Long, String> createWriteBehindCache(String uri) {
        return database.newWriteBehindBuilder(clients.createClient(uri)).build();
    }

    private void setRedisConfig(String setting, String value) {
        try (Jedis admin = redis.server().connect()) {
            admin.configSet(setting, value);
        }
    }

    @Test
    void withoutRedisAWriteFailsAndIsNeverReadOrWritten() {
        database.rows.put(1L, "old");
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            Cache<Long, String> cache = createWriteBehindCache(proxy.uri());
            proxy.refuse();

            assertThatThrownBy(() -> cache.put(1L, "new")).isInstanceOf(UnavailableException.class);
            assertThatThrownBy(() -> cache.remove(1L)).isInstanceOf(UnavailableException.class);
            assertThatThrownBy(() -> cache.writeQueue().flush(Duration.ZERO)).isInstanceOf(UnavailableException.class);
            proxy.heal();
            await().ignoreExceptions().until(() -> cache.writeQueue().depth() == 0);
            assertThat(cache.get(1L)).isEqualTo("old");
            assertThat(database.callStartNanos).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"allkeys-lru", "allkeys-lfu", "allkeys-random"})
    void aServerThatCouldEvictTheQueueIsRefused(String policy) {
        setRedisConfig("maxmemory-policy", policy);

        assertThatThrownBy(() -> createWriteBehindCache(redis.server().uri()))
                .isInstanceOf(CacheException.class)
                .hasMessageContainingAll(policy, "noeviction");
    }

    @Test
    void aServerThatWasUnavailableAtBuildIsCheckedByTheFirstPut() {
        setRedisConfig("maxmemory-policy", "allkeys-lru");
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            proxy.refuse();
            Cache<Long, String> cache = createWriteBehindCache(proxy.uri());
            proxy.heal();

            await().untilAsserted(
                            () -> assertThatThrownBy(() -> cache.put(1L, "Ada")).hasMessageContaining("allkeys-lru"));
        }
    }

    @Test
    void theQueueSurvivesTheEvictionOfEveryKeyWithATtl() {
        setRedisConfig("maxmemory-policy", "volatile-lru");
        Cache<Long, String> cache = createWriteBehindCache(redis.server().uri());
        database.startOutage();
        cache.putAll(FakeDatabase.createRows(1, 20, "Ada"));
        assertThat(cache.get(1L)).isEqualTo("Ada");

        setRedisConfig("maxmemory", "1");
        await().until(() -> !getJedis().exists("user:profile:v1:1"));
        setRedisConfig("maxmemory", "0");
        database.recover();
        cache.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);

        assertThat(database.rows).hasSize(20);
    }

    @Test
    void aFullServerRefusesWritesAndIsStillDrained() {
        Cache<Long, String> cache = createWriteBehindCache(redis.server().uri());
        database.startOutage();
        cache.putAll(FakeDatabase.createRows(1, 20, "Ada"));
        setRedisConfig("maxmemory", "1");
        assertThatThrownBy(() -> cache.put(21L, "refused")).isInstanceOf(UnavailableException.class);
        await().until(() -> getJedis().keys("*lock*").isEmpty());

        database.recover();
        cache.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);

        assertThat(database.rows).isEqualTo(FakeDatabase.createRows(1, 20, "Ada"));
    }

    @Test
    void aDrainerThatWasCutOffAndWroteLateRepairsItsKeysAfterItReconnects() throws Exception {
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            CacheClient cutOff = clients.createClient(proxy.uri());
            PausePoint pausePoint = database.pauseNextWrite();
            database.newWriteBehindBuilder(cutOff).build().put(1L, "first");
            pausePoint.awaitPaused();
            proxy.refuse();
            getJedis().keys("*lock*").forEach(getJedis()::del);
            Cache<Long, String> other = createWriteBehindCache(redis.server().uri());
            other.put(1L, "second");
            other.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);

            pausePoint.resume();
            await().until(() -> cutOff.health().pendingInvalidations() > 0);
            assertThat(database.rows).containsEntry(1L, "first");
            proxy.heal();

            await().atMost(FakeDatabase.WAIT_TIMEOUT).until(() -> database.rows.get(1L), "second"::equals);
            await().until(() -> other.get(1L), "second"::equals);
        }
    }

    @Test
    void aPutIsQueuedBeforeItsKeyIsInvalidatedEvenIfTheScriptIsNotCached() {
        Cache<Long, String> cache = createWriteBehindCache(redis.server().uri());
        database.startOutage();
        cache.invalidate(1L);
        long before = countPublishedInvalidations();

        cache.put(1L, "first");
        assertThat(countPublishedInvalidations() - before)
                .as("one too early, and one after the write")
                .isEqualTo(2);
        cache.put(1L, "second");
        assertThat(countPublishedInvalidations() - before).isEqualTo(3);
        database.recover();
    }

    @Test
    void aBatchThatEndsAfterARestartFromASnapshotLeavesNoWriteOutOfTheOrder() throws Exception {
        CacheClient client = createClient();
        Cache<Long, String> cache = database.newWriteBehindBuilder(client).build();
        PausePoint first = database.pauseNextWrite();
        cache.put(1L, "in the snapshot");
        first.awaitPaused();
        redis.server().save();
        PausePoint second = database.pauseNextWrite();
        cache.put(2L, "after it");
        first.resume();
        second.awaitPaused();
        redis.server().kill();
        await().until(() -> client.health().primariesUp() == 0);
        redis.server().restart();
        await().atMost(FakeDatabase.WAIT_TIMEOUT).until(() -> client.health().healthy());

        second.resume();
        await().until(() -> database.rows.containsKey(2L));
        cache.put(1L, "latest");

        await().atMost(FakeDatabase.WAIT_TIMEOUT).until(() -> database.rows.get(1L), "latest"::equals);
    }

    private long countPublishedInvalidations() {
        return Long.parseLong(getJedis().info("commandstats").replaceAll("(?s).*cmdstat_publish:calls=(\\d+).*", "$1"));
    }

    @Test
    void withAnAppendOnlyFileTheQueueSurvivesACrashOfRedis() {
        try (RedisServer server = RedisServer.start("--appendonly", "yes", "--appendfsync", "always")) {
            CacheClient client = clients.createClient(server.uri());
            database.startOutage();
            database.newWriteBehindBuilder(client).build().putAll(FakeDatabase.createRows(1, 20, "Ada"));

            server.kill();
            server.restart();
            database.recover();

            await().atMost(FakeDatabase.WAIT_TIMEOUT).until(() -> database.rows.size() == 20);
            client.close();
        }
    }

    record Position(String film, int seconds) {}

    /** Queued writes persist across a deploy, so the fixture file must never change. */
    @Test
    void aQueueOfFormat1IsStillDecoded() throws Exception {
        UnifiedJedis jedis = getJedis();
        try (InputStream file = getClass().getResourceAsStream("queue-format-1.txt")) {
            for (String line : new String(file.readAllBytes(), UTF_8).lines().toList()) {
                String[] fields = line.split(" ", -1);
                jedis.hset(
                        (QUEUE_KEY_PREFIX + fields[0]).getBytes(UTF_8),
                        fields[1].getBytes(UTF_8),
                        HexFormat.of().parseHex(fields[2]));
                if (fields[0].equals("writes")) {
                    jedis.xadd(QUEUE_KEY_PREFIX + "order", StreamEntryID.NEW_ENTRY, Map.of("id", fields[1]));
                }
            }
        }
        Map<String, Position> rows = new ConcurrentHashMap<>(Map.of("removed", new Position("Heat", 1)));

        WriteQueue<String, Position> queue = createClient()
                .cache("user:profile", String.class, Position.class)
                .ttl(Duration.ofHours(1))
                .writeBehind((values, removals) -> {
                    rows.putAll(values);
                    rows.keySet().removeAll(removals);
                })
                .build()
                .writeQueue();
        queue.flush(FakeDatabase.WAIT_TIMEOUT);

        assertThat(rows)
                .isEqualTo(Map.of("a b:c", new Position("Alien", 42), "zstd", new Position("long ".repeat(4000), 7)));
        assertThat(queue.deadLetters(10))
                .containsExactly(new WriteQueue.DeadLetter<>(
                        "dead", new Position("Ran", -1), "java.sql.SQLException, SQL state 23000"));
    }
}
