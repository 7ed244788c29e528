package io.tiercel.cli;

import io.tiercel.api.CacheException;
import io.tiercel.internal.admin.CacheAdmin;
import io.tiercel.internal.admin.CacheAdmin.Credentials;
import java.util.Iterator;
import java.util.List;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** Queries a server's mode, so that the address of any sentinel or Cluster node identifies the whole deployment. */
final class TopologyDetector {
    private TopologyDetector() {}

    /** Returns {@code settings} with the topology that the first reachable host reports. */
    static ConnectionSettings detectTopology(ConnectionSettings settings) {
        if (settings.address().mode().equals("sentinel")) {
            return settings;
        }
        for (Iterator<HostAndPort> hosts = settings.address().hosts().iterator(); ; ) {
            HostAndPort host = hosts.next();
            try {
                return queryHost(settings, host);
            } catch (JedisConnectionException e) {
                if (!hosts.hasNext()) {
                    throw new CacheException("Redis at " + settings + " cannot be reached", e);
                }
            }
        }
    }

    private static ConnectionSettings queryHost(ConnectionSettings settings, HostAndPort host) {
        String mode;
        try (Jedis server = openConnection(settings, host, settings.address().login())) {
            mode = PrimaryServer.readHelloFields(server).getOrDefault("mode", "standalone");
            if (mode.equals("sentinel")) {
                return queryMasterName(
                        settings.withSentinelCredentials(settings.address().login()), server);
            }
        } catch (JedisDataException rejection) {
            // A sentinel has separate credentials, or none.
            try (Jedis server = openConnection(settings, host, settings.sentinelCredentials())) {
                if ("sentinel".equals(PrimaryServer.readHelloFields(server).get("mode"))) {
                    return queryMasterName(settings, server);
                }
            } catch (JedisDataException _) {
                throw rejection;
            }
            throw rejection;
        }
        if (mode.equals("cluster") && settings.address().database() != 0) {
            throw new IllegalArgumentException("this is a Cluster, which has only database 0");
        }
        if (mode.equals("standalone") && settings.address().hosts().size() > 1) {
            throw new IllegalArgumentException(
                    host + " is neither a sentinel nor a Cluster node; specify only one server");
        }
        return settings.withTopology(mode.equals("cluster") ? "cluster" : "standalone", "");
    }

    private static ConnectionSettings queryMasterName(ConnectionSettings settings, Jedis sentinel) {
        List<String> names = sentinel.sentinelMasters().stream()
                .map(primary -> primary.get("name"))
                .toList();
        if (names.size() != 1) {
            throw new IllegalArgumentException(
                    "this sentinel monitors " + names + "; specify one, as in redis-sentinel://" + settings + "/NAME");
        }
        return settings.withTopology("sentinel", names.getFirst());
    }

    private static Jedis openConnection(ConnectionSettings settings, HostAndPort host, Credentials credentials) {
        try (CacheAdmin admin = settings.forHost(host, credentials).createAdmin(KeySpace.UNPREFIXED)) {
            return new Jedis(admin.openConnection(host));
        }
    }
}
