package io.tiercel.reading;

import static io.tiercel.TestSupport.ageUntilFreshFor;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.Tier;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A load reads the old row and stalls; the row changes and is invalidated; the load returns. */
class StaleFillTest extends ReadingTestBase {
    @SuppressWarnings("ImmutableEnumChecker")
    enum Removal {
        INVALIDATE(cache -> cache.invalidate(1L)),
        INVALIDATE_ALL(cache -> cache.invalidateAll(List.of(1L, 7L))),
        CLEAR(Cache::clear);

        final Consumer<Cache<Long, String>> call;

        Removal(Consumer<Cache<Long, String>> call) {
            this.call = call;
        }
    }

    @BeforeEach
    void insertRows() {
        table.rows.putAll(Map.of(1L, "old", 2L, "other"));
    }

    private void updateRow(Cache<Long, String> writer, Removal removal) {
        table.rows.put(1L, "new");
        removal.call.accept(writer);
    }

    private void assertOnlyTheNewRowIsCached(Cache<Long, String> stalled) {
        assertThat(stalled.get(1L)).isEqualTo("new");
        assertThat(createCache().getIfPresent(1L)).isEqualTo("new");
    }

    @ParameterizedTest
    @EnumSource
    void aStalledLoadIsNotStoredAndBlocksNoOtherNode(Removal removal) throws Exception {
        Cache<Long, String> stalled = createCache();
        Cache<Long, String> writer = createCache();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> load = TestThreads.startTask(() -> stalled.get(1L));
        pausePoint.awaitPaused();

        updateRow(writer, removal);
        assertThat(writer.get(1L)).isEqualTo("new");
        pausePoint.resume();

        assertThat(awaitResult(load)).isEqualTo("old");
        assertOnlyTheNewRowIsCached(stalled);
        assertThat(stalled.stats().refusedFills()).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource
    void aLaterReadOnTheSameNodeDoesNotJoinTheStalledLoad(Removal removal) throws Exception {
        for (CacheClient client : List.of(createClient(), clients.buildClient(CacheClient.builder()))) {
            insertRows();
            Cache<Long, String> cache = table.newCacheBuilder(client).build();
            PausePoint pausePoint = table.pauseNextLoad();
            Future<String> load = TestThreads.startTask(() -> cache.get(1L));
            pausePoint.awaitPaused();

            updateRow(cache, removal);
            assertThat(cache.get(1L)).isEqualTo("new");
            pausePoint.resume();

            assertThat(awaitResult(load)).isEqualTo("old");
            assertThat(cache.get(1L)).isEqualTo("new");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aStalledBatchStoresOnlyWhatWasNotInvalidated(Removal removal) throws Exception {
        Cache<Long, String> stalled = createCache(options -> options.bulkLoader(table::loadAll));
        Cache<Long, String> writer = createCache();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<Map<Long, String>> load = TestThreads.startTask(() -> stalled.getAll(List.of(1L, 2L)));
        pausePoint.awaitPaused();

        updateRow(writer, removal);
        pausePoint.resume();

        assertThat(awaitResult(load)).containsEntry(1L, "old");
        assertThat(writer.getIfPresent(1L)).isNull();
        assertThat(writer.getIfPresent(2L)).isEqualTo(removal == Removal.CLEAR ? null : "other");
        assertOnlyTheNewRowIsCached(stalled);
    }

    @ParameterizedTest
    @EnumSource
    void aStalledBackgroundRefreshIsNotStored(Removal removal) throws Exception {
        Cache<Long, String> writer = createCache(options -> options.staleFor(HOUR));
        Cache<Long, String> stalled =
                createCache(options -> options.staleFor(HOUR).loadTimeout(HOUR));
        writer.get(1L);
        ageUntilFreshFor(KEY_1, Duration.ofMinutes(-1));
        PausePoint pausePoint = table.pauseNextLoad();
        assertThat(stalled.getEntry(1L).stale()).isTrue();
        pausePoint.awaitPaused();

        updateRow(writer, removal);
        assertThat(writer.get(1L)).isEqualTo("new");
        waitUntil(() -> stalled.get(1L), "new"::equals);
        pausePoint.resume();

        waitUntil(() -> stalled.stats().refusedFills() == 1);
        assertOnlyTheNewRowIsCached(stalled);
    }

    @Test
    void aStalledExplicitRefreshIsNotStored() throws Exception {
        Cache<Long, String> stalled = createCache();
        stalled.get(1L);
        PausePoint pausePoint = table.pauseNextLoad();
        Future<Void> refresh = stalled.refresh(1L);
        pausePoint.awaitPaused();

        updateRow(stalled, Removal.INVALIDATE);
        pausePoint.resume();
        awaitResult(refresh);

        assertOnlyTheNewRowIsCached(stalled);
    }

    @Test
    void aStalledAbsenceDoesNotHideARowInsertedMeanwhile() throws Exception {
        table.rows.clear();
        Cache<Long, String> stalled = createCache();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> load = TestThreads.startTask(() -> stalled.get(1L));
        pausePoint.awaitPaused();

        updateRow(createCache(), Removal.INVALIDATE);
        pausePoint.resume();

        assertThat(awaitResult(load)).isNull();
        assertOnlyTheNewRowIsCached(stalled);
    }

    @ParameterizedTest
    @EnumSource
    void anInvalidationBetweenTheReplyOfRedisAndTheFillOfL1LeavesL1Empty(Removal removal) throws Exception {
        Cache<Long, String> writer = createCache(options -> options.codec(new HookedCodec(() -> {})));
        PausePoint decoding = new PausePoint();
        Cache<Long, String> reader = createCache(options -> options.codec(new HookedCodec(decoding::pause)));
        writer.get(1L);
        Future<String> read = TestThreads.startTask(() -> reader.get(1L));
        decoding.awaitPaused();

        updateRow(reader, removal);
        decoding.resume();

        assertThat(awaitResult(read)).isEqualTo("old");
        assertThat(reader.stats().l1Size()).isZero();
        assertThat(reader.get(1L)).isEqualTo("new");
    }

    @Test
    void aRemoteInvalidationBetweenTheReplyOfRedisAndTheFillOfL1LeavesL1Empty() throws Exception {
        Cache<Long, String> writer = createCache(options -> options.codec(new HookedCodec(() -> {})));
        CacheClient readers = createClient();
        PausePoint decoding = new PausePoint();
        Cache<Long, String> reader = table.newCacheBuilder(readers)
                .codec(new HookedCodec(decoding::pause))
                .build();
        Cache<Long, String> observer = table.newCacheBuilder(readers).version(2).build();
        writer.get(1L);
        observer.get(2L);
        Future<String> read = TestThreads.startTask(() -> reader.get(1L));
        decoding.awaitPaused();

        updateRow(writer, Removal.INVALIDATE);
        writer.invalidate(2L);
        waitUntil(() -> observer.stats().l1Size() == 0); // Messages arrive in order.
        decoding.resume();

        assertThat(awaitResult(read)).isEqualTo("old");
        assertThat(reader.stats().l1Size()).isZero();
        assertThat(reader.getEntry(1L).tier()).isEqualTo(Tier.LOADER);
    }
}
