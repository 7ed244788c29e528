package io.tiercel.consistency;

import io.tiercel.CacheClient;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Adds a fault-injecting proxy in front of Redis, and rows 1 and 2 with the value "old". */
abstract class ConsistencyTestBase extends RedisTestBase {

    FaultProxy proxy;

    @BeforeEach
    void insertRowsAndStartProxy() {
        table.rows.put(1L, "old");
        table.rows.put(2L, "old");
        proxy = FaultProxy.to(redis.server());
    }

    @AfterEach
    void closeProxy() {
        proxy.close();
    }

    CacheClient createProxiedClient() {
        return clients.createClient(proxy.uri(), builder -> builder.redisTimeout(Duration.ofSeconds(1)));
    }

    Invalidation updateRow(Cache<Long, String> cache, long id) {
        return cache.update(id, () -> table.rows.put(id, "new"));
    }
}
