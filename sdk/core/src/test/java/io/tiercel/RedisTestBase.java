package io.tiercel;

import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.testkit.RedisExtension;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.extension.RegisterExtension;
import redis.clients.jedis.UnifiedJedis;

/** Adds a Redis server that is private to each test, so the test may stop, flush or reconfigure it. */
public abstract class RedisTestBase extends ClientTestBase {
    /** The Redis key of row 1 in the cache of {@link FakeTable#newCacheBuilder}. */
    protected static final String KEY_1 = "user:profile:v1:1";

    @RegisterExtension
    protected final RedisExtension redis = new RedisExtension();

    protected final CacheClient createClient() {
        return clients.createClient(redis.server().uri());
    }

    /** Builds the cache of {@code table} on a new client, that is, on a new node. */
    protected final Cache<Long, String> createCache() {
        return createCache(options -> options);
    }

    protected final Cache<Long, String> createCache(UnaryOperator<CacheBuilder<Long, String>> customizer) {
        return customizer.apply(table.newCacheBuilder(createClient())).build();
    }

    protected final UnifiedJedis getJedis() {
        return redis.server().jedis();
    }
}
