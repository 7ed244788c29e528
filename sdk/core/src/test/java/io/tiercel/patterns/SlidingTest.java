package io.tiercel.patterns;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.Codecs;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SlidingTest extends EachTopologyTestBase {
    private static final Duration TTL = Duration.ofSeconds(2);

    private static CacheBuilder<Long, String> newSessionCacheBuilder(CacheClient client, Duration ttl) {
        return client.cache("web:session", Long.class, String.class).ttl(ttl).sliding();
    }

    private long getExpiryTime(String key) {
        return System.currentTimeMillis() + namespace.getJedis().pttl(key);
    }

    @Test
    void l1HitsExtendASessionInRedisWhileIdleAndLimitedSessionsExpire() {
        CacheClient client = namespace.createClient();
        Cache<Long, String> cache = newSessionCacheBuilder(client, TTL).build();
        Cache<Long, String> limited = client.cache("web:limited", Long.class, String.class)
                .ttl(TTL)
                .sliding(Duration.ofMillis(2600))
                .build();
        Cache<Long, String> other =
                newSessionCacheBuilder(namespace.createClient(), TTL).build();
        long start = System.nanoTime();
        cache.putAll(Map.of(1L, "active", 2L, "idle"));
        limited.put(1L, "limited");

        await().pollInterval(Duration.ofMillis(10)).until(() -> {
            assertThat(cache.getIfPresent(1L)).isEqualTo("active");
            return limited.getIfPresent(1L) == null;
        });

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(2400));
        assertThat(cache.stats().l1Hits()).isGreaterThan(cache.stats().l2Hits());
        assertThat(other.getIfPresent(1L)).isEqualTo("active");
        assertThat(other.getIfPresent(2L)).isNull();
        await().until(() -> namespace.findKeys("web:*"), List.of(namespace.getKey("web:session:v1:1"))::equals);
    }

    @Test
    void readsInTheFirstTenthOfTheTtlExtendNothing() {
        Cache<Long, String> cache = newSessionCacheBuilder(namespace.createClient(), Duration.ofHours(1))
                .build();
        Cache<Long, String> other = newSessionCacheBuilder(namespace.createClient(), Duration.ofHours(1))
                .build();
        cache.put(1L, "Ada");
        byte[] key = namespace.getKey("web:session:v1:1").getBytes(UTF_8);
        byte[] stored = namespace.getJedis().get(key);

        await().pollInterval(Duration.ofMillis(5))
                .during(Duration.ofMillis(200))
                .untilAsserted(() -> {
                    assertThat(List.of(cache.getIfPresent(1L), other.getIfPresent(1L)))
                            .containsOnly("Ada");
                    assertThat(namespace.getJedis().get(key)).isEqualTo(stored);
                });

        assertThat(namespace.getJedis().ttl(key)).isBetween(3600L, 3960L);
    }

    @Test
    void readsDoNotRestoreARemovedSession() {
        Cache<Long, String> reader =
                newSessionCacheBuilder(namespace.createClient(), TTL).build();
        Cache<Long, String> writer =
                newSessionCacheBuilder(namespace.createClient(), TTL).build();
        writer.put(1L, "Ada");
        await().during(Duration.ofMillis(250)).until(() -> reader.getIfPresent(1L), "Ada"::equals);

        writer.remove(1L);

        await().during(Duration.ofMillis(250)).until(() -> reader.getIfPresent(1L) == null);
        assertThat(namespace.findKeys("web:*")).isEmpty();
    }

    @Test
    void theChunksOfALargeSessionSlideWithIt() {
        Cache<Long, byte[]> cache = namespace
                .createClient()
                .cache("web:session", Long.class, byte[].class)
                .codec(Codecs.bytes())
                .chunkSize(16 * 1024)
                .ttl(TTL)
                .sliding()
                .build();
        cache.put(1L, ChunksTest.createRandomBytes(40_000, 1));
        Map<String, Long> expiries =
                namespace.findKeys("*chunk*").stream().collect(Collectors.toMap(key -> key, this::getExpiryTime));

        await().untilAsserted(() -> {
            assertThat(cache.getIfPresent(1L)).isNotNull();
            assertThat(expiries)
                    .hasSize(3)
                    .allSatisfy((key, first) -> assertThat(getExpiryTime(key)).isGreaterThan(first + 150));
        });
    }
}
