package io.tiercel.internal.redis;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.util.JedisClusterCRC16;

/** Maps each hash slot to its primary's connection manager. It is immutable: a topology change creates a new table. */
final class SlotRoutingTable {
    final List<PrimaryConnectionManager> managers;
    final List<Primary> primaries;
    private final Map<HostAndPort, PrimaryConnectionManager> managerByAddress = new HashMap<>();
    /** Empty unless there are several primaries. */
    private final @Nullable PrimaryConnectionManager[] managerBySlot;

    SlotRoutingTable(List<PrimaryConnectionManager> managers) {
        this.managers = List.copyOf(managers);
        this.primaries = managers.stream().map(manager -> manager.primary).toList();
        this.managerBySlot = new PrimaryConnectionManager[managers.size() > 1 ? Primary.SLOT_COUNT : 0];
        for (PrimaryConnectionManager manager : managers) {
            managerByAddress.putIfAbsent(manager.primary.address(), manager);
            managerByAddress.putIfAbsent(manager.primary.alias(), manager);
            List<Integer> slots = manager.primary.slots();
            for (int i = 0; managerBySlot.length > 0 && i < slots.size(); i += 2) {
                Arrays.fill(managerBySlot, slots.get(i), slots.get(i + 1) + 1, manager);
            }
        }
    }

    @Nullable
    PrimaryConnectionManager findByKey(byte[] key) {
        return switch (managers.size()) {
            case 0 -> null;
            case 1 -> managers.getFirst();
            default -> managerBySlot[JedisClusterCRC16.getSlot(key)];
        };
    }

    @Nullable
    PrimaryConnectionManager findByAddress(HostAndPort address) {
        return managerByAddress.get(address);
    }
}
