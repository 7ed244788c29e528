package io.tiercel.contract;

import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.startTask;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.ClientTestBase;
import io.tiercel.PausePoint;
import io.tiercel.RedisNamespace;
import io.tiercel.api.Cache;
import io.tiercel.contract.ContractCase.CallStyle;
import io.tiercel.contract.InvariantChecker.Leak;
import io.tiercel.contract.InvariantChecker.LeakKind;
import io.tiercel.internal.format.EntryHeader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.params.SetParams;

/** Shows that the checker reports each kind of leak, so that an empty report is evidence. */
@ParameterizedClass
@EnumSource(RedisNamespace.Topology.class)
class InvariantCheckerTest extends ClientTestBase {
    private static final String ENTRY_1 = "user:profile:v1:1";

    private final RedisNamespace namespace;
    private final Cache<Long, String> cache;
    private final InvariantChecker checker;

    InvariantCheckerTest(RedisNamespace.Topology topology) {
        namespace = new RedisNamespace(topology, clients);
        CacheClient client = namespace.createClient();
        table.rows.put(1L, "old");
        cache = table.newCacheBuilder(client).build();
        checker = new InvariantChecker(
                List.of(new CacheNode("first", client, cache, CallStyle.SINGLE, new RowValues(false))), namespace);
    }

    @Test
    void reportsTheInFlightLoadPermitLeaseAndLockOfAPausedLoad() throws Exception {
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> read = startTask(() -> cache.get(1L));
        pausePoint.awaitPaused();

        assertThat(checker.findLeaks())
                .contains(
                        new Leak(LeakKind.IN_FLIGHT_LOAD, "first"),
                        new Leak(LeakKind.PERMIT, "first"),
                        new Leak(LeakKind.LEASE, ENTRY_1));
        waitUntil(() -> checker.findLeaks().stream().anyMatch(leak -> leak.kind() == LeakKind.LOCK));

        pausePoint.resume();
        assertThat(awaitResult(read)).isEqualTo("old");
        checker.assertNoLeaks();
    }

    @Test
    void reportsALeaseOnAStoredValue() throws Exception {
        cache.get(1L);
        PausePoint pausePoint = table.pauseNextLoad();
        Future<?> refresh = cache.refresh(1L);
        pausePoint.awaitPaused();

        assertThat(checker.findLeaks()).contains(new Leak(LeakKind.LEASE, ENTRY_1));

        pausePoint.resume();
        awaitResult(refresh);
        checker.assertNoLeaks();
    }

    @Test
    void failsOnALeaseThatNoLoadOwns() {
        byte[] lease = EntryHeader.createLease(7, 1, 0).toBytes();
        namespace
                .getJedis()
                .set(
                        namespace.getKey(ENTRY_1).getBytes(UTF_8),
                        lease,
                        SetParams.setParams().ex(600));

        assertThat(checker.findLeaks()).containsExactly(new Leak(LeakKind.LEASE, ENTRY_1));
        assertThatThrownBy(() -> checker.assertNoLeaks(Duration.ofMillis(50)))
                .isInstanceOf(ConditionTimeoutException.class)
                .hasMessageContaining(ENTRY_1);
    }

    @Test
    void reportsEveryKeyWithoutATtlExceptThoseOfAWriteBehindQueue() {
        cache.get(1L);
        checker.assertNoLeaks();
        namespace.getJedis().persist(namespace.getKey(ENTRY_1));
        for (String suffix : List.of("order", "writes", "dead", "state", "batch", "other")) {
            namespace.getJedis().set(namespace.getKey("tiercel#queue:{user:profile}:" + suffix), "value");
        }

        assertThat(checker.findLeaks())
                .filteredOn(leak -> leak.kind() == LeakKind.KEY_WITHOUT_TTL)
                .extracting(Leak::location)
                .containsExactlyInAnyOrder(ENTRY_1, "tiercel#queue:{user:profile}:other");
    }
}
