package io.tiercel.patterns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tiercel.ClientTestBase;
import io.tiercel.FakeDatabase;
import io.tiercel.PausePoint;
import io.tiercel.RedisNamespace;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.OverloadException;
import io.tiercel.api.WriteQueue;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Write-behind when the database fails. */
class WriteBehindRetryTest extends ClientTestBase {
    private final SQLException tooLong = new SQLException("too long", "22001");

    private final RedisNamespace namespace = new RedisNamespace(RedisNamespace.Topology.STANDALONE, clients);
    private final FakeDatabase database = new FakeDatabase(table);

    @AfterEach
    void recoverDatabase() {
        database.recover();
    }

    private CacheBuilder<Long, String> newCacheBuilder(int batchSize) {
        return database.newWriteBehindBuilder(namespace.createClient())
                .writeBehindBatch(batchSize, Duration.ofMillis(10));
    }

    @Test
    void retriesBackOffUntilTheWriteSucceeds() {
        Cache<Long, String> cache = newCacheBuilder(500).build();
        database.startOutage();

        cache.put(1L, "Ada");
        await().atMost(FakeDatabase.WAIT_TIMEOUT).until(() -> database.callStartNanos.size() >= 4);
        database.recover();
        cache.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);

        for (int retry = 0; retry < 3; retry++) {
            assertThat(Duration.ofNanos(database.callStartNanos.get(retry + 1) - database.callStartNanos.get(retry)))
                    .isGreaterThanOrEqualTo(Duration.ofMillis(100L << retry));
        }
        assertThat(database.rows).containsEntry(1L, "Ada");
    }

    static Stream<Exception> listOutageErrors() {
        return Stream.of(new SQLException("refused", "08001"), new IllegalStateException("the pool is closed"));
    }

    @ParameterizedTest
    @MethodSource("listOutageErrors")
    void anOutageCreatesNoDeadLetter(Exception outage) {
        Cache<Long, String> cache = newCacheBuilder(500).build();
        database.failWith(outage);

        cache.putAll(FakeDatabase.createRows(1, 3, "Ada"));
        await().atMost(FakeDatabase.WAIT_TIMEOUT)
                .during(Duration.ofSeconds(1))
                .until(() ->
                        !database.callStartNanos.isEmpty() && cache.writeQueue().depth() == 3);
        database.recover();
        cache.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);

        assertThat(database.rows).hasSize(3);
    }

    static Stream<Arguments> listBadRowCases() {
        return Stream.of(
                Arguments.of("an exception that is not SQL's", 500, 1, new IllegalArgumentException()),
                Arguments.of("batches of one", 1, 1, new IllegalArgumentException()),
                Arguments.of("whole batches of them", 20, 40, new IllegalArgumentException()),
                Arguments.of("an exception that looks like an outage", 500, 1, new IOException("cannot serialize")));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("listBadRowCases")
    void badRowsBlockNoOthersAndAreDeadLettered(String kind, int batchSize, int count, Exception refusal) {
        Cache<Long, String> cache = newCacheBuilder(batchSize).build();
        database.rejectBadRows(refusal);
        cache.putAll(FakeDatabase.createRows(1, count, "bad"));

        AtomicLong traffic = new AtomicLong(1000);
        await().atMost(FakeDatabase.WAIT_TIMEOUT).until(() -> {
            cache.put(traffic.incrementAndGet(), "good");
            return cache.writeQueue().deadLetters(100).size() == count;
        });
        cache.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);

        assertThat(database.rows).isEqualTo(FakeDatabase.createRows(1001, traffic.get(), "good"));
    }

    @Test
    void aLaterWriteReplacesADeadLetterEvenInAFullQueueAndOneCanBeDiscarded() {
        Cache<Long, String> cache =
                newCacheBuilder(500).writeBehindCapacity(2, Duration.ZERO).build();
        WriteQueue<Long, String> queue = cache.writeQueue();
        database.rejectBadRows(tooLong);
        cache.putAll(FakeDatabase.createRows(1, 2, "bad"));
        queue.flush(FakeDatabase.WAIT_TIMEOUT);
        assertThat(queue.deadLetters(1)).hasSize(1);
        assertThatThrownBy(() -> cache.put(3L, "good")).isInstanceOf(OverloadException.class);

        cache.put(1L, "good");
        queue.flush(FakeDatabase.WAIT_TIMEOUT);

        assertThat(queue.discardDeadLetter(1L)).isFalse();
        assertThat(queue.discardDeadLetter(2L)).isTrue();
        assertThat(queue.replayDeadLetters()).isZero();
        assertThat(database.rows).isEqualTo(Map.of(1L, "good"));
    }

    @Test
    void aReplayDoesNotUndoANewerWrite() throws Exception {
        Cache<Long, String> cache = newCacheBuilder(500).build();
        database.rejectBadRows(tooLong);
        cache.put(1L, "bad");
        cache.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);
        database.recover();
        PausePoint pausePoint = database.pauseNextWrite();
        cache.put(1L, "good");
        pausePoint.awaitPaused();

        cache.writeQueue().replayDeadLetters();
        pausePoint.resume();
        cache.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);

        assertThat(database.rows).containsEntry(1L, "good");
    }

    @Test
    void aWriterThatSetsTheInterruptFlagAsItFailsDoesNotStopTheDrainer() {
        Cache<Long, String> cache = table.newCacheBuilder(namespace.createClient())
                .writeBehind((values, removals) -> {
                    try {
                        Thread.sleep(1);
                        database.write(values, removals);
                    } catch (InterruptedException | SQLException e) {
                        Thread.currentThread().interrupt();
                        throw e;
                    }
                })
                .build();
        database.rejectBadRows(tooLong);

        cache.putAll(Map.of(1L, "bad", 2L, "Ada", 3L, "Grace"));
        cache.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);

        assertThat(database.rows).containsOnlyKeys(2L, 3L);
        assertThat(cache.writeQueue().deadLetters(10)).hasSize(1);
    }
}
