package io.tiercel.internal.redis;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Resolves the primary's address through the sentinels, and verifies that it is current. A primary on the minority side
 * of a partition keeps responding after it is replaced. It is known to be current while a majority of sentinels reports
 * it, or else while all of its replicas replicate from it, because only one of them can be promoted.
 */
final class SentinelResolver {
    /** Sentinels ping each other, and replicas report to their primary, once a second. */
    private static final long SENTINEL_TIMEOUT_MILLIS = 2500;
    /** Sentinels never remove a replica. One that has not replied for this long is not counted. */
    private static final long REPLICA_TIMEOUT_MILLIS = 10_000;

    private static final Pattern CONNECTED_REPLICA = Pattern.compile("(?m)^slave\\d+:.*,lag=[012]\\b");

    private final String masterName;
    private @Nullable PrimaryState lastKnown;

    private record PrimaryState(HostAndPort address, long epoch, long replicaCount) {}

    SentinelResolver(String masterName) {
        this.masterName = masterName;
    }

    /** Returns the primary that this sentinel reports. Throws if the sentinel is not connected to a majority. */
    Primary queryPrimary(Connection connection) {
        Jedis sentinel = new Jedis(connection);
        List<String> address = sentinel.sentinelGetMasterAddrByName(masterName);
        if (address == null) {
            throw new JedisDataException("Sentinel monitors no primary named \"" + masterName + "\"");
        }
        long epoch = getLong(sentinel.sentinelMaster(masterName), "config-epoch");
        List<Map<String, String>> peers = sentinel.sentinelSentinels(masterName);
        long reachableCount = peers.stream()
                .filter(peer -> getLong(peer, "last-ok-ping-reply") < SENTINEL_TIMEOUT_MILLIS
                        && !peer.getOrDefault("flags", "").contains("disconnected"))
                .count();
        boolean hasMajority = 2 * (reachableCount + 1) > peers.size() + 1;
        // Only the majority can distinguish a removed replica from one on the other side of a partition.
        long replicaCount = sentinel.sentinelReplicas(masterName).stream()
                .filter(replica -> !hasMajority || getLong(replica, "last-ok-ping-reply") < REPLICA_TIMEOUT_MILLIS)
                .count();
        HostAndPort primary = new HostAndPort(address.get(0), Integer.parseInt(address.get(1)));
        if (hasMajority || lastKnown == null || epoch > lastKnown.epoch) {
            lastKnown = new PrimaryState(primary, epoch, replicaCount);
        }
        if (!hasMajority) {
            throw new JedisConnectionException("a sentinel reaches only " + reachableCount + " of the other "
                    + peers.size() + "; if some were removed permanently, run SENTINEL RESET");
        }
        return Primary.ofAllSlots(primary);
    }

    private static long getLong(Map<String, String> fields, String name) {
        return Long.parseLong(fields.getOrDefault(name, "0"));
    }

    /**
     * Returns the last reported primary, for when no sentinel in the majority responds. Throws {@code sentinelFailure}
     * if none was ever reported.
     *
     * @throws UnverifiedPrimaryException if one of its replicas no longer replicates from it
     */
    Primary verifyLastKnownPrimary(JedisException sentinelFailure, Function<HostAndPort, Connection> connector) {
        if (lastKnown == null) {
            throw sentinelFailure;
        }
        try (Jedis primary = new Jedis(connector.apply(lastKnown.address))) {
            if (CONNECTED_REPLICA.matcher(primary.info("replication")).results().count() < lastKnown.replicaCount) {
                throw new UnverifiedPrimaryException(lastKnown.address, sentinelFailure);
            }
        }
        return Primary.ofAllSlots(lastKnown.address);
    }

    /** The last known primary may have been replaced, and must not be used. */
    static final class UnverifiedPrimaryException extends JedisConnectionException {
        private static final long serialVersionUID = 1;

        UnverifiedPrimaryException(HostAndPort primary, Throwable cause) {
            super(primary + " may have been replaced: it lost a replica, and no sentinel majority responds", cause);
        }
    }
}
