package io.tiercel.durability;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.regex.Pattern;

/** Builders of the caches that these tests share. */
final class SessionCaches {
    static final String NAME = "web:session";

    private SessionCaches() {}

    static <K, V> CacheBuilder<K, V> newSessionBuilder(CacheClient client, Class<K> keyType, Class<V> valueType) {
        return client.cache(NAME, keyType, valueType).ttl(Duration.ofHours(1)).sliding(Duration.ofHours(12));
    }

    static Cache<Long, String> buildSessions(CacheClient client) {
        return newSessionBuilder(client, Long.class, String.class).build();
    }

    /** How often the server has run {@code command}, also inside scripts. */
    static long countCalls(RedisServer server, String command) {
        var calls = Pattern.compile("cmdstat_" + command + ":calls=(\\d+)")
                .matcher(server.jedis().info("commandstats"));
        return calls.find() ? Long.parseLong(calls.group(1)) : 0;
    }
}
