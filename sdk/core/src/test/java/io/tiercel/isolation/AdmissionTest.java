package io.tiercel.isolation;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.startTask;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tiercel.CacheClient;
import io.tiercel.OffsetClock;
import io.tiercel.PausePoint;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.DeadlineException;
import io.tiercel.api.Invalidation;
import io.tiercel.api.OverloadException;
import io.tiercel.testkit.ChildJvm;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AdmissionTest extends RedisTestBase {
    private static CacheBuilder<Long, String> newBuilder(CacheClient client, String name) {
        return client.cache("test:" + name, Long.class, String.class).ttl(Duration.ofHours(1));
    }

    @Test
    void theAsynchronousCallsOfOneCacheDoNotWaitBehindAnothers() throws Exception {
        CacheClient client =
                clients.createClient(redis.server().uri(), builder -> builder.loadWait(Duration.ofMinutes(1)));
        PausePoint database = new PausePoint();
        Cache<Long, String> slow = newBuilder(client, "slow")
                .loadTimeout(Duration.ofMinutes(1))
                .loader(_ -> {
                    database.pause();
                    return "slow";
                })
                .build();
        Cache<Long, String> other =
                newBuilder(client, "other").loader(_ -> "fast").build();
        var slowReads = createIdRange(0, 300).stream().map(slow.async()::get).toList();
        database.awaitPaused();

        assertThat(awaitResult(other.async().invalidate(1L))).isEqualTo(Invalidation.DONE);
        assertThat(awaitResult(other.async().get(1L))).isEqualTo("fast");

        assertThat(slowReads).noneMatch(Future::isDone);
        database.resume();
        assertThat(slowReads).extracting(CompletableFuture::join).containsOnly("slow");
    }

    @Test
    void waitersBeyondTheLimitAreRefusedWhileTheLoadStillRuns() throws Exception {
        CacheClient client =
                clients.createClient(redis.server().uri(), builder -> builder.loadWait(Duration.ofMillis(500)));
        PausePoint database = new PausePoint();
        Cache<Long, String> cache = newBuilder(client, "cold")
                .maxConcurrentLoads(1)
                .loader(_ -> {
                    database.pause();
                    return "row";
                })
                .build();
        Future<String> first = startTask(() -> cache.get(-1L));
        database.awaitPaused();

        var waiters = createIdRange(0, 10_000).stream()
                .map(id -> startTask(Thread.ofVirtual(), () -> catchThrowable(() -> cache.get(id))))
                .toList();

        assertThat(awaitResults(waiters)).hasOnlyElementsOfType(OverloadException.class);
        database.resume();
        assertThat(awaitResult(first)).isEqualTo("row");
        assertThat(cache.get(1L)).isEqualTo("row");
    }

    @Test
    void aLargeGetAllIsSplitIntoBoundedLoaderCalls() {
        List<Integer> batchSizes = new CopyOnWriteArrayList<>();
        Cache<Long, String> cache = newBuilder(createClient(), "bulk")
                .bulkLoader(ids -> {
                    batchSizes.add(ids.size());
                    return ids.stream().collect(toMap(id -> id, id -> "row " + id));
                })
                .build();

        assertThat(cache.getAll(createIdRange(0, 5500))).hasSize(5500).containsEntry(5499L, "row 5499");

        assertThat(batchSizes).containsExactly(1000, 1000, 1000, 1000, 1000, 500);
    }

    @Test
    void largeValuesStayWithinTheServersBufferLimits() {
        SplittableRandom random = new SplittableRandom(1);
        Map<Long, byte[]> rows = createIdRange(0, 400).stream().collect(toMap(id -> id, _ -> {
            byte[] row = new byte[200_000];
            random.nextBytes(row);
            return row;
        }));
        CacheClient client = awaitHealthy(createClient());
        Cache<Long, byte[]> cache = client.cache("test:large", Long.class, byte[].class)
                .ttl(Duration.ofHours(1))
                .localSize(0)
                .bulkLoader(ids -> ids.stream().collect(toMap(id -> id, rows::get)))
                .build();
        getJedis().configSet("client-output-buffer-limit", "normal 24mb 0 0");
        getJedis().configSet("client-query-buffer-limit", "24mb");

        cache.getAll(rows.keySet());
        Map<Long, byte[]> cached = cache.getAll(rows.keySet());

        assertThat(cached)
                .hasSize(400)
                .allSatisfy((id, row) ->
                        assertThat(Arrays.equals(row, rows.get(id))).isTrue());
        assertThat(cache.stats().loads()).isEqualTo(1);
        assertThat(client.health().healthy()).isTrue();
    }

    @Test
    void aLoaderThatIgnoresItsTimeoutIsReportedUntilItReturns() throws Exception {
        CacheClient client = awaitHealthy(createClient());
        CompletableFuture<String> socketRead = new CompletableFuture<>();
        Cache<Long, String> cache = newBuilder(client, "hung")
                .loadTimeout(Duration.ofMillis(50))
                .loader(_ -> socketRead.join())
                .build();

        assertThatThrownBy(() -> cache.get(1L)).isInstanceOf(DeadlineException.class);

        assertThat(waitUntil(client::health, health -> !health.healthy()).toString())
                .contains("1 loads of [test:hung] are overdue");
        socketRead.complete("late");
        awaitHealthy(client);
    }

    @ParameterizedTest
    @ValueSource(strings = {"fallback", "staleOnError"})
    void aMaskedLoaderFailureIsLoggedOnceWithItsCause(String option) {
        try (ChildJvm node = ChildJvm.start(MaskedFailures.class, option)) {
            assertThat(node.awaitLine("WARN")).contains("test:masked", "a load failed");
            node.awaitLine("connection refused");
            assertThat(node.awaitLine(" io.tiercel.i")).isEqualTo("last line of io.tiercel.isolation");
        }
    }

    static final class MaskedFailures {
        public static void main(String[] args) {
            OffsetClock clock = new OffsetClock();
            try (CacheClient client = clock.install(CacheClient.builder()).build()) {
                AtomicBoolean failing = new AtomicBoolean();
                var builder = newBuilder(client, "masked").loader(_ -> {
                    if (failing.get()) {
                        SQLException failure = new SQLException("connection refused");
                        failure.setStackTrace(new StackTraceElement[0]);
                        throw failure;
                    }
                    return "row";
                });
                Cache<Long, String> cache = (args[0].equals("fallback")
                                ? builder.fallback((_, _) -> "default")
                                : builder.staleOnError(Duration.ofDays(1)))
                        .build();
                createIdRange(0, 100).forEach(cache::get);
                failing.set(true);
                clock.advance(Duration.ofHours(2));
                while (cache.stats().loadFailures() < 100) {
                    createIdRange(0, 100).forEach(cache::get);
                }
            }
            System.err.println("last line of io.tiercel.isolation");
        }
    }
}
