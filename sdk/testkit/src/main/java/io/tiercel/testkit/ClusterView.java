package io.tiercel.testkit;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;

/**
 * What one node believes about its cluster, read from {@code CLUSTER NODES}.
 *
 * @param members ordered by port, so that equal beliefs are equal views
 */
record ClusterView(List<Member> members) {
    /** A node's line. A replica has its primary's id, and a primary its slot ranges, such as {@code 0-99} or {@code 7}. */
    record Member(int port, boolean healthy, String primaryId, List<String> slotRanges) {
        private static Member parse(String line) {
            List<String> fields = Arrays.asList(line.split(" ", -1));
            String address = fields.get(1);
            return new Member(
                    Integer.parseInt(address.substring(address.indexOf(':') + 1, address.indexOf('@'))),
                    !fields.get(2).contains("fail") && !fields.get(2).contains("handshake"),
                    fields.get(3),
                    // Brackets mark a migration, which only its two ends know of.
                    fields.stream()
                            .skip(8)
                            .filter(range -> !range.startsWith("["))
                            .toList());
        }

        boolean isReplica() {
            return !primaryId.equals("-");
        }

        IntStream slots() {
            return slotRanges.stream().flatMapToInt(range -> {
                String[] ends = range.split("-", -1);
                return IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]));
            });
        }
    }

    static ClusterView of(RedisServer node) {
        return new ClusterView(node.call(Jedis::clusterNodes)
                .lines()
                .map(Member::parse)
                .sorted(Comparator.comparingInt(Member::port))
                .toList());
    }

    Stream<Member> owners() {
        return members.stream().filter(member -> !member.slotRanges().isEmpty());
    }

    boolean coversEverySlot() {
        return owners().filter(Member::healthy).flatMapToInt(Member::slots).count() == Protocol.CLUSTER_HASHSLOTS;
    }

    int ownerPort(int slot) {
        return owners().filter(member -> member.slots().anyMatch(owned -> owned == slot))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("no node owns slot " + slot + ": use 0 to 16383"))
                .port();
    }
}
