package io.tiercel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import org.junit.jupiter.api.Test;

class TiersTest extends RedisTestBase {

    @Test
    void aValueComesFromTheLoaderThenFromL2ThenFromL1() {
        table.rows.put(42L, "Ada");
        Cache<Long, String> first = createCache();
        Cache<Long, String> second = createCache();

        assertThat(first.getEntry(42L).tier()).isEqualTo(Tier.LOADER);
        assertThat(second.getEntry(42L).tier()).isEqualTo(Tier.L2);
        assertThat(second.getEntry(42L).tier()).isEqualTo(Tier.L1);
        assertThat(second.get(42L)).isEqualTo("Ada");
        assertThat(table.loadCount).hasValue(1);
        assertThat(getJedis().ttl("user:profile:v1:42")).isBetween(3590L, 3960L);
    }

    @Test
    void anUpdateReachesAnotherNode() {
        table.rows.put(42L, "Ada");
        Cache<Long, String> writer = createCache();
        Cache<Long, String> reader = createCache();
        assertThat(reader.get(42L)).isEqualTo("Ada");

        assertThat(writer.update(42L, () -> table.rows.put(42L, "Grace"))).isEqualTo(Invalidation.DONE);

        assertThat(writer.get(42L)).isEqualTo("Grace");
        await().until(() -> reader.get(42L), "Grace"::equals);
    }

    @Test
    void aValuePutOnOneNodeIsReadOnAnother() {
        Cache<Long, String> writer = createCache();
        Cache<Long, String> reader = createCache();

        writer.put(42L, "Ada");
        assertThat(reader.getIfPresent(42L)).isEqualTo("Ada");

        writer.clear();
        await().until(() -> reader.getIfPresent(42L) == null);
    }
}
