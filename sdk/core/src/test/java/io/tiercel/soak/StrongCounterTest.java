package io.tiercel.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.ClientExtension;
import io.tiercel.soak.CounterHistory.Call;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class StrongCounterTest {
    private static Call createIncrement(long value, long startTick, long endTick) {
        return new Call(true, value, startTick, endTick);
    }

    private static Call createRead(long value, long startTick, long endTick) {
        return new Call(false, value, startTick, endTick);
    }

    private static List<String> findViolations(Call... calls) {
        return CounterHistory.of(calls).findViolations();
    }

    @Test
    void strongModeIsLinearizableWhileOneNodesNetworkFails() throws Exception {
        ClientExtension clients = new ClientExtension();
        try (RedisServer redis = RedisServer.start();
                FaultProxy proxy = FaultProxy.to(redis)) {
            List<CacheClient> nodeClients =
                    List.of(clients.createClient(proxy.uri()), clients.createClient(redis.uri()));
            nodeClients.forEach(client -> client.lock("started").call(Duration.ofSeconds(30), () -> true));

            CounterHistory history = CounterHistory.recordCalls(nodeClients, 200, () -> {
                for (int round = 0; round < 4; round++) {
                    proxy.delay(Duration.ofMillis(5));
                    Thread.sleep(300);
                    proxy.closeConnections();
                    proxy.heal();
                    Thread.sleep(500);
                }
            });
            clients.afterEach(null);

            assertThat(history.findViolations()).isEmpty();
            assertThat(history.countDistinctValuesRead()).isGreaterThan(5);
        } finally {
            clients.afterEach(null);
        }
    }

    @Test
    void aReadThatOverlapsAnIncrementMaySeeEitherValue() {
        assertThat(findViolations(createIncrement(1, 1, 6), createRead(0, 2, 3), createRead(1, 4, 5)))
                .isEmpty();
        assertThat(findViolations(createIncrement(1, 1, CounterHistory.NEVER), createRead(0, 2, 3)))
                .isEmpty();
    }

    @Test
    void theCheckRejectsNonLinearizableHistories() {
        assertThat(findViolations(createIncrement(1, 1, 2), createRead(0, 3, 4)))
                .as("stale")
                .hasSize(1);
        assertThat(findViolations(createIncrement(1, 1, 3), createIncrement(1, 2, 4)))
                .as("lost")
                .hasSize(1);
        assertThat(findViolations(createRead(1, 1, 2), createIncrement(1, 3, 4)))
                .as("early")
                .hasSize(1);
        assertThat(findViolations(createRead(1, 1, 2))).as("never written").hasSize(1);
        assertThat(findViolations(createIncrement(1, 1, 6), createRead(1, 2, 3), createRead(0, 4, 5)))
                .as("new, then old")
                .hasSize(1);
    }
}
