package io.tiercel.durability;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.runConcurrently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import io.tiercel.CacheClient;
import io.tiercel.FakeDatabase;
import io.tiercel.PausePoint;
import io.tiercel.RedisTestBase;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.DeadlineException;
import io.tiercel.api.Invalidation;
import io.tiercel.testkit.FaultProxy;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One thread's writes take effect in call order, and a lock orders those of its holders. */
class ProgramOrderTest extends RedisTestBase {
    private static final Duration WAIT = Duration.ofSeconds(30);

    private final FakeDatabase database = new FakeDatabase(table);

    @ParameterizedTest
    @ValueSource(strings = {"cache-only", "write-through", "write-behind"})
    void anAsynchronousPutPrecedesTheSameThreadsLaterWrites(String policy) {
        Cache<Long, String> cache = switch (policy) {
            case "cache-only" -> SessionCaches.buildSessions(createClient());
            case "write-through" ->
                database.newWriteThroughBuilder(createClient()).build();
            default -> database.newWriteBehindBuilder(createClient()).build();
        };
        List<CompletableFuture<?>> calls = new ArrayList<>();

        for (long key = 0; key < 400; key++) {
            calls.add(cache.async().put(key, "first"));
            switch ((int) key % 4) {
                case 0 -> cache.put(key, "second");
                case 1 -> calls.add(cache.async().put(key, "second"));
                case 2 -> cache.remove(key);
                default -> calls.add(cache.async().remove(key));
            }
        }
        calls.forEach(CompletableFuture::join);

        for (long key = 0; key < 400; key++) {
            assertThat(cache.get(key, table::load)).isEqualTo(key % 4 < 2 ? "second" : null);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"get", "getAll", "getIfPresent", "getEntry", "getFresh"})
    void aBlockingReadFollowsTheSameThreadsAsynchronousWrite(String call) throws Exception {
        table.rows.put(1L, "old");
        Cache<Long, String> cache =
                database.newWriteThroughBuilder(createClient()).build();
        cache.get(1L);
        PausePoint write = database.pauseNextWrite();

        var reader = TestThreads.startWaitingCallers(1, () -> {
            var _ = cache.async().put(1L, "new");
            return switch (call) {
                case "get" -> cache.get(1L);
                case "getAll" -> cache.getAll(List.of(1L)).get(1L);
                case "getIfPresent" -> cache.getIfPresent(1L);
                case "getEntry" -> cache.getEntry(1L).value();
                default -> cache.getFresh(1L);
            };
        });
        write.awaitPaused();
        assertThat(cache.get(1L)).as("another thread's read").isEqualTo("old");
        write.resume();

        assertThat(awaitResult(reader.getFirst())).isEqualTo("new");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void flushAndCloseFollowEarlierAsynchronousPuts(boolean closes) {
        CacheClient client = createClient();
        Cache<Long, String> cache = database.newWriteBehindBuilder(client).build();

        var puts = createIdRange(0, 50).stream()
                .map(index -> cache.async().put(1L, "v" + index))
                .toList();
        if (closes) {
            client.close();
        } else {
            cache.writeQueue().flush(WAIT);
        }

        assertThat(database.rows).containsEntry(1L, "v49");
        assertThat(puts).extracting(CompletableFuture::join).hasSize(50);
    }

    @Test
    void anAsynchronousPutStoresItsValueAsItWasAtTheCall() throws Exception {
        Cache<Long, int[]> cache = createClient()
                .cache("test:array", Long.class, int[].class)
                .ttl(Duration.ofHours(1))
                .build();
        PausePoint earlierWrite = new PausePoint();
        var _ = cache.async().update(1L, earlierWrite::pause);
        int[] value = {1};

        CompletableFuture<?> put = cache.async().put(1L, value);
        value[0] = 2;
        earlierWrite.resume();

        awaitResult(put);
        assertThat(cache.getIfPresent(1L)).containsExactly(1);
    }

    @Test
    void onlyTheSubmittingThreadsCallsOfThatKeyWait() throws Exception {
        Cache<Long, String> cache =
                database.newWriteThroughBuilder(createClient()).build();
        PausePoint pausePoint = database.pauseNextWrite();
        CompletableFuture<?> first = cache.async().put(1L, "first");
        pausePoint.awaitPaused();

        first.cancel(true);
        CompletableFuture<?> second = cache.async().put(1L, "second");
        CompletableFuture<String> read = cache.async().get(1L);
        cache.put(2L, "another key");
        awaitResult(TestThreads.startTask(() -> cache.invalidate(1L)));
        assertThat(List.of(second, read)).noneMatch(CompletableFuture::isDone);
        pausePoint.resume();

        assertThat(read.join()).isEqualTo("second");
        assertThat(database.rows).containsEntry(1L, "second");
    }

    @Test
    void aClearAndALocksReleaseFollowEarlierAsynchronousPuts() {
        CacheClient client = createClient();
        Cache<Long, String> sessions = SessionCaches.buildSessions(client);

        List<?> puts = client.lock("sessions")
                .call(
                        WAIT,
                        () -> createIdRange(0, 500).stream()
                                .map(id -> sessions.async().put(id, "first"))
                                .toList());
        assertThat(getJedis().keys("web:*")).hasSameSizeAs(puts);

        List<CompletableFuture<Invalidation>> morePuts = createIdRange(0, 500).stream()
                .map(id -> sessions.async().put(id, "second"))
                .toList();
        sessions.clear();
        morePuts.forEach(CompletableFuture::join);
        assertThat(getJedis().keys("web:*")).isEmpty();
    }

    @Test
    void incrementsUnderALockAreAllCounted() throws Exception {
        List<CacheClient> nodes = List.of(createClient(), createClient());
        List<Cache<Long, Long>> counters = nodes.stream()
                .map(node -> node.cache("shop:counter", Long.class, Long.class)
                        .ttl(Duration.ofHours(1))
                        .build())
                .toList();
        counters.getFirst().put(1L, 0L);

        runConcurrently(
                2,
                node -> createIdRange(0, 500)
                        .forEach(_ -> nodes.get(node).lock("counter").call(WAIT, () -> {
                            counters.get(node).put(1L, counters.get(node).getIfPresent(1L) + 1);
                            return counters.get(node).getIfPresent(1L);
                        })));

        assertThat(counters.getFirst().getAndRemove(1L)).isEqualTo(1000);
    }

    @Test
    void aReadUnderALockIsCurrentEvenIfTheBusHasGoneSilent() {
        table.rows.put(1L, "old");
        try (FaultProxy network = FaultProxy.to(redis.server())) {
            CacheClient reader =
                    clients.createClient(network.uri(), builder -> builder.redisTimeout(Duration.ofMillis(500)));
            Cache<Long, String> cache = table.newCacheBuilder(reader).build();
            Cache<Long, String> writer = createCache();
            assertThat(reader.lock("row").call(WAIT, () -> cache.get(1L))).isEqualTo("old");

            network.blackHoleSubscribers();
            writer.update(1L, () -> table.rows.put(1L, "new"));

            assertThat(reader.lock("row").call(WAIT, () -> cache.get(1L))).isEqualTo("new");
        }
    }

    @Test
    void aPutAfterADeferredRemovalIsKeptHoweverTheWorkEnds() {
        CacheClient client = createClient();
        Cache<Long, String> sessions = SessionCaches.buildSessions(client);
        LongConsumer removeAndPut = key -> {
            sessions.remove(key);
            sessions.put(key, "kept");
            assertThat(sessions.getIfPresent(key)).isEqualTo("kept");
        };

        client.invalidateAfter(() -> removeAndPut.accept(1));
        assertThatThrownBy(() -> client.invalidateAfter(() -> {
                    removeAndPut.accept(2);
                    throw new IllegalStateException("rolled back");
                }))
                .hasMessage("rolled back");

        waitUntil(() -> !getJedis().exists("tiercel#marks"));
        assertThat(List.of(sessions.getIfPresent(1L), sessions.getIfPresent(2L)))
                .containsOnly("kept");
    }

    @Test
    void aWriteThatADeferredInvalidationWouldUndoIsRefused() {
        CacheClient client = createClient();
        Cache<Long, String> sessions = SessionCaches.buildSessions(client);

        client.invalidateAfter(() -> {
            sessions.remove(1L);
            assertThatThrownBy(() -> sessions.putIfAbsent(1L, "a")).isInstanceOf(IllegalStateException.class);
            sessions.clear();
            assertThatThrownBy(() -> sessions.put(2L, "a")).isInstanceOf(IllegalStateException.class);
        });
    }

    @Test
    void anUpdateFollowsTheQueuedWriteOfItsKey() throws Exception {
        Cache<Long, String> cache =
                database.newWriteBehindBuilder(createClient()).build();
        PausePoint pausePoint = database.pauseNextWrite();
        cache.put(1L, "active");
        pausePoint.awaitPaused();

        Future<?> update = TestThreads.startWaitingCallers(
                        1, () -> cache.update(1L, () -> database.rows.put(1L, "banned")))
                .getFirst();
        assertThat(database.rows).isEmpty();
        pausePoint.resume();

        awaitResult(update);
        cache.writeQueue().flush(WAIT);
        assertThat(database.rows).containsEntry(1L, "banned");
        assertThat(cache.get(1L)).isEqualTo("banned");
    }

    @Test
    void anUpdateIsRefusedWhileTheQueuedWriteCannotBeWrittenAndReplacesADeadLetter() {
        Cache<Long, String> cache = database.newWriteBehindBuilder(createClient())
                .loadTimeout(Duration.ofMillis(200))
                .build();
        database.startOutage();
        cache.put(1L, "bad");
        assertThatThrownBy(() -> cache.update(1L, () -> fail("the write ran"))).isInstanceOf(DeadlineException.class);

        database.rejectBadRows(new SQLException("too long", "22001"));
        cache.writeQueue().flush(WAIT);
        cache.update(1L, () -> database.rows.put(1L, "updated"));

        assertThat(cache.writeQueue().replayDeadLetters()).isZero();
    }

    @Test
    void aQueuedWriteInAScopeIsReadThereAndDroppedIfItsWorkThrows() {
        CacheClient client = createClient();
        Cache<Long, String> cache = database.newWriteBehindBuilder(client).build();
        Function<String, ThrowingCallable> failingPut = value -> () -> client.invalidateAfter(() -> {
            cache.put(2L, value);
            throw new IllegalStateException("rolled back");
        });

        assertThatThrownBy(failingPut.apply("outer")).hasMessage("rolled back");
        client.invalidateAfter(() -> {
            cache.remove(1L);
            assertThat(cache.put(1L, "kept")).isEqualTo(Invalidation.DEFERRED);
            assertThat(cache.get(1L)).isEqualTo("kept");
            assertThatThrownBy(() -> cache.update(1L, () -> {})).isInstanceOf(IllegalStateException.class);
            assertThatThrownBy(failingPut.apply("nested")).hasMessage("rolled back");
        });

        cache.writeQueue().flush(WAIT);
        assertThat(database.rows).isEqualTo(Map.of(1L, "kept"));
    }
}
