package io.tiercel.patterns;

import static io.tiercel.TestThreads.runConcurrently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tiercel.CacheClient;
import io.tiercel.FakeDatabase;
import io.tiercel.FakeTable;
import io.tiercel.PausePoint;
import io.tiercel.api.Cache;
import io.tiercel.api.DeadlineException;
import io.tiercel.api.OverloadException;
import io.tiercel.api.WriteQueue;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WriteBehindTest extends EachTopologyTestBase {
    private static final Duration NEVER = Duration.ofDays(1);

    private final FakeDatabase database = new FakeDatabase(table);

    @AfterEach
    void recoverDatabase() {
        database.recover();
    }

    private Cache<Long, String> createCache() {
        return database.newWriteBehindBuilder(namespace.createClient()).build();
    }

    private static void flushQueue(Cache<?, ?> cache) {
        cache.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);
    }

    /** Blocks the drainer in a write of key 0, so that later writes stay queued. */
    private PausePoint stallDrainer(Cache<Long, String> cache) throws InterruptedException {
        PausePoint pausePoint = database.pauseNextWrite();
        cache.put(0L, "first");
        pausePoint.awaitPaused();
        return pausePoint;
    }

    @Test
    void putPutRemoveEndsDeletedAndEachKeyIsWrittenOnce() throws Exception {
        database.rows.put(1L, "old");
        Cache<Long, String> cache = createCache();
        PausePoint pausePoint = stallDrainer(cache);

        cache.put(1L, "one");
        cache.put(1L, "two");
        cache.remove(1L);
        cache.remove(2L);
        cache.put(2L, "one");
        cache.put(2L, "two");
        assertThat(cache.writeQueue().depth()).isEqualTo(3);
        pausePoint.resume();
        flushQueue(cache);

        assertThat(database.rows).isEqualTo(Map.of(0L, "first", 2L, "two"));
        assertThat(database.commits).hasSize(2).endsWith(new FakeDatabase.Batch(Map.of(2L, "two"), Set.of(1L)));
    }

    @Test
    void aWriteStaysQueuedUntilItsWriterReturnsAndALaterOneFollowsIt() throws Exception {
        Cache<Long, String> cache = createCache();
        PausePoint pausePoint = database.pauseNextWriteAfterCommit();
        cache.put(1L, "one");
        pausePoint.awaitPaused();
        assertThat(cache.writeQueue().depth()).isEqualTo(1);

        cache.put(1L, "two");
        pausePoint.resume();
        flushQueue(cache);

        assertThat(database.rows).containsEntry(1L, "two");
        assertThat(cache.writeQueue().depth()).isZero();
    }

    @Test
    void everyNodeReadsAPendingWriteEvenAfterItsEntryIsEvicted() throws Exception {
        database.rows.putAll(FakeDatabase.createRows(1, 3, "old"));
        Cache<Long, String> writer = createCache();
        Cache<Long, String> reader = database.newWriteBehindBuilder(namespace.createClient())
                .localSize(0)
                .build();
        assertThat(reader.getAll(List.of(1L, 2L))).hasSize(2);
        PausePoint pausePoint = stallDrainer(writer);
        writer.put(1L, "new");
        writer.remove(2L);
        assertThat(reader.get(1L)).isEqualTo("new");

        assertThat(namespace.getJedis().del(namespace.getKey("user:profile:v1:1")))
                .isEqualTo(1);
        assertThat(reader.getIfPresent(1L)).isEqualTo("new");
        assertThat(reader.getAll(List.of(1L, 2L, 3L))).isEqualTo(Map.of(1L, "new", 3L, "old"));
        writer.clear();
        assertThat(writer.get(1L)).isEqualTo("new");
        assertThat(writer.getFresh(2L)).isNull();
        assertThat(database.rows).isEqualTo(FakeDatabase.createRows(1, 3, "old"));
        pausePoint.resume();
    }

    @Test
    void noBatchIsLargerThanItsLimit() throws Exception {
        Cache<Long, String> cache = database.newWriteBehindBuilder(namespace.createClient())
                .writeBehindBatch(10, Duration.ofMillis(100))
                .build();
        PausePoint pausePoint = stallDrainer(cache);
        cache.putAll(FakeDatabase.createRows(1, 25, "Ada"));
        pausePoint.resume();
        flushQueue(cache);

        assertThat(database.commits).extracting(batch -> batch.values().size()).containsExactly(1, 10, 10, 5);
    }

    @Test
    void aNodeDrainsWhatAnotherQueued() {
        table.newCacheBuilder(namespace.createClient())
                .writeBehind((values, removals) -> {
                    throw new SQLException("this node has no route to the database", "08001");
                })
                .build()
                .put(1L, "Ada");

        createCache();

        await().atMost(FakeDatabase.WAIT_TIMEOUT).until(() -> database.rows.get(1L), "Ada"::equals);
    }

    @Test
    void twoCachesOfOneClientHaveSeparateQueues() throws Exception {
        CacheClient client = namespace.createClient();
        FakeDatabase teams = new FakeDatabase(new FakeTable());
        List<Cache<Long, String>> caches = List.of(
                database.newWriteBehindBuilder(client).build(),
                client.cache("team:name", Long.class, String.class)
                        .ttl(Duration.ofHours(1))
                        .writeBehind(teams)
                        .build());

        runConcurrently(
                8,
                thread -> LongStream.range(thread / 2 * 100L, thread / 2 * 100L + 100)
                        .forEach(key -> caches.get(thread % 2).put(key, thread % 2 == 0 ? "user" : "team")));
        caches.forEach(WriteBehindTest::flushQueue);

        assertThat(database.rows).isEqualTo(FakeDatabase.createRows(0, 399, "user"));
        assertThat(teams.rows).isEqualTo(FakeDatabase.createRows(0, 399, "team"));
    }

    @Test
    void aFullQueueRefusesNewKeysButAcceptsQueuedOnes() throws Exception {
        Cache<Long, String> cache = database.newWriteBehindBuilder(namespace.createClient())
                .writeBehindCapacity(2, Duration.ofMillis(50))
                .build();
        PausePoint pausePoint = stallDrainer(cache);
        cache.put(1L, "one");

        assertThatThrownBy(() -> cache.put(2L, "refused"))
                .isInstanceOf(OverloadException.class)
                .hasMessageContaining("writeBehindCapacity");
        assertThat(cache.get(2L)).isNull();
        cache.put(1L, "two");
        pausePoint.resume();
        flushQueue(cache);

        assertThat(database.rows).isEqualTo(Map.of(0L, "first", 1L, "two"));
    }

    @Test
    void aPutWaitsForCapacity() {
        Cache<Long, String> cache = database.newWriteBehindBuilder(namespace.createClient())
                .writeBehindCapacity(5, FakeDatabase.WAIT_TIMEOUT)
                .build();

        cache.putAll(FakeDatabase.createRows(1, 30, "Ada"));
        flushQueue(cache);

        assertThat(database.rows).hasSize(30);
        assertThat(database.commits).allMatch(batch -> batch.values().size() <= 5);
    }

    @Test
    void flushThrowsAtItsTimeoutAndLosesNothing() throws Exception {
        Cache<Long, String> cache = createCache();
        PausePoint pausePoint = stallDrainer(cache);

        assertThatThrownBy(() -> cache.writeQueue().flush(Duration.ofMillis(50)))
                .isInstanceOf(DeadlineException.class);
        pausePoint.resume();
        flushQueue(cache);

        assertThat(database.rows).containsEntry(0L, "first");
    }

    @Test
    void closeDrainsTheQueue() {
        CacheClient client = namespace.createClient();
        Cache<Long, String> cache = database.newWriteBehindBuilder(client)
                .writeBehindBatch(500, NEVER)
                .build();
        cache.put(0L, "Ada");
        flushQueue(cache);
        cache.putAll(FakeDatabase.createRows(1, 20, "Ada"));

        client.close();

        assertThat(database.rows).isEqualTo(FakeDatabase.createRows(0, 20, "Ada"));
    }

    @Test
    void aBadRowIsDeadLetteredAndCanBeReplayed() {
        Cache<Long, String> cache = createCache();
        database.rows.put(7L, "old");
        database.rejectBadRows(new SQLException("secret value too long", "22001"));
        Map<Long, String> rows = new HashMap<>(FakeDatabase.createRows(1, 20, "good"));
        rows.put(7L, "bad");

        cache.putAll(rows);
        flushQueue(cache);

        assertThat(database.rows).hasSize(20).containsEntry(7L, "old");
        assertThat(cache.writeQueue().deadLetters(10))
                .containsExactly(new WriteQueue.DeadLetter<>(7L, "bad", "java.sql.SQLException, SQL state 22001"));
        assertThat(cache.get(7L)).isEqualTo("old");

        database.recover();
        assertThat(cache.writeQueue().replayDeadLetters()).isEqualTo(1);
        assertThat(cache.get(7L)).isEqualTo("bad");
        flushQueue(cache);
        assertThat(database.rows).isEqualTo(rows);
        assertThat(cache.writeQueue().deadLetters(10)).isEmpty();
    }

    @Test
    void aDrainerThatLostItsLockAndWritesLateDoesNotLeaveItsOldValue() throws Exception {
        Cache<Long, String> paused = createCache();
        PausePoint pausePoint = stallDrainer(paused);
        Cache<Long, String> other = createCache();
        namespace.findKeys("*lock*").forEach(namespace.getJedis()::del);
        other.putAll(FakeDatabase.createRows(0, 50, "second"));
        flushQueue(other);
        assertThat(namespace.getJedis().hkeys(namespace.getKey("tiercel#queue:{user:profile}:watched")))
                .as("the writes that are retained for the late drainer")
                .containsExactly("0");

        pausePoint.resume();

        await().until(() -> database.commits.contains(new FakeDatabase.Batch(Map.of(0L, "first"), Set.of())));
        await().atMost(FakeDatabase.WAIT_TIMEOUT).until(() -> database.rows.get(0L), "second"::equals);
    }
}
