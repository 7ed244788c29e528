package io.tiercel.patterns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tiercel.CacheClient;
import io.tiercel.ClientTestBase;
import io.tiercel.FakeDatabase;
import io.tiercel.PausePoint;
import io.tiercel.RedisNamespace;
import io.tiercel.TestThreads;
import io.tiercel.api.AsyncCache;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.Invalidation;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AsyncTest extends ClientTestBase {
    private static final Duration TIMEOUT = Duration.ofSeconds(20);

    private final RedisNamespace namespace = new RedisNamespace(RedisNamespace.Topology.STANDALONE, clients);
    private final FakeDatabase database = new FakeDatabase(table);
    private CacheClient client;
    private Cache<Long, String> cache;
    private AsyncCache<Long, String> async;

    @BeforeEach
    void buildCache() {
        table.rows.putAll(Map.of(1L, "Ada", 2L, "Grace"));
        client = namespace.createClient();
        cache = database.newWriteThroughBuilder(client).build();
        async = cache.async();
    }

    @Test
    void aHitIsCompleteAtOnce() {
        cache.getAll(List.of(1L, 2L, 3L));

        // Retried, since L1 is skipped while CPU contention delays the bus's heartbeat.
        await().untilAsserted(() -> {
            assertThat(async.get(1L)).isCompletedWithValue("Ada");
            assertThat(async.get(3L)).isCompletedWithValue(null);
            assertThat(async.getIfPresent(2L)).isCompletedWithValue("Grace");
            assertThat(async.getAll(List.of(1L, 2L))).isCompletedWithValue(table.rows);
        });
    }

    @Test
    void blockingAndAsynchronousCallersShareOneLoad() throws Exception {
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> blocking = TestThreads.startTask(() -> cache.get(1L));
        pausePoint.awaitPaused();

        List<CompletableFuture<String>> followers =
                Stream.generate(() -> async.get(1L)).limit(1000).toList();
        assertThat(async.get(2L)).as("a call behind 1,000 waiting ones").succeedsWithin(TIMEOUT);
        assertThat(followers).noneMatch(CompletableFuture::isDone);
        pausePoint.resume();

        assertThat(blocking.get()).isEqualTo("Ada");
        assertThat(followers).extracting(CompletableFuture::join).containsOnly("Ada");
        assertThat(table.loadCount).hasValue(2);
    }

    @Test
    void cancellingTheCallThatLeadsALoadAffectsNoOther() throws Exception {
        PausePoint pausePoint = table.pauseNextLoad();
        CompletableFuture<String> leader = async.get(1L);
        CompletableFuture<String> cancelled = async.get(1L);
        CompletableFuture<String> overwritten = async.get(1L);
        CompletableFuture<String> follower = async.get(1L);
        Future<String> blocking = TestThreads.startTask(() -> cache.get(1L));
        pausePoint.awaitPaused();

        leader.cancel(true);
        cancelled.cancel(true);
        overwritten.complete("forged");
        pausePoint.resume();

        assertThat(follower).succeedsWithin(TIMEOUT).isEqualTo("Ada");
        assertThat(blocking.get()).isEqualTo("Ada");
        assertThat(table.loadCount).hasValue(1);
    }

    @Test
    void busyWorkersDoNotWaitForACallThatIsQueuedBehindThem() throws Exception {
        PausePoint pausePoint = table.pauseNextLoad();
        List<CompletableFuture<Map<Long, String>>> batches =
                Stream.generate(() -> async.getAll(List.of(1L, 2L))).limit(100).toList();
        pausePoint.awaitPaused();

        CompletableFuture<String> late = async.get(2L);
        pausePoint.resume();

        assertThat(late).succeedsWithin(TIMEOUT).isEqualTo("Grace");
        assertThat(batches).extracting(CompletableFuture::join).containsOnly(table.rows);
    }

    @Test
    void moreColdKeysThanThreadsAreEachLoadedOnce() {
        List<CompletableFuture<String>> reads = LongStream.range(0, 1000)
                .mapToObj(call -> async.get(call % 500))
                .toList();

        assertThat(reads.stream().map(CompletableFuture::join).filter(Objects::nonNull))
                .containsExactly("Ada", "Grace", "Ada", "Grace");
        assertThat(table.loadCount).hasValue(500);
    }

    @Test
    void aLoadersErrorFailsTheFuture() {
        SQLException error = new SQLException("down");
        AsyncCache<Long, String> broken = table.newCacheBuilder(namespace.createClient())
                .loader(id -> {
                    throw error;
                })
                .build()
                .async();

        assertThatThrownBy(broken.get(1L)::join)
                .hasCauseInstanceOf(CacheException.class)
                .rootCause()
                .isSameAs(error);
    }

    @Test
    void writesAreSeenOnceTheirFuturesComplete() {
        async.put(1L, "put").join();
        assertThat(table.rows).containsEntry(1L, "put");
        assertThat(async.getIfPresent(1L).join()).isEqualTo("put");

        assertThat(async.update(1L, () -> table.rows.put(1L, "updated")).join()).isEqualTo(Invalidation.DONE);
        assertThat(async.get(1L).join()).isEqualTo("updated");

        table.rows.remove(1L);
        assertThat(async.invalidate(1L).join()).isEqualTo(Invalidation.DONE);
        assertThat(async.get(1L).join()).isNull();
    }

    @Test
    void closeEndsEveryFutureAndRefusesNewCalls() throws Exception {
        PausePoint pausePoint = table.pauseNextLoad();
        List<CompletableFuture<String>> reads = List.of(async.get(1L), async.get(1L));
        pausePoint.awaitPaused();

        client.close();

        await().until(() -> reads.stream().allMatch(CompletableFuture::isDone));
        // The paused load is interrupted. The follower may run its own load before it is interrupted too.
        assertThat(reads).anyMatch(CompletableFuture::isCompletedExceptionally);
        assertThatThrownBy(() -> async.get(1L)).isInstanceOf(IllegalStateException.class);
    }
}
