package io.tiercel.reading;

import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.startWaitingCallers;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class LeaseRaceTest extends ReadingTestBase {
    /**
     * 1. The waiter reads the lease. 2. The holder fills the key, which keeps the lease's token, and releases its lock. 3.
     * The waiter finds no lock, takes the holder for dead, and asks to replace whatever has that token.
     */
    @Test
    void aWaiterDoesNotTakeOverALeaseThatHasJustBeenFilled() throws Exception {
        table.rows.put(1L, "one");
        try (FaultProxy network = FaultProxy.to(redis.server())) {
            Cache<Long, String> holder = createCache();
            Cache<Long, String> waiter =
                    table.newCacheBuilder(clients.createClient(network.uri())).build();
            PausePoint pausePoint = table.pauseNextLoad();
            Future<String> load = TestThreads.startTask(() -> holder.get(1L));
            pausePoint.awaitPaused();
            waitUntil(() -> findLoadLockKeys().size() == 1 && readLeaseAgeMillis() > 2000);
            List<Future<String>> callers = startWaitingCallers(1, () -> waiter.get(1L));

            network.pause();
            pausePoint.resume();
            assertThat(awaitResult(load)).isEqualTo("one");
            waitUntil(() -> findLoadLockKeys().isEmpty());
            network.heal();

            assertThat(awaitResults(callers)).containsOnly("one");
            assertThat(table.loadCount).hasValue(1);
        }
    }

    private long readLeaseAgeMillis() {
        long serverMillis = 1000 * Long.parseLong((String) getJedis().eval("return redis.call('TIME')[1]"));
        return serverMillis
                - EntryHeader.read(getJedis().get(KEY_1.getBytes(UTF_8))).leaseRenewedAt();
    }

    @Test
    void anUncacheableLoadDoesNotRemoveAPutThatOvertookIt() throws Exception {
        try (CacheClient client = CacheClient.builder().build()) {
            Cache<Long, String> cache =
                    table.newCacheBuilder(client).absentTtl(Duration.ZERO).build();
            PausePoint pausePoint = table.pauseNextLoad();
            Future<String> load = TestThreads.startTask(() -> cache.get(1L));
            pausePoint.awaitPaused();

            cache.put(1L, "put");
            pausePoint.resume();

            assertThat(awaitResult(load)).isNull();
            assertThat(cache.getIfPresent(1L)).isEqualTo("put");
        }
    }
}
