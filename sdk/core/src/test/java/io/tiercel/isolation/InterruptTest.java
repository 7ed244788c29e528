package io.tiercel.isolation;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.startTask;
import static io.tiercel.TestThreads.startWaitingCallers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.PausePoint;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.Invalidation;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InterruptTest extends RedisTestBase {
    private static Thread.Builder newThreadBuilder(boolean virtual) {
        return virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
    }

    private static void awaitBlocked(Thread thread) {
        waitUntil(() -> thread.getState() == Thread.State.TIMED_WAITING || thread.getState() == Thread.State.WAITING);
    }

    private static <T> Future<T> startBlockedCall(Callable<T> call) {
        FutureTask<T> task = new FutureTask<>(call);
        awaitBlocked(Thread.startVirtualThread(task));
        return task;
    }

    /** Starts {@code call}, and returns once it has blocked. The result is whether it ended with its interrupt status set. */
    private record BlockedCall(Thread thread, Future<Boolean> keptInterruptStatus) {
        static BlockedCall start(boolean virtual, Runnable call) {
            FutureTask<Boolean> task = new FutureTask<>(() -> {
                assertThatThrownBy(call::run).isInstanceOf(CacheException.class);
                return Thread.currentThread().isInterrupted();
            });
            Thread thread = newThreadBuilder(virtual).start(task);
            awaitBlocked(thread);
            return new BlockedCall(thread, task);
        }

        void interruptAndAwait() throws Exception {
            thread.interrupt();
            assertThat(awaitResult(keptInterruptStatus)).isTrue();
        }
    }

    @Test
    void anInterruptInARoundTripFailsNoOtherCaller() throws Exception {
        try (FaultProxy proxy = FaultProxy.to(redis.server())) {
            CacheClient client = awaitHealthy(
                    clients.createClient(proxy.uri(), builder -> builder.redisTimeout(Duration.ofMinutes(1))));
            Cache<String, String> sessions = client.cache("test:sessions", String.class, String.class)
                    .ttl(Duration.ofHours(1))
                    .sliding()
                    .localSize(0)
                    .build();
            sessions.put("live", "value");
            long connectionCount = countReceivedConnections();
            proxy.pause();
            FutureTask<Boolean> interruptedRead =
                    new FutureTask<>(() -> sessions.getIfPresent("other") == null && Thread.interrupted());
            Thread interruptedThread = Thread.startVirtualThread(interruptedRead);
            awaitBlocked(interruptedThread);
            var read = startBlockedCall(() -> sessions.getIfPresent("live"));
            var put = startBlockedCall(() -> sessions.put("new", "value"));

            interruptedThread.interrupt();
            proxy.heal();

            assertThat(awaitResult(interruptedRead)).isTrue();

            assertThat(awaitResult(read)).isEqualTo("value");
            assertThat(awaitResult(put)).isEqualTo(Invalidation.DONE);
            assertThat(client.health().healthy()).isTrue();
            assertThat(countReceivedConnections()).isLessThanOrEqualTo(connectionCount + 1);
            clients.closeClients();
        }
    }

    private long countReceivedConnections() {
        return Long.parseLong(getJedis().info("stats").replaceAll("(?s).*total_connections_received:(\\d+).*", "$1"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theFollowersOfAnInterruptedLoadGetTheRowAndNoFailureIsCounted(boolean virtual) throws Exception {
        table.rows.put(1L, "row");
        Cache<Long, String> cache = createCache(options -> options.loaderBreaker(1, Duration.ofHours(1)));
        PausePoint load = table.pauseNextLoad();
        BlockedCall leader = BlockedCall.start(virtual, () -> cache.get(1L));
        load.awaitPaused();
        var followers = startWaitingCallers(newThreadBuilder(virtual), 4, () -> cache.get(1L));

        leader.interruptAndAwait();

        assertThat(awaitResults(followers)).containsOnly("row");
        assertThat(cache.stats().loadFailures()).isZero();
        assertThat(table.loadCount).hasValue(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInterruptEndsEachKindOfWaitAndLeavesTheLoadRunning(boolean virtual) throws Exception {
        table.rows.putAll(Map.of(1L, "row", 2L, "second"));
        Cache<Long, String> cache = createCache(options -> options.maxConcurrentLoads(1));
        Cache<Long, String> otherNode = createCache();
        PausePoint load = table.pauseNextLoad();
        Future<String> leader = startTask(() -> cache.get(1L));
        load.awaitPaused();

        BlockedCall.start(virtual, () -> cache.get(1L)).interruptAndAwait();
        BlockedCall.start(virtual, () -> otherNode.get(1L)).interruptAndAwait();
        BlockedCall.start(virtual, () -> cache.get(2L)).interruptAndAwait();
        load.resume();

        assertThat(awaitResult(leader)).isEqualTo("row");
        assertThat(otherNode.get(1L)).isEqualTo("row");
        assertThat(otherNode.get(2L)).isEqualTo("second");
        assertThat(cache.get(3L)).isNull();
        assertThat(cache.stats().loadFailures() + otherNode.stats().loadFailures())
                .isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInterruptedCallerStillInvalidates(boolean virtual) throws Exception {
        table.rows.put(1L, "old");
        Cache<Long, String> cache = createCache();
        Cache<Long, String> otherNode = createCache();
        otherNode.get(1L);

        Future<Boolean> writer = startTask(newThreadBuilder(virtual), () -> {
            cache.update(1L, () -> {
                table.rows.put(1L, "new");
                Thread.currentThread().interrupt();
            });
            return Thread.interrupted();
        });

        assertThat(awaitResult(writer)).isTrue();
        waitUntil(() -> otherNode.get(1L).equals("new"));
    }
}
