package io.tiercel.internal.redis;

import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.util.Pool;

/**
 * The topology of the application's own Jedis client. Connections come from the factories of its pools, so they have
 * its settings and use none of its pool capacity.
 */
final class JedisClientTopology implements Topology {
    /** A placeholder, because a {@link RedisClient} does not expose its address. */
    private static final HostAndPort STANDALONE_ADDRESS = new HostAndPort("the application's Jedis server", 0);

    private static final Pattern DATABASE_FIELD = Pattern.compile(" db=(\\d+)");

    private final UnifiedJedis jedis;
    private final RedisUri.Kind kind;
    private final int timeoutMillis;

    JedisClientTopology(UnifiedJedis jedis, Duration timeout) {
        this.jedis = jedis;
        this.timeoutMillis = Math.clamp(timeout.toMillis(), 0, Integer.MAX_VALUE);
        this.kind = switch (jedis) {
            case RedisClient _ -> RedisUri.Kind.STANDALONE;
            case RedisSentinelClient _ -> RedisUri.Kind.SENTINEL;
            case RedisClusterClient _ -> RedisUri.Kind.CLUSTER;
            default ->
                throw new IllegalArgumentException(
                        "jedis(...) takes a RedisClient, RedisSentinelClient or RedisClusterClient, not a "
                                + jedis.getClass().getSimpleName());
        };
    }

    @Override
    public RedisUri.Kind getKind() {
        return kind;
    }

    @Override
    public List<Primary> discoverPrimaries() {
        if (jedis instanceof RedisSentinelClient sentinel) {
            return List.of(Primary.ofAllSlots(sentinel.getCurrentMaster()));
        }
        if (!(jedis instanceof RedisClusterClient cluster)) {
            return List.of(Primary.ofAllSlots(STANDALONE_ADDRESS));
        }
        JedisException failure = new JedisConnectionException(this + " has no Cluster node");
        for (var node : cluster.getClusterNodes().entrySet()) {
            try (Connection connection = node.getValue().getResource()) {
                return Primary.queryClusterNodes(connection, HostAndPort.from(node.getKey()));
            } catch (JedisException e) {
                failure = e;
            }
        }
        throw failure;
    }

    @Override
    public Connection connect(HostAndPort address) {
        try {
            Connection connection = getPool(address).getFactory().makeObject().getObject();
            connection.setSoTimeout(timeoutMillis);
            return connection;
        } catch (Exception e) {
            throw e instanceof JedisException jedisException ? jedisException : new JedisConnectionException(e);
        }
    }

    private Pool<Connection> getPool(HostAndPort address) {
        if (jedis instanceof RedisClusterClient cluster
                && !cluster.getClusterNodes().containsKey(address.toString())) {
            cluster.refreshClusterTopology();
        }
        Pool<Connection> pool = switch (jedis) {
            case RedisClusterClient cluster -> cluster.getClusterNodes().get(address.toString());
            case RedisSentinelClient sentinel ->
                sentinel.getPrimaryNodesConnectionMap().get(address);
            default -> ((RedisClient) jedis).getPool();
        };
        if (pool == null) {
            throw new JedisConnectionException(this + " has no connection pool for " + address);
        }
        return pool;
    }

    @Override
    public int getDatabase(Connection connection) {
        connection.sendCommand(Command.CLIENT, "INFO");
        var database = DATABASE_FIELD.matcher(connection.getBulkReply());
        return database.find() ? Integer.parseInt(database.group(1)) : 0;
    }

    @Override
    public String toString() {
        return "the application's Jedis client";
    }
}
