package io.tiercel.testkit;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.util.JedisClusterCRC16;

/**
 * A Redis Cluster of three primaries, tuned to fail over within seconds. While one primary is down the others go on
 * serving their slots. It needs a local binary.
 */
public final class RedisCluster implements RedisDeployment {
    private static final int PRIMARIES = 3;
    private static final List<String> SETTINGS = List.of(
            "--cluster-enabled yes",
            "--cluster-node-timeout 1500",
            "--cluster-require-full-coverage no",
            "--cluster-replica-validity-factor 0",
            "--cluster-allow-replica-migration no",
            // Redis hides a replica from clients until it has received something.
            "--repl-ping-replica-period 1");

    private final int replicas;
    private final List<RedisServer> nodes = new ArrayList<>();
    private final SharedClient<RedisClusterClient> client = new SharedClient<>(pool -> RedisClusterClient.builder()
            .nodes(nodes.stream().map(RedisServer::address).collect(toSet()))
            .clientConfig(nodes.get(0).clientConfig())
            .poolConfig(pool)
            .build());

    private RedisCluster(int replicas) {
        this.replicas = replicas;
    }

    /** Starts three primaries with the settings that {@link RedisServer#start} takes, and waits until they serve. */
    public static RedisCluster start(String... extraConfigArgs) {
        return launch(0, extraConfigArgs);
    }

    /** Like {@link #start}, with one replica for each primary. */
    public static RedisCluster startWithReplicas(String... extraConfigArgs) {
        return launch(PRIMARIES, extraConfigArgs);
    }

    private static RedisCluster launch(int replicas, String[] extraConfigArgs) {
        RedisCluster cluster = new RedisCluster(replicas);
        try {
            cluster.assemble(RedisLauncher.settings(SETTINGS, extraConfigArgs));
            return cluster;
        } catch (RuntimeException e) {
            cluster.close();
            throw e;
        }
    }

    private void assemble(List<String> settings) {
        for (int i = 0; i < PRIMARIES + replicas; i++) {
            RedisServer node = RedisServer.startNode(settings);
            nodes.add(node);
            try (Jedis jedis = node.connect()) {
                jedis.clusterSetConfigEpoch(i + 1L);
                if (i < PRIMARIES) {
                    jedis.clusterAddSlots(
                            IntStream.range(firstSlot(i), firstSlot(i + 1)).toArray());
                }
                // Meeting every node is quicker than hearing of it by gossip.
                nodes.subList(0, i).forEach(earlier -> jedis.clusterMeet(Loopback.HOST, earlier.port()));
            }
        }
        for (int i = 0; i < replicas; i++) {
            RedisServer replica = nodes.get(PRIMARIES + i);
            String primaryId = nodes.get(i).call(Jedis::clusterMyId);
            Waits.until(
                    replica + " to meet its primary",
                    () -> replica.call(jedis -> jedis.clusterReplicate(primaryId))
                            .equals("OK"));
        }
        recover();
    }

    private static int firstSlot(int primary) {
        return Protocol.CLUSTER_HASHSLOTS * primary / PRIMARIES;
    }

    /** The hash slot of a key. */
    public static int slotOf(String key) {
        return JedisClusterCRC16.getSlot(key);
    }

    /** {@code redis-cluster://host:port,host:port}, with every node. */
    @Override
    public String uri() {
        return nodes.stream().map(node -> node.address().toString()).collect(joining(",", "redis-cluster://", ""));
    }

    @Override
    public UnifiedJedis jedis() {
        return client.get();
    }

    /** All servers: primaries and replicas, running or killed. */
    public List<RedisServer> nodes() {
        return List.copyOf(nodes);
    }

    @Override
    public List<RedisServer> primaries() {
        return running().stream().filter(Replication::isPrimary).toList();
    }

    /** The server that owns the key's slot now. Kill or freeze it to fail that key's part of the cluster. */
    public RedisServer primaryOf(String key) {
        return ownerOf(slotOf(key));
    }

    /** Waits until every replica of a running primary holds all that was written before this call. */
    public void awaitReplication() {
        for (RedisServer primary : primaries()) {
            running().stream()
                    .filter(node -> Replication.follows(node, primary))
                    .forEach(replica -> Replication.awaitCopy(replica, primary));
        }
    }

    /**
     * Waits until running primaries serve every slot and all running nodes agree on that. Killed servers stay down, so
     * without replicas use {@link #recover()}.
     */
    public void awaitRecovery() {
        awaitAgreement(
                view -> view.owners().allMatch(owner -> nodeAt(owner.port()).isRunning()));
    }

    @Override
    public void recover() {
        // A replica is promoted only by a majority of primaries, and only if it is alive itself.
        if (replicas > 0 && running().size() == nodes.size() - 1) {
            awaitRecovery();
        }
        nodes.forEach(RedisServer::recover);
        awaitAgreement(view -> view.members().size() == nodes.size()
                && view.members().stream().allMatch(ClusterView.Member::healthy)
                && view.members().stream().filter(ClusterView.Member::isReplica).count() == replicas);
        awaitReplication();
        client.ifOpen(jedis -> {
            jedis.getClusterNodes().values().forEach(pool -> pool.clear());
            jedis.refreshClusterTopology();
        });
    }

    /** Starts to move a slot to the next primary, and leaves the rest to the caller. */
    public SlotMigration beginMigration(int slot) {
        List<RedisServer> primaries = primaries();
        RedisServer source = ownerOf(slot);
        RedisServer target = primaries.get((primaries.indexOf(source) + 1) % primaries.size());
        return new SlotMigration(slot, source, target, primaries);
    }

    /** Moves each slot, with its keys, to the next primary while clients go on using it. */
    public void moveSlots(int... slots) {
        for (int slot : slots) {
            beginMigration(slot).finish();
        }
    }

    @Override
    public void close() {
        client.close();
        nodes.forEach(RedisServer::close);
    }

    private void awaitAgreement(Predicate<ClusterView> wanted) {
        Waits.until("all running nodes to agree that every slot is served", () -> {
            List<ClusterView> views = running().stream().map(ClusterView::of).toList();
            return views.stream().map(view -> view.owners().toList()).distinct().count() == 1
                    && views.stream().allMatch(view -> view.coversEverySlot() && wanted.test(view))
                    && running().stream()
                            .allMatch(node -> node.call(Jedis::clusterInfo).contains("cluster_state:ok"));
        });
    }

    private RedisServer ownerOf(int slot) {
        // A primary is told of a moved slot at once; a replica hears of it later.
        RedisServer witness = running().stream()
                .filter(Replication::isPrimary)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("no primary is running: call recover() first"));
        return nodeAt(ClusterView.of(witness).ownerPort(slot));
    }

    private RedisServer nodeAt(int port) {
        return nodes.stream().filter(node -> node.port() == port).findFirst().orElseThrow();
    }

    private List<RedisServer> running() {
        return nodes.stream().filter(RedisServer::isRunning).toList();
    }
}
