package io.tiercel.testkit;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.UnifiedJedis;

/** A primary, its replica and three sentinels, tuned to fail over within seconds. It needs a local binary. */
public final class RedisSentinel implements RedisDeployment {
    private static final String MASTER_NAME = "mymaster";
    private static final int SENTINELS = 3;

    private final List<RedisServer> servers = new ArrayList<>();
    private final List<RedisServer> sentinels = new ArrayList<>();
    private final SharedClient<RedisSentinelClient> client = new SharedClient<>(pool -> RedisSentinelClient.builder()
            .masterName(MASTER_NAME)
            .sentinels(sentinels.stream().map(RedisServer::address).collect(toSet()))
            .sentinelClientConfig(sentinels.get(0).clientConfig())
            .clientConfig(servers.get(0).clientConfig())
            .poolConfig(pool)
            .build());

    private RedisSentinel() {}

    /**
     * Starts all five servers and returns once they are able to fail over.
     *
     * @param extraConfigArgs settings for the primary and the replica, as {@link RedisServer#start} takes them; the
     *     sentinels themselves ask for no password
     */
    public static RedisSentinel start(String... extraConfigArgs) {
        RedisSentinel deployment = new RedisSentinel();
        try {
            deployment.assemble(RedisLauncher.settings(List.of(), extraConfigArgs));
            return deployment;
        } catch (RuntimeException e) {
            deployment.close();
            throw e;
        }
    }

    private void assemble(List<String> settings) {
        servers.add(RedisServer.startNode(settings));
        servers.add(RedisServer.startNode(settings));
        RedisServer primary = servers.get(0);
        // Linked first: a sentinel that misses the replica in its first look takes 10 s to look again.
        follow(servers.get(1), primary);
        for (int i = 0; i < SENTINELS; i++) {
            // A sentinel takes up to 1 s to connect to a new primary. With less patience it would fail over again.
            RedisServer sentinel = RedisServer.startSentinel(
                    """
                    sentinel monitor %1$s %2$s %3$s 2
                    sentinel down-after-milliseconds %1$s 2000
                    sentinel failover-timeout %1$s 3000
                    %4$s
                    """.formatted(MASTER_NAME, Loopback.HOST, primary.port(), login(primary)));
            sentinels.add(sentinel);
        }
        awaitReadyToFailOver();
    }

    private static String login(RedisServer primary) {
        String password = primary.password();
        return password == null
                ? ""
                : "sentinel auth-pass " + MASTER_NAME + " \"" + password.replaceAll("[\\\\\"]", "\\\\$0") + "\"";
    }

    /** {@code redis-sentinel://host:port,host:port,host:port/masterName}. */
    @Override
    public String uri() {
        return sentinels.stream()
                .map(sentinel -> sentinel.address().toString())
                .collect(joining(",", "redis-sentinel://", "/" + MASTER_NAME));
    }

    @Override
    public UnifiedJedis jedis() {
        return client.get();
    }

    /** The name under which the sentinels know the primary. */
    public String masterName() {
        return MASTER_NAME;
    }

    /** The sentinel processes, which can be frozen and killed like any server. */
    public List<RedisServer> sentinels() {
        return List.copyOf(sentinels);
    }

    /** Waits until all running sentinels name the same running primary, as they do after a failover, and returns it. */
    public RedisServer awaitPrimary() {
        return Waits.value("the sentinels to agree on a running primary", this::agreedPrimary);
    }

    /** The server that is not the primary. It may have been killed. */
    public RedisServer replica() {
        return otherThan(awaitPrimary());
    }

    @Override
    public List<RedisServer> primaries() {
        return List.of(awaitPrimary());
    }

    /** Waits until the replica holds all that was written before this call. */
    public void awaitReplication() {
        RedisServer primary = awaitPrimary();
        Replication.awaitCopy(otherThan(primary), primary);
    }

    /** Swaps the primary and the replica without losing a write, and returns the new primary. */
    public RedisServer failover() {
        awaitReadyToFailOver();
        RedisServer successor = replica();
        // SENTINEL FAILOVER alone would leave two primaries for some seconds, and lose the old one's writes.
        otherThan(successor).call(Jedis::failover);
        Waits.until(successor + " to take over", () -> Replication.isPrimary(successor));
        Waits.until("a sentinel to announce the failover", () -> announce(successor));
        Waits.until("the sentinels to name " + successor, () -> agreedPrimary().equals(Optional.of(successor)));
        recover();
        return successor;
    }

    private boolean announce(RedisServer successor) {
        RedisServer sentinel = runningSentinels().get(0);
        return namesAsPrimary(sentinel, successor)
                || sentinel.call(jedis -> jedis.sentinelFailover(MASTER_NAME)).equals("OK");
    }

    @Override
    public void recover() {
        sentinels.forEach(RedisServer::recover);
        if (servers.stream().noneMatch(RedisServer::isRunning)) {
            servers.forEach(RedisServer::restart);
        }
        RedisServer primary = awaitPrimary();
        RedisServer replica = otherThan(primary);
        replica.recover();
        follow(replica, primary);
        awaitReadyToFailOver();
        client.ifOpen(jedis -> {
            Waits.until(
                    "the shared client to find " + primary,
                    () -> primary.address().equals(jedis.getCurrentMaster()));
            jedis.getPrimaryNodesConnectionMap().values().forEach(pool -> pool.clear());
        });
    }

    @Override
    public void close() {
        client.close();
        sentinels.forEach(RedisServer::close);
        servers.forEach(RedisServer::close);
    }

    private static void follow(RedisServer replica, RedisServer primary) {
        Waits.until(
                replica + " to accept its role",
                () -> replica.call(jedis -> jedis.replicaof(Loopback.HOST, primary.port()))
                        .startsWith("OK"));
        Replication.awaitCopy(replica, primary);
    }

    private void awaitReadyToFailOver() {
        Waits.until(
                "the sentinels to see each other and a healthy replica",
                () -> runningSentinels().stream().allMatch(sentinel -> sentinel.call(RedisSentinel::isReady)));
    }

    private static boolean isReady(Jedis sentinel) {
        Map<String, String> primary = sentinel.sentinelMaster(MASTER_NAME);
        return "master".equals(primary.get("flags"))
                && String.valueOf(SENTINELS - 1).equals(primary.get("num-other-sentinels"))
                && sentinel.sentinelReplicas(MASTER_NAME).stream()
                        .anyMatch(replica ->
                                "slave".equals(replica.get("flags")) && !"0".equals(replica.get("info-refresh")));
    }

    private Optional<RedisServer> agreedPrimary() {
        return servers.stream()
                .filter(RedisServer::isRunning)
                .filter(server -> runningSentinels().stream().allMatch(sentinel -> namesAsPrimary(sentinel, server)))
                .filter(Replication::isPrimary)
                .findFirst();
    }

    private static boolean namesAsPrimary(RedisServer sentinel, RedisServer server) {
        return String.valueOf(server.port())
                .equals(sentinel.call(jedis -> jedis.sentinelMaster(MASTER_NAME))
                        .get("port"));
    }

    private List<RedisServer> runningSentinels() {
        return sentinels.stream().filter(RedisServer::isRunning).toList();
    }

    private RedisServer otherThan(RedisServer server) {
        return servers.get(1 - servers.indexOf(server));
    }
}
