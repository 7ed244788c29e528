package io.tiercel.isolation;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.ClientTestBase;
import io.tiercel.OffsetClock;
import io.tiercel.api.Cache;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class LocalMemoryTest extends ClientTestBase {
    private final OffsetClock clock = new OffsetClock();
    private final MeterRegistry registry = new SimpleMeterRegistry();

    private CacheClient createClient(long maxLocalBytes) {
        return clients.buildClient(
                clock.install(CacheClient.builder()).meterRegistry(registry).maxLocalBytes(maxLocalBytes));
    }

    private double getLocalBytes() {
        return registry.get("tiercel.local.bytes").gauge().value();
    }

    private static Cache<Long, String> createCache(CacheClient client, String name) {
        return client.cache("test:" + name, Long.class, String.class)
                .ttl(Duration.ofMinutes(1))
                .loader(id -> id + "x".repeat(1000))
                .build();
    }

    @Test
    void expiredEntriesLeaveWithoutBeingReadAndMakeRoomForNewOnes() {
        Cache<Long, String> cache = createCache(createClient(100 << 20), "rows");
        for (int read = 0; read < 5; read++) {
            createIdRange(0, 10_000).forEach(cache::get);
        }
        assertThat(getLocalBytes()).isGreaterThan(9_000_000);

        clock.advance(Duration.ofHours(1));

        waitUntil(() -> getLocalBytes() == 0);
        List<Long> newIds = createIdRange(20_000, 3000);
        newIds.forEach(cache::get);
        assertThat(newIds).allMatch(id -> cache.getIfPresent(id) != null);
    }

    @Test
    void theLargestCacheMakesRoomForASmallOne() {
        CacheClient client = createClient(2 << 20);
        Cache<Long, String> large = createCache(client, "large");
        Cache<Long, String> small = createCache(client, "small");
        createIdRange(0, 100).forEach(small::get);

        createIdRange(0, 9000).forEach(large::get);

        assertThat(getLocalBytes()).isBetween(1.0 * (1 << 20), 2.0 * (1 << 20));
        assertThat(createIdRange(0, 100)).allMatch(id -> small.getIfPresent(id) != null);
    }

    @Test
    void aBudgetMustBePositive() {
        assertThatThrownBy(() -> createClient(-1))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("maxLocalBytes");
    }
}
