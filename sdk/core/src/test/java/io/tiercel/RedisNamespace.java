package io.tiercel;

import io.tiercel.testkit.RedisCluster;
import io.tiercel.testkit.RedisDeployment;
import io.tiercel.testkit.RedisSentinel;
import io.tiercel.testkit.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import redis.clients.jedis.UnifiedJedis;

/** A unique key prefix on a Redis deployment that all tests share. A test that injects faults needs its own server. */
public final class RedisNamespace {
    private static final AtomicInteger NAMESPACE_COUNT = new AtomicInteger();

    public enum Topology {
        STANDALONE,
        SENTINEL,
        CLUSTER
    }

    /** Each deployment starts at first use, and stops with the JVM. */
    private static final Map<Topology, RedisDeployment> DEPLOYMENTS = new ConcurrentHashMap<>();

    private final String keyPrefix = "test" + NAMESPACE_COUNT.incrementAndGet() + ":";
    private final RedisDeployment redis;
    private final ClientExtension clients;

    public RedisNamespace(Topology topology, ClientExtension clients) {
        this.redis = DEPLOYMENTS.computeIfAbsent(topology, RedisNamespace::startDeployment);
        this.clients = clients;
    }

    private static RedisDeployment startDeployment(Topology topology) {
        return switch (topology) {
            case STANDALONE -> RedisServer.start();
            case SENTINEL -> RedisSentinel.start();
            case CLUSTER -> RedisCluster.start();
        };
    }

    public CacheClient createClient() {
        return createClient(builder -> builder);
    }

    public CacheClient createClient(UnaryOperator<CacheClientBuilder> customizer) {
        return clients.createClient(redis.uri(), builder -> customizer.apply(builder.keyPrefix(keyPrefix)));
    }

    public UnifiedJedis getJedis() {
        return redis.jedis();
    }

    /** Returns {@code name} with this namespace's prefix. */
    public String getKey(String name) {
        return keyPrefix + name;
    }

    /** Returns the full keys, on every primary, whose part after the prefix matches the glob {@code pattern}. */
    public List<String> findKeys(String pattern) {
        return redis.primaries().stream()
                .flatMap(primary -> primary.jedis().keys(getKey(pattern)).stream())
                .sorted()
                .toList();
    }
}
