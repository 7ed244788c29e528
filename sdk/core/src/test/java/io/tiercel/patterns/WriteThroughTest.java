package io.tiercel.patterns;

import static io.tiercel.TestThreads.runConcurrently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tiercel.CacheClient;
import io.tiercel.FakeDatabase;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WriteThroughTest extends EachTopologyTestBase {
    private final FakeDatabase database = new FakeDatabase(table);

    private Cache<Long, String> createCache() {
        return database.newWriteThroughBuilder(namespace.createClient()).build();
    }

    private static Future<Boolean> putInBackground(Cache<Long, String> cache, String value) {
        return TestThreads.startTask(() -> {
            cache.put(1L, value);
            return true;
        });
    }

    private void awaitConvergence(List<Cache<Long, String>> caches, long key) {
        await().untilAsserted(() -> assertThat(caches)
                .allSatisfy(cache -> assertThat(cache.get(key)).isEqualTo(database.rows.get(key))));
    }

    @Test
    void putAllMakesOneWriteAndAnotherNodeReadsTheValuesWithNoLoad() {
        Map<Long, String> rows = FakeDatabase.createRows(1, 50, "Ada");

        createCache().putAll(rows);

        assertThat(database.commits).containsExactly(new FakeDatabase.Batch(rows, Set.of()));
        assertThat(createCache().getAll(rows.keySet())).isEqualTo(rows);
        assertThat(table.loadCount).hasValue(0);
    }

    @Test
    void theCacheChangesOnlyAfterTheDatabase() throws Exception {
        Cache<Long, String> writer = createCache();
        Cache<Long, String> reader = createCache();
        writer.put(1L, "old");
        PausePoint pausePoint = database.pauseNextWrite();

        Future<Boolean> put = putInBackground(writer, "new");
        pausePoint.awaitPaused();
        assertThat(reader.get(1L)).isEqualTo("old");
        assertThat(writer.get(1L)).isEqualTo("old");
        pausePoint.resume();
        put.get();

        assertThat(writer.get(1L)).isEqualTo("new");
        await().until(() -> reader.get(1L), "new"::equals);
    }

    @Test
    void withoutRedisAReaderThatWaitedForAnInvalidatedPutLoadsTheRow() throws Exception {
        Cache<Long, String> cache = database.newWriteThroughBuilder(clients.buildClient(CacheClient.builder()))
                .build();
        PausePoint pausePoint = database.pauseNextWrite();
        Future<Boolean> put = putInBackground(cache, "new");
        pausePoint.awaitPaused();
        var readers = TestThreads.startWaitingCallers(1, () -> cache.getEntry(1L));

        cache.invalidate(1L);
        pausePoint.resume();

        assertThat(TestThreads.awaitResult(put)).isTrue();
        assertThat(TestThreads.awaitResult(readers.getFirst()).tier()).isEqualTo(Tier.LOADER);
        assertThat(table.loadCount).hasValue(1);
    }

    @Test
    void removeDeletesTheRowAndEveryCopy() {
        Cache<Long, String> writer = createCache();
        Cache<Long, String> reader = createCache();
        writer.put(1L, "Ada");
        assertThat(reader.get(1L)).isEqualTo("Ada");

        assertThat(writer.remove(1L)).isEqualTo(Invalidation.DONE);

        assertThat(database.rows).isEmpty();
        assertThat(writer.get(1L)).isNull();
        await().until(() -> reader.get(1L) == null);
    }

    @Test
    void aFailedWriteChangesNoValue() {
        Cache<Long, String> writer = createCache();
        writer.put(1L, "old");
        SQLException refusal = new SQLException("too long", "22001");
        database.failWith(refusal);

        assertThatThrownBy(() -> writer.putAll(Map.of(1L, "new", 2L, "new")))
                .isInstanceOf(CacheException.class)
                .hasCause(refusal);
        assertThat(createCache().getAll(List.of(1L, 2L))).isEqualTo(Map.of(1L, "old"));
        assertThatThrownBy(() -> writer.remove(1L)).hasCause(refusal);
        assertThat(writer.getAll(List.of(1L, 2L))).isEqualTo(Map.of(1L, "old"));
    }

    @Test
    void aWriteThatCommitsAndThenThrowsIsEventuallyVisible() {
        Cache<Long, String> cache = table.newCacheBuilder(namespace.createClient())
                .writer((values, removals) -> {
                    database.write(values, removals);
                    throw new SQLException("the reply to COMMIT was lost", "08S01");
                })
                .build();
        assertThat(cache.get(1L)).isNull();

        assertThatThrownBy(() -> cache.put(1L, "Ada")).isInstanceOf(CacheException.class);

        await().until(() -> cache.get(1L), "Ada"::equals);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWriterThatCommitsFirstAndReturnsLastLeavesTheLastCommit(boolean committedFirst) throws Exception {
        Cache<Long, String> slow = createCache();
        Cache<Long, String> fast = createCache();
        PausePoint pausePoint = committedFirst ? database.pauseNextWriteAfterCommit() : database.pauseNextWrite();
        Future<Boolean> put = putInBackground(slow, "slow");
        pausePoint.awaitPaused();

        fast.put(1L, "quick");
        assertThat(fast.get(1L)).isEqualTo("quick");
        pausePoint.resume();
        put.get();

        assertThat(database.rows).containsEntry(1L, committedFirst ? "quick" : "slow");
        awaitConvergence(List.of(slow, fast), 1);
    }

    @Test
    void aWriterThatBeginsLastAndCommitsFirstDoesNotLeaveItsValue() throws Exception {
        Cache<Long, String> early = createCache();
        Cache<Long, String> late = createCache();
        PausePoint earlyPausePoint = database.pauseNextWrite();
        Future<Boolean> earlyPut = putInBackground(early, "early");
        earlyPausePoint.awaitPaused();
        PausePoint latePausePoint = database.pauseNextWriteAfterCommit();
        Future<Boolean> latePut = putInBackground(late, "late");
        latePausePoint.awaitPaused();

        earlyPausePoint.resume();
        earlyPut.get();
        latePausePoint.resume();
        latePut.get();

        assertThat(database.rows).containsEntry(1L, "early");
        awaitConvergence(List.of(early, late), 1);
    }

    @Test
    void aLoadThatBeganBeforeAPutDoesNotReplaceIt() throws Exception {
        database.rows.put(1L, "old");
        Cache<Long, String> reader = createCache();
        Cache<Long, String> writer = createCache();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> read = TestThreads.startTask(() -> reader.get(1L));
        pausePoint.awaitPaused();

        writer.put(1L, "new");
        pausePoint.resume();
        read.get();

        awaitConvergence(List.of(reader, writer), 1);
    }

    @Test
    void writersThatRaceOnTwoNodesLeaveEveryKeyAsInTheDatabase() throws Exception {
        List<Cache<Long, String>> caches = List.of(createCache(), createCache());

        runConcurrently(6, thread -> {
            Cache<Long, String> cache = caches.get(thread % 2);
            for (long key = 0; key < 100; key++) {
                if ((key + thread) % 7 == 0) {
                    cache.remove(key);
                } else {
                    cache.put(key, "from " + thread);
                }
                cache.get(key);
            }
        });

        List<Long> keys = LongStream.range(0, 100).boxed().toList();
        await().untilAsserted(() -> assertThat(caches)
                .allSatisfy(cache -> assertThat(cache.getAll(keys)).isEqualTo(database.rows)));
    }
}
