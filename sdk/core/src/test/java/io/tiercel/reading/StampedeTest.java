package io.tiercel.reading;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.startWaitingCallers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;

class StampedeTest extends ReadingTestBase {
    @BeforeEach
    void insertRow() {
        table.rows.put(1L, "Ada");
    }

    @Test
    void fourNodesOfFiftyThreadsLoadEachColdKeyOnce() throws Exception {
        List<Long> keys = createIdRange(1, 10);
        keys.forEach(id -> table.rows.put(id, "user " + id));
        CyclicBarrier startBarrier = new CyclicBarrier(200);
        List<Future<List<String>>> callers = new ArrayList<>();
        for (Cache<Long, String> cache :
                Stream.generate(this::createCache).limit(4).toList()) {
            for (int thread = 0; thread < 50; thread++) {
                callers.add(TestThreads.startTask(() -> {
                    List<String> values = new ArrayList<>();
                    for (Long key : keys) {
                        startBarrier.await();
                        values.add(cache.get(key));
                    }
                    return values;
                }));
            }
        }

        assertThat(awaitResults(callers))
                .containsOnly(keys.stream().map(table.rows::get).toList());
        assertThat(table.loadCount).hasValue(keys.size());
    }

    @Test
    void aLoadThatAnotherNodeWaitsForEndsWithAMessage() throws Exception {
        Cache<Long, String> holder = createCache();
        Cache<Long, String> waiter = createCache();
        List<String> messages = new CopyOnWriteArrayList<>();
        JedisPubSub listener = new JedisPubSub() {
            @Override
            public void onMessage(String channel, String message) {
                messages.add(message);
            }
        };
        Future<Void> listening = TestThreads.startTask(() -> {
            getJedis().subscribe(listener, "tiercel#bus:0");
            return null;
        });
        waitUntil(listener::isSubscribed);
        holder.get(2L);
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> load = TestThreads.startTask(() -> holder.get(1L));
        pausePoint.awaitPaused();
        List<Future<String>> callers = startWaitingCallers(1, () -> waiter.get(1L));

        pausePoint.resume();

        assertThat(awaitResults(callers)).containsOnly(awaitResult(load));
        waitUntil(() -> !messages.isEmpty());
        assertThat(messages).singleElement().asString().endsWith("\nw user:profile 1");
        listener.unsubscribe();
        awaitResult(listening);
    }

    @Test
    void aSlowHolderKeepsItsLockPastTheWatchdogTimeoutAndThenReleasesIt() throws Exception {
        Cache<Long, String> holder = createCache();
        Cache<Long, String> waiter = createCache();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> load = TestThreads.startTask(() -> holder.get(1L));
        pausePoint.awaitPaused();
        waitUntil(() -> findLoadLockKeys().size() == 1);
        List<Future<String>> callers = startWaitingCallers(3, () -> waiter.get(1L));

        newPoller().during(Duration.ofMillis(4500)).until(() -> table.loadCount.get() == 1);
        pausePoint.resume();

        assertThat(awaitResults(callers)).containsOnly(awaitResult(load));
        assertThat(table.loadCount).hasValue(1);
        waitUntil(() -> findLoadLockKeys().isEmpty());
    }

    @Test
    void whenRedisRefusesTheLockTheLeaseIsRenewedAndTheReadSucceeds() throws Exception {
        try (Jedis admin = redis.server().connect()) {
            admin.aclSetUser("default", "-hincrby"); // Redisson's lock is a hash.
            Cache<Long, String> holder = createCache();
            Cache<Long, String> waiter = createCache();
            PausePoint pausePoint = table.pauseNextLoad();
            Future<String> load = TestThreads.startTask(() -> holder.get(1L));
            pausePoint.awaitPaused();
            List<Future<String>> callers = startWaitingCallers(3, () -> waiter.get(1L));

            waitUntil(() -> !admin.aclLog().isEmpty());
            long refusedAt = EntryHeader.read(getStoredBytes(KEY_1)).leaseRenewedAt();
            waitUntil(() -> EntryHeader.read(getStoredBytes(KEY_1)).leaseRenewedAt() > refusedAt + 500);
            pausePoint.resume();

            assertThat(awaitResult(load)).isEqualTo("Ada");
            assertThat(awaitResults(callers)).containsOnly("Ada");
            assertThat(table.loadCount).hasValue(1);
        }
    }

    @Test
    void aHolderInterruptedWhileAcquiringItsLockLeavesNoLockAndFailsNoOtherCaller() throws Exception {
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            Cache<Long, String> cache =
                    table.newCacheBuilder(clients.createClient(proxy.uri())).build();
            cache.get(2L);
            proxy.delay(Duration.ofMillis(100)); // Redis grants the lock before the node receives the reply.
            PausePoint pausePoint = table.pauseNextLoad();
            FutureTask<Boolean> load = new FutureTask<>(
                    () -> catchThrowable(() -> cache.get(1L)) instanceof CacheException && Thread.interrupted());
            Thread holder = new Thread(load);
            holder.start();
            pausePoint.awaitPaused();
            List<Future<String>> callers = startWaitingCallers(3, () -> cache.get(1L));
            waitUntil(() -> !findLoadLockKeys().isEmpty());

            holder.interrupt();
            proxy.heal();

            assertThat(awaitResult(load)).as("failed, and still interrupted").isTrue();
            assertThat(awaitResults(callers)).containsOnly("Ada");
            waitUntil(() -> findLoadLockKeys().isEmpty());
        }
    }

    @Test
    void aCallerThatIsAlreadyInterruptedLeavesNoLease() throws Exception {
        Cache<Long, String> cache = createCache();

        Throwable thrown = awaitResult(TestThreads.startTask(() -> {
            Thread.currentThread().interrupt();
            return catchThrowable(() -> cache.get(1L));
        }));

        assertThat(thrown).isInstanceOf(CacheException.class).hasMessageContaining("interrupted");
        assertThat(getJedis().exists(KEY_1)).isFalse();
        assertThat(cache.get(1L)).isEqualTo("Ada");
    }

    @Test
    void clientsWithAnotherDatabaseOrPrefixShareNoEntryLoadOrMessage() throws Exception {
        String uri = redis.server().uri();
        Map<String, Cache<Long, String>> isolatedCaches = Map.of(
                "database",
                        table.newCacheBuilder(clients.createClient(uri + "/3")).build(),
                "shop",
                        table.newCacheBuilder(clients.createClient(uri, client -> client.keyPrefix("shop")))
                                .build(),
                "shop2",
                        table.newCacheBuilder(clients.createClient(uri, client -> client.keyPrefix("shop2")))
                                .build());
        Cache<Long, String> holder = createCache();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> load = TestThreads.startTask(() -> holder.get(1L));
        pausePoint.awaitPaused();

        isolatedCaches.forEach(
                (name, cache) -> assertThat(cache.get(1L, id -> name)).isEqualTo(name));
        pausePoint.resume();
        assertThat(awaitResult(load)).isEqualTo("Ada");
        holder.clear();

        assertThat(getJedis().keys("*user:profile:v1:1"))
                .containsExactlyInAnyOrder("shop:user:profile:v1:1", "shop2:user:profile:v1:1");
        isolatedCaches.forEach((name, cache) -> assertThat(cache.get(1L)).isEqualTo(name));
        try (Jedis admin = redis.server().connect()) {
            assertThat(admin.pubsubChannels("*tiercel#*")).hasSize(4);
        }
    }

    @Test
    void aReplyThatComesAfterItsTimeoutReachesNoOtherCaller() throws Exception {
        createIdRange(0, 400).forEach(id -> table.rows.put(id, "user " + id));
        createCache(options -> options.bulkLoader(table::loadAll)).getAll(createIdRange(0, 400));
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            Cache<Long, String> cache = table.newCacheBuilder(
                            clients.createClient(proxy.uri(), client -> client.redisTimeout(Duration.ofMillis(300))))
                    .localSize(0)
                    .build();
            waitUntil(() -> cache.getIfPresent(0L) != null);

            proxy.pause();
            List<Future<String>> timedOut = createIdRange(0, 8).stream()
                    .map(id -> TestThreads.startTask(() -> cache.get(id)))
                    .toList();
            assertThat(awaitResults(timedOut))
                    .isEqualTo(createIdRange(0, 8).stream().map(table.rows::get).toList());
            proxy.heal();

            long hits = cache.stats().l2Hits();
            waitUntil(() -> {
                createIdRange(8, 392).forEach(id -> assertThat(cache.get(id)).isEqualTo("user " + id));
                return cache.stats().l2Hits() > hits + 100;
            });
        }
    }
}
