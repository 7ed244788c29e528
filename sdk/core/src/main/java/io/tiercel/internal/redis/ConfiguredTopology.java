package io.tiercel.internal.redis;

import static java.util.Objects.requireNonNullElseGet;

import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.ThrottledLog;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.exceptions.JedisException;

/**
 * The topology of a Redis URI. Jedis's own providers are not used: they connect in their constructors and on callers'
 * threads, whereas this client must start without Redis and never block a caller on connecting.
 */
final class ConfiguredTopology implements Topology {
    private final ThrottledLog log;
    private final RedisSettings settings;
    private final RedisUri uri;
    private final JedisClientConfig serverConfig;
    private final JedisClientConfig discoveryConfig;
    /** The sentinels or Cluster nodes to query. The first is in use, and moves to the end when it fails. */
    private final SequencedSet<HostAndPort> discoveryNodes;

    private final @Nullable SentinelResolver sentinelResolver;
    private volatile @Nullable Connection discoveryConnection;

    ConfiguredTopology(RedisSettings settings, Clock clock) {
        this.settings = settings;
        this.log = new ThrottledLog(ConfiguredTopology.class, clock);
        this.uri = settings.uri();
        this.serverConfig = settings.createJedisConfig(uri.user(), uri.password(), uri.database());
        this.sentinelResolver = uri.masterName() == null ? null : new SentinelResolver(uri.masterName());
        this.discoveryConfig = sentinelResolver != null
                ? settings.createJedisConfig(settings.sentinelUser(), settings.sentinelPassword(), 0)
                : serverConfig;
        this.discoveryNodes = new LinkedHashSet<>(uri.hosts());
    }

    @Override
    public RedisUri.Kind getKind() {
        return uri.kind();
    }

    @Override
    public List<Primary> discoverPrimaries() {
        if (uri.kind() == RedisUri.Kind.STANDALONE) {
            return List.of(Primary.ofAllSlots(uri.hosts().getFirst()));
        }
        for (int remainingNodes = discoveryNodes.size(); ; remainingNodes--) {
            try {
                return queryPrimaries(discoveryNodes.getFirst());
            } catch (JedisException e) {
                close();
                discoveryNodes.addLast(discoveryNodes.getFirst());
                if (remainingNodes <= 1 && sentinelResolver != null) {
                    String cause = this + ": " + describeFailure(e);
                    log.warn("No sentinel majority responds, so failovers go undetected (" + cause + ")", null);
                    return List.of(sentinelResolver.verifyLastKnownPrimary(e, this::connect));
                } else if (remainingNodes <= 1) {
                    throw e;
                }
            }
        }
    }

    private List<Primary> queryPrimaries(HostAndPort address) {
        Connection connection =
                requireNonNullElseGet(discoveryConnection, () -> new Connection(address, discoveryConfig));
        discoveryConnection = connection;
        if (sentinelResolver != null) {
            return List.of(sentinelResolver.queryPrimary(connection));
        }
        List<Primary> primaries = Primary.queryClusterNodes(connection, address);
        discoveryNodes.retainAll(List.of(address));
        primaries.forEach(primary -> discoveryNodes.add(primary.address()));
        discoveryNodes.addAll(uri.hosts());
        return primaries;
    }

    @Override
    public Connection connect(HostAndPort address) {
        return new Connection(address, serverConfig);
    }

    @Override
    public int getDatabase(Connection connection) {
        return uri.database();
    }

    @Override
    public String redactSecrets(String message) {
        return settings.redactSecrets(message);
    }

    @Override
    public void close() {
        Connection connection = discoveryConnection;
        discoveryConnection = null;
        if (connection != null) {
            PipelinedConnection.abort(connection);
        }
    }

    @Override
    public String toString() {
        return uri.toString();
    }
}
