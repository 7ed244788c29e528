package io.tiercel.consistency;

import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.TestThreads;
import io.tiercel.api.CacheException;
import io.tiercel.api.DeadlineException;
import io.tiercel.api.DistributedLock;
import io.tiercel.api.DistributedLock.Held;
import io.tiercel.api.UnavailableException;
import io.tiercel.testkit.ChildJvm;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LocksTest extends ConsistencyTestBase {
    private static final Duration WAIT_TIMEOUT = Duration.ofSeconds(30);
    private static final String KEY = "tiercel#lock:report";

    private CacheClient client;
    private DistributedLock localLock;
    private DistributedLock remoteLock;

    @BeforeEach
    void createLocks() {
        client = createClient();
        localLock = client.lock("report");
        remoteLock = createClient().lock("report");
    }

    @Test
    void aLockIsReentrantAndFreeOnlyAfterTheLastRelease() throws Exception {
        try (Held outer = localLock.acquire(WAIT_TIMEOUT)) {
            try (Held inner = localLock.withLease(Duration.ofMillis(1)).acquire(ZERO)) {
                assertThat(inner.fencingToken()).isEqualTo(outer.fencingToken());
            }
            assertThat(outer.isHeld()).isTrue();
            assertThat(remoteLock.tryAcquire(ZERO)).isEmpty();
            assertThat(awaitResult(TestThreads.startTask(() -> localLock.tryAcquire(ZERO))))
                    .isEmpty();
            assertThatThrownBy(() -> remoteLock.acquire(Duration.ofMillis(50))).isInstanceOf(DeadlineException.class);
        }
        assertThat(remoteLock.call(ZERO, () -> "free")).isEqualTo("free");
    }

    @Test
    void aHoldThatOutlivedItsReleaseIsNotRenewedByLaterAcquisitions() {
        byte[] snapshot = localLock.call(ZERO, () -> getJedis().dump(KEY));
        getJedis().restore(KEY, 300, snapshot);

        localLock.acquire(WAIT_TIMEOUT).close();

        assertThat(remoteLock.call(ZERO, () -> "free")).isEqualTo("free");
    }

    @Test
    void workThatThrowsReleasesTheLock() {
        IOException failure = new IOException();

        assertThatThrownBy(() -> localLock.call(WAIT_TIMEOUT, () -> {
                    throw failure;
                }))
                .hasCause(failure);

        assertThat(getJedis().exists(KEY)).isFalse();
    }

    @Test
    void aHolderWhoseLeaseExpiredCannotReleaseItsSuccessorsLock() {
        Held expired = localLock.withLease(Duration.ofMillis(200)).acquire(WAIT_TIMEOUT);

        try (Held successor = remoteLock.acquire(WAIT_TIMEOUT)) {
            assertThat(expired.isHeld()).isFalse();
            assertThatThrownBy(expired::fencingToken).hasMessageContaining("lost");
            assertThatThrownBy(expired::close)
                    .isInstanceOf(CacheException.class)
                    .hasMessageContaining("lost");
            assertThat(successor.isHeld()).isTrue();
        }
    }

    @Test
    void anotherThreadCannotReleaseTheLock() {
        try (Held held = localLock.acquire(WAIT_TIMEOUT)) {
            assertThatThrownBy(CompletableFuture.runAsync(held::close)::join)
                    .hasCauseInstanceOf(IllegalStateException.class);
            assertThat(held.isHeld()).isTrue();
        }
    }

    @Test
    void theWatchdogRenewsTheLockUntilItsProcessIsKilledAndTheNextTokenIsHigher() {
        try (ChildJvm holder =
                ChildJvm.start(LockHolderProcess.class, redis.server().uri())) {
            long token = Long.parseLong(holder.awaitLine("token ").substring(6));
            waitUntil(() -> getJedis().pttl(KEY) < 3300);
            waitUntil(() -> getJedis().pttl(KEY) > 3300);
            assertThat(localLock.tryAcquire(ZERO)).isEmpty();

            holder.kill();

            try (Held held = localLock.acquire(Duration.ofSeconds(15))) {
                assertThat(held.fencingToken()).isGreaterThan(token);
            }
        }
    }

    @Test
    void anInterruptedWaitLeavesNoLockBehind() throws Exception {
        CompletableFuture<Thread> waiter = new CompletableFuture<>();
        try (Held held = remoteLock.acquire(WAIT_TIMEOUT)) {
            Future<Boolean> stillInterrupted = TestThreads.startTask(() -> {
                waiter.complete(Thread.currentThread());
                assertThatThrownBy(() -> localLock.acquire(WAIT_TIMEOUT)).isInstanceOf(CacheException.class);
                return Thread.interrupted();
            });
            waitUntil(() -> countLockSubscribers() > 0);
            waiter.join().interrupt();
            assertThat(awaitResult(stillInterrupted)).isTrue();
        }

        waitUntil(() -> countLockSubscribers() == 0);
        waitUntil(() -> !getJedis().exists(KEY));
    }

    private int countLockSubscribers() {
        try (var admin = redis.server().connect()) {
            return admin.pubsubChannels("*lock*").size();
        }
    }

    @Test
    void aWriterMayAlsoReadAndExcludesOtherReaders() {
        DistributedLock otherReader = createClient().readLock("report");
        try (Held write = client.writeLock("report").acquire(WAIT_TIMEOUT);
                Held read = client.readLock("report").acquire(ZERO)) {
            assertThat(otherReader.tryAcquire(ZERO)).isEmpty();
        }
        assertThat(otherReader.call(ZERO, () -> "free")).isEqualTo("free");
    }

    @Test
    void fencingTokensIncreaseEvenAfterRedisLosesItsData() {
        long before;
        try (Held held = localLock.acquire(WAIT_TIMEOUT)) {
            before = held.fencingToken();
        }
        redis.server().flush();

        try (Held held = remoteLock.acquire(WAIT_TIMEOUT)) {
            assertThat(held.fencingToken()).isGreaterThan(before);
        }
    }

    @Test
    void withoutRedisNoLockIsGranted() {
        redis.server().kill();
        waitUntil(() -> client.health().primariesUp() == 0);

        assertThatThrownBy(() -> localLock.tryAcquire(WAIT_TIMEOUT)).isInstanceOf(UnavailableException.class);
    }
}
