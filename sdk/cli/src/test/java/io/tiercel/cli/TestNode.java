package io.tiercel.cli;

import static org.awaitility.Awaitility.await;

import io.tiercel.CacheClient;
import io.tiercel.CacheClientBuilder;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/** A client on whose caches the tool operates. Its L1 keeps entries for an hour, so only a bus message removes one. */
final class TestNode implements AutoCloseable {
    final Map<String, String> rows = new ConcurrentHashMap<>();
    final CacheClient client;

    TestNode(String uri, UnaryOperator<CacheClientBuilder> customizer) {
        client = customizer
                .apply(CacheClient.builder()
                        .redis(uri)
                        .redisTimeout(Duration.ofSeconds(10))
                        .secondDelete(Duration.ZERO))
                .build();
        waitUntil(() -> client.health().healthy());
    }

    CacheBuilder<String, String> createCacheBuilder(String name) {
        return client.cache(name, String.class, String.class)
                .ttl(Duration.ofHours(1))
                .localMaxAge(Duration.ofHours(1))
                .loader(rows::get);
    }

    /** Returns a cache with no loader, whose put values exist only in Redis. */
    Cache<String, String> createRedisOnlyCache(String name) {
        return client.cache(name, String.class, String.class)
                .ttl(Duration.ofHours(1))
                .build();
    }

    /** Caches {@code ids} as "old", and then updates their rows to "new" with no invalidation. */
    void createStaleEntries(Cache<String, String> cache, String... ids) {
        for (String id : ids) {
            rows.put(id, "old");
            cache.getFresh(id);
            rows.put(id, "new");
        }
    }

    static void awaitNewValues(Cache<String, String> cache, String... ids) {
        for (String id : ids) {
            waitUntil(() -> "new".equals(cache.get(id)));
        }
    }

    static void waitUntil(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(condition);
    }

    /** Returns random letters, which compress to about 60% of their size. */
    static String generateRandomText(int length) {
        StringBuilder text = new StringBuilder();
        new Random(1).ints(length, 'a', 'z' + 1).forEach(text::appendCodePoint);
        return text.toString();
    }

    @Override
    public void close() {
        client.close();
    }
}
