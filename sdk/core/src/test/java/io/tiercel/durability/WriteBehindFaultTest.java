package io.tiercel.durability;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.runCommands;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;
import static org.assertj.core.api.Assertions.tuple;

import io.tiercel.CacheClient;
import io.tiercel.FakeDatabase;
import io.tiercel.OffsetClock;
import io.tiercel.PausePoint;
import io.tiercel.RedisTestBase;
import io.tiercel.TestThreads;
import io.tiercel.api.Alert;
import io.tiercel.api.Cache;
import io.tiercel.api.DeadlineException;
import io.tiercel.api.SequencedWriter;
import io.tiercel.api.UnavailableException;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisSentinel;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

/** Write-behind keeps the last value through faults of the database, the writer and Redis. */
class WriteBehindFaultTest extends RedisTestBase {
    private static final Duration WAIT = FakeDatabase.WAIT_TIMEOUT;

    private final FakeDatabase database = new FakeDatabase(table);

    @AfterEach
    void recoverDatabase() {
        database.recover();
    }

    private Cache<Long, String> buildCache(CacheClient client) {
        return database.newWriteBehindBuilder(client)
                .writeBehindBatch(500, Duration.ofMillis(10))
                .build();
    }

    private void restartRedis(CacheClient client) {
        redis.server().kill();
        waitUntil(() -> client.health().primariesUp() == 0);
        redis.server().restart();
        awaitHealthy(client);
    }

    static Stream<Exception> listTransientErrors() {
        return Stream.of(
                new SQLException("connection refused", "08001"),
                new SQLException("lock wait timeout", "HY000", 1205),
                new IllegalStateException(new SQLException("the database is shutting down", "57P03")),
                new UncheckedIOException(new SocketTimeoutException()));
    }

    @ParameterizedTest
    @MethodSource("listTransientErrors")
    void aTransientErrorOfOneShardSetsNothingAside(Exception error) {
        Cache<Long, String> cache = buildCache(createClient());
        database.rejectBadRows(error);
        cache.putAll(FakeDatabase.createRows(1, 2, "bad"));

        for (long id = 10; id < 16; id++) {
            long key = id;
            cache.put(key, "good");
            waitUntil(() -> database.rows.containsKey(key));
        }

        assertThat(cache.writeQueue().deadLetters(10)).isEmpty();
        assertThat(cache.get(1L)).isEqualTo("bad");
        database.recover();
        cache.writeQueue().flush(WAIT);
        assertThat(database.rows).hasSize(8);
    }

    @Test
    void sequenceNumbersGrowWithEachWriteAlsoAcrossAnEmptyRestart() {
        List<SequencedWriter.Write<Long, String>> writes = new CopyOnWriteArrayList<>();
        CacheClient client = createClient();
        Cache<Long, String> cache = table.newCacheBuilder(client)
                .writeBehindSequenced(writes::addAll)
                .build();

        for (Runnable step : List.<Runnable>of(
                () -> cache.put(1L, "first"),
                () -> cache.remove(1L),
                () -> restartRedis(client),
                () -> cache.put(1L, "last"))) {
            step.run();
            cache.writeQueue().flush(WAIT);
        }

        assertThat(writes).extracting(SequencedWriter.Write::value).containsExactly("first", null, "last");
        assertThat(writes)
                .extracting(SequencedWriter.Write::sequence)
                .isSorted()
                .doesNotHaveDuplicates();
    }

    @Test
    void aWriterThatCommitsAfterItsClientHasClosedDoesNotLeaveItsOldValue() throws Exception {
        OffsetClock clock = new OffsetClock();
        CacheClient client = clients.createClient(redis.server().uri(), clock::install);
        CompletableFuture<Void> blocked = new CompletableFuture<>();
        CompletableFuture<Void> released = new CompletableFuture<>();
        table.newCacheBuilder(client)
                .writeBehind((values, _) -> {
                    blocked.complete(null);
                    released.join(); // It ignores interrupts, as JDBC does.
                    database.rows.putAll(values);
                    database.commits.add(new FakeDatabase.Batch(values, Set.of()));
                })
                .build()
                .put(1L, "first");
        blocked.get(30, SECONDS);
        Future<Boolean> closing = TestThreads.startWaitingCallers(1, () -> {
                    client.close();
                    return true;
                })
                .getFirst();
        clock.advance(Duration.ofSeconds(10));
        awaitResult(closing);
        Cache<Long, String> other = buildCache(createClient());
        other.put(1L, "second");
        other.writeQueue().flush(WAIT);

        released.complete(null);

        waitUntil(() -> database.commits.size() == 3);
        assertThat(database.rows).containsEntry(1L, "second");
    }

    @Test
    void aStalledQueueShowsInHealthAndAlerts() throws Exception {
        List<Alert> alerts = new CopyOnWriteArrayList<>();
        CacheClient client = clients.createClient(redis.server().uri(), builder -> builder.onAlert(alerts::add));
        PausePoint pausePoint = database.pauseNextWrite();
        buildCache(client).put(1L, "blocked");
        pausePoint.awaitPaused();

        assertThat(waitUntil(client::health, health -> !health.healthy()).problem())
                .contains("user:profile", "oldest queued write");
        pausePoint.resume();

        awaitHealthy(client);
        waitUntil(() -> alerts.size() == 2);
        assertThat(alerts)
                .extracting(Alert::kind, Alert::firing)
                .containsExactly(tuple(Alert.Kind.QUEUE_STALLED, true), tuple(Alert.Kind.QUEUE_STALLED, false));
    }

    @Test
    void evictingEveryKeyWithATtlLetsNoSecondDrainerOvertakeTheFirst() throws Exception {
        Cache<Long, String> first = buildCache(createClient());
        PausePoint pausePoint = database.pauseNextWrite();
        first.put(1L, "first");
        pausePoint.awaitPaused();
        Cache<Long, String> second = buildCache(createClient());
        second.put(1L, "second");

        runCommands(redis.server(), admin -> admin.configSet(Map.of("maxmemory-policy", "volatile-lru")));
        runCommands(redis.server(), admin -> admin.configSet("maxmemory", "1"));
        waitUntil(() -> getJedis().keys("tiercel#lock:*").isEmpty());
        runCommands(redis.server(), admin -> admin.configSet("maxmemory", "0"));
        assertThatThrownBy(() -> second.writeQueue().flush(Duration.ofSeconds(1)))
                .isInstanceOf(DeadlineException.class);
        pausePoint.resume();

        second.writeQueue().flush(WAIT);
        assertThat(database.commits).extracting(batch -> batch.values().get(1L)).containsExactly("first", "second");
    }

    @Test
    void aRestartFromASnapshotWritesNoOlderValueOverANewerRowEvenOnANewNode() {
        CacheClient client = createClient();
        Cache<Long, String> cache = buildCache(client);
        database.startOutage();
        cache.putAll(FakeDatabase.createRows(1, 50, "old"));
        redis.server().save();
        cache.putAll(FakeDatabase.createRows(2, 50, "new"));
        database.recover();
        cache.writeQueue().flush(WAIT);
        cache.update(1L, () -> database.rows.put(1L, "new"));
        int commitCount = database.commits.size();

        restartRedis(client);
        assertThat(cache.get(2L)).isEqualTo("new");
        buildCache(createClient()).writeQueue().flush(WAIT);

        assertThat(database.commits).hasSize(commitCount);
        assertThat(database.rows).isEqualTo(FakeDatabase.createRows(1, 50, "new"));
    }

    @Test
    void acknowledgedWritesThatRedisLostAreQueuedAgainByTheirNode() {
        CacheClient client = createClient();
        Cache<Long, String> cache = buildCache(client);
        database.startOutage();
        cache.putAll(FakeDatabase.createRows(1, 3, "old"));
        redis.server().save();
        cache.putAll(FakeDatabase.createRows(2, 4, "new"));

        restartRedis(client);
        database.recover();
        cache.writeQueue().flush(WAIT);

        assertThat(database.rows).isEqualTo(Map.of(1L, "old", 2L, "new", 3L, "new", 4L, "new"));
    }

    @Test
    void aFailoverToAReplicaThatIsBehindKeepsTheLastValues() {
        try (RedisSentinel sentinel = RedisSentinel.start()) {
            Cache<Long, String> cache = buildCache(clients.createClient(sentinel.uri()));
            database.startOutage();
            cache.putAll(FakeDatabase.createRows(1, 50, "old"));
            sentinel.awaitReplication();
            runCommands(sentinel.awaitPrimary(), admin -> {
                admin.aclSetUser("default", "-psync", "-sync");
                admin.clientKill(ClientKillParams.clientKillParams().type(ClientType.REPLICA));
            });
            cache.putAll(FakeDatabase.createRows(1, 50, "new"));
            database.recover();
            cache.writeQueue().flush(WAIT);

            sentinel.killPrimary();

            newPoller().ignoreExceptions().until(() -> cache.writeQueue().depth() == 0);
            assertThat(database.rows).isEqualTo(FakeDatabase.createRows(1, 50, "new"));
            clients.closeClients();
        }
    }

    @Test
    void withoutRedisAReadNeverReturnsARowThatIsOlderThanAQueuedWrite() {
        database.rows.put(1L, "old");
        try (FaultProxy network = FaultProxy.to(redis.server())) {
            CacheClient client = clients.createClient(network.uri());
            Cache<Long, String> cache = buildCache(client);
            database.startOutage();
            cache.put(1L, "new");

            network.refuse();

            List<ThrowingCallable> calls = List.of(
                    () -> cache.get(1L),
                    () -> cache.getAll(List.of(1L, 2L)),
                    () -> cache.getIfPresent(1L),
                    () -> cache.getFresh(1L),
                    () -> cache.update(1L, () -> fail("the write ran")));
            assertThat(calls).allSatisfy(call -> assertThatThrownBy(call).isInstanceOf(UnavailableException.class));
            network.heal();
            awaitHealthy(client);
            assertThat(cache.get(1L)).isEqualTo("new");
            database.recover();
        }
    }
}
