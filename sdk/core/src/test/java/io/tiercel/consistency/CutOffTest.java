package io.tiercel.consistency;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.Tier;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CutOffTest extends ConsistencyTestBase {
    private static final Duration MAX_STALENESS = Duration.ofSeconds(2);

    private CacheClient client;
    private Cache<Long, String> cutOff;
    private Cache<Long, String> writer;

    @BeforeEach
    void fillL1() {
        client = awaitHealthy(createProxiedClient());
        cutOff = table.newCacheBuilder(client).build();
        writer = createCache();
        cutOff.get(1L);
        cutOff.get(2L);
    }

    private void assertCurrentAfterMaxStaleness() {
        assertThat(newPoller().pollDelay(MAX_STALENESS).until(() -> cutOff.get(1L), value -> true))
                .isEqualTo("new");
    }

    @Test
    void aBlackHoledSubscriberIsReplacedAndL1IsNotServed() {
        proxy.blackHoleSubscribers();
        updateRow(writer, 1);

        assertCurrentAfterMaxStaleness();

        awaitHealthy(client);
        waitUntil(() -> proxy.silencedConnections() == 0);
        waitUntil(() -> cutOff.getEntry(2L).tier() == Tier.L1);
        updateRow(writer, 2);
        waitUntil(() -> cutOff.get(2L), "new"::equals);
    }

    @Test
    void aBlackHoledNodeServesNoEntryPastTheStalenessBound() {
        proxy.blackHole();
        updateRow(writer, 1);
        assertCurrentAfterMaxStaleness();

        table.rows.put(1L, "newer");
        writer.invalidate(1L);

        assertThat(newPoller().pollDelay(MAX_STALENESS).until(() -> cutOff.get(1L), value -> true))
                .isEqualTo("newer");
    }

    @Test
    void aReconnectDropsEntriesThatMayHaveMissedAnInvalidation() {
        proxy.refuse();
        updateRow(writer, 1);
        waitUntil(() -> !client.health().busUp());
        proxy.heal();
        awaitHealthy(client);

        assertThat(cutOff.get(1L)).isEqualTo("new");
        assertThat(cutOff.getEntry(2L).tier()).isNotEqualTo(Tier.L1);
    }

    @Test
    void aPauseOfRedisThatLostNoMessageKeepsL1() {
        redis.server().freeze();
        waitUntil(() -> !client.health().busUp());
        redis.server().thaw();
        awaitHealthy(client);

        assertThat(cutOff.getEntry(2L).tier()).isEqualTo(Tier.L1);
    }

    @Test
    void aMessageDelayedByAPauseIsAppliedBeforeL1IsServedAgain() {
        proxy.pause();
        updateRow(writer, 1);
        waitUntil(() -> !client.health().busUp());
        proxy.heal();
        awaitHealthy(client);

        assertThat(cutOff.get(1L)).isEqualTo("new");
        assertThat(cutOff.getEntry(2L).tier()).isEqualTo(Tier.L1);
    }
}
