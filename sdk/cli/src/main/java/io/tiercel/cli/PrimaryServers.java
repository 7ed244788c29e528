package io.tiercel.cli;

import io.tiercel.api.UnavailableException;
import io.tiercel.internal.admin.CacheAdmin;
import io.tiercel.internal.admin.CacheAdmin.PrimaryInfo;
import java.util.Comparator;
import java.util.List;
import redis.clients.jedis.util.JedisClusterCRC16;

/** The primaries of a deployment. Their plain connections need no permission beyond the commands sent on them. */
final class PrimaryServers implements AutoCloseable {
    final ConnectionSettings settings;

    private final CacheAdmin admin;
    private List<PrimaryServer> servers = List.of();

    PrimaryServers(ConnectionSettings settings) {
        this.settings = settings;
        this.admin = settings.createAdmin(KeySpace.UNPREFIXED);
        refreshTopology();
    }

    /** Discovers the primaries again. Each one that remains keeps its connection. */
    void refreshTopology() {
        List<PrimaryServer> previous = servers;
        servers = admin.discoverPrimaries().stream()
                .map(this::getOrCreateServer)
                .sorted(Comparator.comparing(PrimaryServer::getAddress))
                .toList();
        previous.stream().filter(server -> !servers.contains(server)).forEach(PrimaryServer::close);
    }

    private PrimaryServer getOrCreateServer(PrimaryInfo primary) {
        for (PrimaryServer server : servers) {
            if (server.primary.id().equals(primary.id())
                    && server.primary.address().equals(primary.address())) {
                server.primary = primary;
                return server;
            }
        }
        return new PrimaryServer(admin, primary);
    }

    List<PrimaryServer> getServers() {
        return servers;
    }

    PrimaryServer getServerForKey(byte[] key) {
        int slot = JedisClusterCRC16.getSlot(key);
        return servers.stream()
                .filter(server -> server.primary.ownsSlot().test(slot))
                .findFirst()
                .orElseThrow(() -> new UnavailableException("no primary serves slot " + slot));
    }

    @Override
    public void close() {
        servers.forEach(PrimaryServer::close);
        admin.close();
    }
}
