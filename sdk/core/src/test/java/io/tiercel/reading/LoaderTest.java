package io.tiercel.reading;

import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.startWaitingCallers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.DeadlineException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class LoaderTest extends ReadingTestBase {
    @Test
    void aLoaderMayReadOtherKeysWithAConcurrencyLimitOfOne() {
        Cache<Long, String> cache = createCache(options -> options.maxConcurrentLoads(1));
        table.rows.put(2L, "Grace");

        assertThat(cache.get(1L, id -> "friend of " + cache.get(2L))).isEqualTo("friend of Grace");
        assertThat(createCache().getIfPresent(2L)).isEqualTo("Grace");
    }

    @Test
    void aLoaderThatReadsItsOwnKeyFailsAtOnce() {
        Cache<Long, String> cache = createCache();

        assertThatThrownBy(() -> cache.get(1L, cache::get))
                .isExactlyInstanceOf(CacheException.class)
                .hasMessageContaining("the loader of key \"1\" reads that same key");
        assertThatThrownBy(() -> cache.get(1L, one -> cache.get(2L, two -> cache.get(1L))))
                .hasMessageContaining("reads that same key");
        assertThatThrownBy(() -> cache.getAll(List.of(1L, 2L), ids -> Map.of(1L, cache.get(2L))))
                .hasMessageContaining("reads that same key");

        assertThat(getJedis().keys("user:*")).isEmpty();
    }

    @Test
    void aLoaderOnADedicatedThreadThatReadsItsOwnKeyFailsAtOnce() {
        AtomicReference<Cache<Long, String>> cache = new AtomicReference<>();
        cache.set(createCache(
                options -> options.loadTimeout(HOUR).loader(id -> cache.get().get(id))));

        assertThatThrownBy(() -> cache.get().get(1L)).hasMessageContaining("reads that same key");
    }

    @Test
    void everyWaitingCallerGetsTheLoadersExceptionAndNothingIsCached() throws Exception {
        SQLException failure = new SQLException("connection reset");
        PausePoint pausePoint = new PausePoint();
        Cache<Long, String> cache = createCache(options -> options.loader(id -> {
            table.loadCount.incrementAndGet();
            pausePoint.pause();
            throw failure;
        }));
        List<Future<Throwable>> callers = startWaitingCallers(51, () -> catchThrowable(() -> cache.get(1L)));
        pausePoint.awaitPaused();

        pausePoint.resume();

        assertThat(awaitResults(callers))
                .allSatisfy(thrown -> assertThat(thrown)
                        .isInstanceOf(CacheException.class)
                        .cause()
                        .isSameAs(failure));
        assertThat(table.loadCount).hasValue(1);
        assertThat(getJedis().exists(KEY_1)).isFalse();
        assertThat(cache.get(1L, id -> "Ada")).isEqualTo("Ada");
    }

    @Test
    void aNodeThatWaitedForAFailedLoadRunsItsOwn() throws Exception {
        table.rows.put(1L, "Ada");
        Cache<Long, String> failing = createCache();
        Cache<Long, String> waiting = createCache();
        PausePoint pausePoint = new PausePoint();
        Future<String> failed = TestThreads.startTask(() -> failing.get(1L, id -> {
            pausePoint.pause();
            throw new SQLException("connection reset");
        }));
        pausePoint.awaitPaused();
        List<Future<String>> callers = startWaitingCallers(5, () -> waiting.get(1L));

        pausePoint.resume();

        assertThatThrownBy(() -> awaitResult(failed)).hasRootCauseInstanceOf(SQLException.class);
        assertThat(awaitResults(callers)).containsOnly("Ada");
        assertThat(table.loadCount).hasValue(1);
    }

    @Test
    void aPerCallLoaderRunsOnTheCallersThreadEvenWithALoadTimeout() {
        Cache<Long, String> cache = createCache(options ->
                options.loadTimeout(HOUR).loader(id -> Thread.currentThread().getName()));
        String callerThread = Thread.currentThread().getName();

        assertThat(cache.get(1L, id -> Thread.currentThread().getName())).isEqualTo(callerThread);
        assertThat(cache.getAll(
                        List.of(2L), ids -> Map.of(2L, Thread.currentThread().getName())))
                .containsValue(callerThread);
        assertThat(cache.get(3L)).startsWith("tiercel-");
    }

    @Test
    void aWaitForAnotherNodesLoadEndsAtTheDeadline() throws Exception {
        Cache<Long, String> slow = createCache();
        Cache<Long, String> withShortTimeout = createCache(options -> options.loadTimeout(Duration.ofMillis(50)));
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> load = TestThreads.startTask(() -> slow.get(1L));
        pausePoint.awaitPaused();

        assertThatThrownBy(() -> withShortTimeout.get(1L))
                .isInstanceOf(DeadlineException.class)
                .hasMessageContaining("loadTimeout");

        pausePoint.resume();
        awaitResult(load);
    }
}
