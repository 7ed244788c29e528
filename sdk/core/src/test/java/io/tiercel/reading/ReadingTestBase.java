package io.tiercel.reading;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tiercel.RedisTestBase;
import io.tiercel.TestSupport;
import io.tiercel.api.CacheBuilder;
import java.time.Duration;
import java.util.Set;

/** Adds direct access to the stored entries. */
abstract class ReadingTestBase extends RedisTestBase {
    static final Duration HOUR = Duration.ofHours(1);

    /** Returns a builder on a new client, with values of {@code type} and no loader. */
    <V> CacheBuilder<Long, V> newCacheBuilder(Class<V> type) {
        return createClient().cache("user:profile", Long.class, type).ttl(HOUR);
    }

    byte[] getStoredBytes(String key) {
        return getJedis().get(key.getBytes(UTF_8));
    }

    void setStoredBytes(String key, byte[] bytes) {
        getJedis().set(key.getBytes(UTF_8), bytes);
    }

    Set<String> findLoadLockKeys() {
        return getJedis().keys("tiercel#lock:load:*");
    }

    void ageUntilFreshFor(String key, Duration remainingFreshness) {
        TestSupport.ageUntilFreshFor(getJedis(), key, remainingFreshness);
    }
}
