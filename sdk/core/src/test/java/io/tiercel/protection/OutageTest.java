package io.tiercel.protection;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.runCommands;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.startTasks;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.RedisTestBase;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheEntry;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisCluster;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

class OutageTest extends RedisTestBase {
    private static final Duration SHORT_TIMEOUT = Duration.ofMillis(400);

    private final AtomicLong unreadId = new AtomicLong(1000);

    private CacheClient createClientWithShortTimeout(String uri) {
        return clients.createClient(uri, builder -> builder.redisTimeout(SHORT_TIMEOUT));
    }

    private long insertRow() {
        long id = unreadId.incrementAndGet();
        table.rows.put(id, "row " + id);
        return id;
    }

    /** Were each read to wait for Redis's timeout, these would take 80 s. */
    private void assertReadsDoNotWaitForRedis(Cache<Long, String> cache) {
        long startedAt = System.nanoTime();
        for (int i = 0; i < 200; i++) {
            long id = insertRow();
            assertThat(cache.get(id)).isEqualTo("row " + id);
        }
        assertThat(cache.getAll(List.of(insertRow(), -1L, insertRow()))).hasSize(2);
        assertThat(Duration.ofNanos(System.nanoTime() - startedAt)).isLessThan(Duration.ofSeconds(20));
    }

    private void assertRedisIsUsedAgain(CacheClient client, Cache<Long, String> cache) {
        waitUntil(() -> {
            long id = insertRow();
            return cache.get(id) != null && getJedis().exists("user:profile:v1:" + id);
        });
        awaitHealthy(client);
    }

    private void assertReadsContinueDuringFault(String uri, Runnable fault, Runnable repair) {
        CacheClient client = createClientWithShortTimeout(uri);
        Cache<Long, String> cache = table.newCacheBuilder(client).build();
        assertRedisIsUsedAgain(client, cache);

        fault.run();
        assertReadsDoNotWaitForRedis(cache);

        repair.run();
        assertRedisIsUsedAgain(client, cache);
    }

    @Test
    void readsContinueWhileRedisIsDown() {
        RedisServer server = redis.server();
        assertReadsContinueDuringFault(server.uri(), server::kill, server::restart);
    }

    @Test
    void readsContinueWhileRedisIsFrozen() {
        RedisServer server = redis.server();
        assertReadsContinueDuringFault(server.uri(), server::freeze, server::thaw);
    }

    @Test
    void readsContinueWhileRedisIsSlowerThanItsTimeout() {
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            assertReadsContinueDuringFault(proxy.uri(), () -> proxy.delay(SHORT_TIMEOUT.multipliedBy(2)), proxy::heal);
        }
    }

    @Test
    void readsContinueWhileRedisIsOutOfMemory() {
        assertReadsContinueDuringFault(redis.server().uri(), () -> limitMemory("1"), () -> limitMemory("0"));
    }

    private void limitMemory(String bytes) {
        runCommands(redis.server(), admin -> admin.configSet("maxmemory", bytes));
    }

    @Test
    void aFullRedisStillServesItsEntriesAndAcceptsInvalidations() {
        table.rows.put(1L, "Ada");
        Cache<Long, String> writer = createCache();
        Cache<Long, String> reader = createCache();
        writer.get(1L);

        limitMemory("1");

        assertThat(reader.getEntry(1L).tier()).isEqualTo(Tier.L2);
        assertThat(writer.update(1L, () -> table.rows.put(1L, "Grace"))).isEqualTo(Invalidation.DONE);
        waitUntil(() -> reader.get(1L), "Grace"::equals);
    }

    @Test
    void readsContinueWhileRedisIsReadOnlyAndInvalidationsAreQueued() {
        table.rows.put(1L, "Ada");
        CacheClient client = createClient();
        Cache<Long, String> cache = table.newCacheBuilder(client).build();
        cache.get(1L);

        try (FaultProxy lostPrimary = FaultProxy.to(redis.server())) {
            lostPrimary.blackHole();
            runCommands(redis.server(), admin -> admin.replicaof("127.0.0.1", lostPrimary.port()));

            assertReadsDoNotWaitForRedis(cache);
            assertThat(cache.update(1L, () -> table.rows.put(1L, "Grace"))).isEqualTo(Invalidation.QUEUED);
            assertThat(cache.get(1L)).isEqualTo("Grace");

            runCommands(redis.server(), Jedis::replicaofNoOne);
        }
        assertRedisIsUsedAgain(client, cache);
        assertThat(createCache().get(1L)).isEqualTo("Grace");
    }

    @Test
    void aClientStartsAndReadsWhileRedisIsStillLoading() throws Exception {
        // A loading server replies after each 2 MB.
        try (RedisServer server = RedisServer.start("--rdbcompression", "no", "--key-load-delay", "200000")) {
            server.jedis().eval("for i = 1, 60 do redis.call('SETRANGE', 'filler' .. i, 2200000, 'x') end");
            server.save();
            server.kill();
            Future<?> restart = TestThreads.startTask(() -> {
                server.restart();
                return true;
            });
            newPoller()
                    .ignoreExceptions()
                    .until(() -> server.jedis().info("persistence").contains("\nloading:1"));

            CacheClient client = clients.createClient(server.uri());
            Cache<Long, String> cache = table.newCacheBuilder(client).build();
            assertReadsDoNotWaitForRedis(cache);
            assertThat(client.health().problem()).contains("LOADING");

            // Only some versions accept CONFIG while loading, so the slow load is aborted.
            server.kill();
            waitUntil(restart::isDone);
        }
    }

    @Test
    void aClientStartsWithoutRedisAndConnectsLater() {
        redis.server().kill();

        CacheClient client = createClientWithShortTimeout(redis.server().uri());
        Cache<Long, String> cache = table.newCacheBuilder(client).build();

        assertReadsDoNotWaitForRedis(cache);
        assertThat(client.health().healthy()).isFalse();
        assertThat(client.health().problem()).contains(":" + redis.server().port(), "refused");
        redis.server().restart();
        assertRedisIsUsedAgain(client, cache);
        assertThat(client.lock("report").call(Duration.ofSeconds(30), () -> "ran"))
                .isEqualTo("ran");
    }

    @Test
    void aClientStartsWhileRedisIsFrozen() {
        redis.server().freeze();

        CacheClient client = createClientWithShortTimeout(redis.server().uri());
        Cache<Long, String> cache = table.newCacheBuilder(client).build();

        assertReadsDoNotWaitForRedis(cache);
        redis.server().thaw();
        assertRedisIsUsedAgain(client, cache);
    }

    @Test
    void oneFrozenClusterPrimaryLeavesTheOthersInUse() {
        try (RedisCluster cluster = RedisCluster.start()) {
            List<Long> ids = Stream.generate(this::insertRow).limit(30).toList();
            CacheClient client = createClientWithShortTimeout(cluster.uri());
            Cache<Long, String> cache =
                    table.newCacheBuilder(client).localSize(0).build();
            RedisServer frozen = cluster.primaries().get(0);
            List<Tier> expected = ids.stream()
                    .map(id -> cluster.primaryOf("user:profile:v1:" + id).equals(frozen) ? Tier.LOADER : Tier.L2)
                    .toList();
            Callable<List<Tier>> tiers =
                    () -> ids.stream().map(id -> cache.getEntry(id).tier()).toList();
            waitUntil(tiers, all -> !all.contains(Tier.LOADER));

            frozen.freeze();

            assertReadsDoNotWaitForRedis(cache);
            assertThat(expected).contains(Tier.LOADER, Tier.L2);
            waitUntil(tiers, expected::equals);
            waitUntil(() -> client.health().primariesUp() == 2);
            frozen.thaw();
            waitUntil(tiers, all -> !all.contains(Tier.LOADER));
        }
    }

    @Test
    void aMillionReadsOfHotKeysInAnOutageNeverExceedTheConcurrencyLimit() throws Exception {
        int concurrencyLimit = 4;
        AtomicInteger running = new AtomicInteger();
        AtomicInteger maxRunning = new AtomicInteger();
        CacheClient client =
                clients.createClient(redis.server().uri(), builder -> builder.loadWait(Duration.ofMinutes(1)));
        Cache<Long, String> cache = client.cache("user:profile", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .maxConcurrentLoads(concurrencyLimit)
                .loader(id -> {
                    maxRunning.accumulateAndGet(running.incrementAndGet(), Math::max);
                    Thread.sleep(5);
                    running.decrementAndGet();
                    return "row " + id;
                })
                .build();
        redis.server().kill();
        waitUntil(() -> !client.health().busUp());

        List<Long> wrongResults = TestThreads.awaitResults(startTasks(
                16,
                thread -> new Random(thread)
                        .longs(62_500, 0, 100)
                        .filter(id -> !cache.get(id).equals("row " + id))
                        .count()));

        assertThat(wrongResults).containsOnly(0L);
        assertThat(cache.stats().reads()).isEqualTo(1_000_000);
        assertThat(maxRunning).hasValueBetween(2, concurrencyLimit);
    }

    @Test
    void theBypassSendsReadsToTheLoaderWhileInvalidationsContinue() {
        table.rows.put(1L, "Ada");
        CacheClient client = createClient();
        Cache<Long, String> bypassed = table.newCacheBuilder(client).build();
        Cache<Long, String> other = createCache();
        bypassed.get(1L);
        other.get(1L);
        table.rows.put(1L, "changed behind the cache");

        client.bypassReads(true);

        assertThat(client.health().bypassed()).isTrue();
        assertThat(bypassed.get(1L)).isEqualTo("changed behind the cache");
        assertThat(bypassed.getAll(List.of(1L))).containsValue("changed behind the cache");
        assertThat(bypassed.async().get(1L).join()).isEqualTo("changed behind the cache");
        assertThat(other.get(1L)).isEqualTo("Ada");
        assertThat(bypassed.update(1L, () -> table.rows.put(1L, "Grace"))).isEqualTo(Invalidation.DONE);
        waitUntil(() -> other.get(1L), "Grace"::equals);

        client.bypassReads(false);

        assertThat(bypassed.getEntry(1L))
                .extracting(CacheEntry::value, CacheEntry::tier)
                .containsExactly("Grace", Tier.L2);
    }
}
