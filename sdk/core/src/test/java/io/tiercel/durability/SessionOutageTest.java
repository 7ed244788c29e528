package io.tiercel.durability;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.RedisTestBase;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import io.tiercel.api.UnavailableException;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Values that exist only in Redis, while Redis cannot be used. */
class SessionOutageTest extends RedisTestBase {
    private FaultProxy network;
    private CacheClient client;
    private Cache<Long, String> sessions;

    @BeforeEach
    void signIn() {
        network = FaultProxy.to(redis.server());
        client = clients.createClient(network.uri(), builder -> builder.redisTimeout(Duration.ofSeconds(1)));
        sessions = SessionCaches.newSessionBuilder(client, Long.class, String.class)
                .localSize(0)
                .build();
        sessions.put(1L, "signed in");
    }

    @AfterEach
    void closeProxy() {
        network.close();
    }

    @Test
    void callsWaitOutAShortStall() throws Exception {
        redis.server().freeze();
        Future<String> read = TestThreads.startTask(() -> sessions.getIfPresent(1L));
        waitUntil(() -> client.health().primariesUp() == 0);
        Future<String> write = TestThreads.startWaitingCallers(1, () -> sessions.putIfAbsent(1L, "other"))
                .getFirst();
        redis.server().thaw();

        assertThat(awaitResult(read)).isEqualTo("signed in");
        assertThat(awaitResult(write)).isEqualTo("signed in");
    }

    @Test
    void aLongOutageIsAnErrorThroughEveryCallAndNeverAnAbsence() {
        network.refuse();

        List<ThrowingCallable> calls = List.of(
                () -> sessions.getIfPresent(1L),
                () -> sessions.getIfPresent(2L),
                () -> sessions.putIfAbsent(1L, "other"),
                () -> sessions.replace(1L, "signed in", "other"),
                () -> sessions.getAndRemove(1L),
                () -> sessions.compute(1L, (_, _) -> "other"));
        assertThat(calls).allSatisfy(call -> assertThatThrownBy(call).isInstanceOf(UnavailableException.class));
        assertThatThrownBy(() -> sessions.async().getIfPresent(1L).join())
                .hasCauseInstanceOf(UnavailableException.class);
        assertThat(sessions.remove(3L)).isEqualTo(Invalidation.QUEUED);
        assertThat(sessions.getIfPresent(3L)).as("removed by this node").isNull();

        network.heal();
        awaitHealthy(client);
        assertThat(sessions.getIfPresent(1L)).isEqualTo("signed in");
    }

    @Test
    void aCacheThatIsOnlyReadThroughItsCallersLoadersWorksWithoutRedis() {
        Cache<Long, String> names = client.cache("user:name", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .build();
        network.refuse();

        assertThat(names.get(1L, _ -> "Ada")).isEqualTo("Ada");
        assertThat(names.getIfPresent(2L)).isNull();
    }

    @Test
    void aWriteThatTimedOutIsNotAppliedWhenItArrivesLater() {
        Cache<Long, String> other = SessionCaches.buildSessions(createClient());
        AtomicInteger callCount = new AtomicInteger();

        assertThatThrownBy(() -> sessions.compute(1L, (_, value) -> {
                    callCount.incrementAndGet();
                    redis.server().freeze();
                    return value + ", edited";
                }))
                .isInstanceOf(UnavailableException.class);
        redis.server().thaw();

        awaitHealthy(client);
        assertThat(other.getAndRemove(1L)).isEqualTo("signed in");
        assertThat(callCount).hasValue(1);
    }
}
