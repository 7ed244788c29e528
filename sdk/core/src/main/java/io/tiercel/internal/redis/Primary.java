package io.tiercel.internal.redis;

import static java.util.stream.Gatherers.windowFixed;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * A server that accepts writes.
 *
 * @param id the Cluster node's id; empty outside Cluster
 * @param alias the alternative address by which a redirection may refer to it
 * @param slots the first and the last slot of each range that it owns
 */
public record Primary(String id, HostAndPort address, HostAndPort alias, List<Integer> slots) {
    static final int SLOT_COUNT = 16384;

    static Primary ofAllSlots(HostAndPort address) {
        return new Primary("", address, address, List.of(0, SLOT_COUNT - 1));
    }

    public boolean ownsSlot(int slot) {
        return slots.stream().gather(windowFixed(2)).anyMatch(range -> range.get(0) <= slot && slot <= range.get(1));
    }

    /**
     * Returns the primaries that {@code CLUSTER NODES} lists, including those with no slot yet, to which keys may be
     * migrating. Throws if the queried node is in the minority, because its reply would not show a failover on the
     * other side of a partition.
     */
    static List<Primary> queryClusterNodes(Connection connection, HostAndPort queriedNode) {
        connection.sendCommand(Command.CLUSTER, "NODES");
        List<Primary> primaries = new ArrayList<>();
        int ownerCount = 0;
        int failingOwnerCount = 0;
        for (String line : connection.getBulkReply().lines().toList()) {
            String[] fields = line.split(" ", -1);
            List<String> flags = fields.length < 8 ? List.of() : List.of(fields[2].split(",", -1));
            if (!flags.contains("master") || flags.contains("noaddr") || flags.contains("handshake")) {
                continue;
            }
            List<Integer> slots = Arrays.stream(fields, 8, fields.length)
                    .filter(field -> !field.isEmpty() && !field.startsWith("["))
                    .map(field -> field.split("-", -1))
                    .flatMap(range -> Stream.of(range[0], range[range.length - 1]))
                    .map(Integer::valueOf)
                    .toList();
            boolean failing = flags.contains("fail") || flags.contains("fail?");
            if (!slots.isEmpty()) {
                ownerCount++;
                failingOwnerCount += failing ? 1 : 0;
            }
            if (!slots.isEmpty() || !failing) {
                primaries.add(parseNode(fields[0], fields[1], queriedNode.getHost(), slots));
            }
        }
        if (2 * failingOwnerCount >= ownerCount) {
            throw new JedisDataException(
                    "CLUSTERDOWN " + (ownerCount == 0 ? "no slot is served" : "a node cannot reach most primaries"));
        }
        primaries.sort(Comparator.comparing(Primary::id));
        return primaries;
    }

    /** {@code address} is {@code ip:port@busport[,hostname[,...]]}. A host name is preferred: certificates use it. */
    private static Primary parseNode(String id, String address, String queriedHost, List<Integer> slots) {
        String[] parts = address.split("[@,]", -1);
        int colonIndex = parts[0].lastIndexOf(':');
        int port = Integer.parseInt(parts[0].substring(colonIndex + 1));
        String ip = colonIndex == 0 ? queriedHost : parts[0].substring(0, colonIndex);
        String host = parts.length > 2 && !parts[2].isEmpty() ? parts[2] : ip;
        return new Primary(id, new HostAndPort(host, port), new HostAndPort(ip, port), slots);
    }
}
