package io.tiercel.soak;

import static io.tiercel.TestSupport.runCommands;

import io.tiercel.api.Action;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisCluster;
import io.tiercel.testkit.RedisDeployment;
import io.tiercel.testkit.RedisSentinel;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

/** The servers of a soak test, and the faults to inject. Each fault restores the servers before it returns. */
final class FaultInjector implements AutoCloseable {
    enum Topology {
        STANDALONE,
        SENTINEL,
        CLUSTER
    }

    final Map<String, Action> byName = new LinkedHashMap<>();
    private final RedisDeployment redis;
    private final List<FaultProxy> proxies = new ArrayList<>();
    private final Random random;

    FaultInjector(Topology topology, long seed) {
        random = new Random(seed);
        redis = switch (topology) {
            case STANDALONE -> RedisServer.start();
            case SENTINEL -> RedisSentinel.start();
            case CLUSTER -> RedisCluster.startWithReplicas();
        };
        byName.put("none", () -> Thread.sleep(1000));
        byName.put("dropped connections", this::dropConnections);
        if (redis instanceof RedisServer server) {
            byName.put("frozen Redis", () -> freeze(server));
            byName.put("restart from a snapshot", () -> restartFromSnapshot(() -> {}));
            byName.put("black hole", () -> injectNetworkFault(FaultProxy::blackHole));
            byName.put("black-holed subscriber", () -> injectNetworkFault(FaultProxy::blackHoleSubscribers));
            byName.put("refused connections", () -> injectNetworkFault(FaultProxy::refuse));
            byName.put("paused network", () -> injectNetworkFault(FaultProxy::pause));
            byName.put("slow network", () -> injectNetworkFault(proxy -> proxy.delay(Duration.ofMillis(20))));
        } else {
            byName.put("killed primary", () -> {
                selectRandomPrimary().kill();
                redis.recover();
            });
        }
        if (redis instanceof RedisCluster cluster) {
            byName.put("moved slots", () -> moveSlots(cluster));
        }
    }

    /** Returns the Redis URI for a new node. With one server, each node has its own proxy. */
    String createNodeUri() {
        if (redis instanceof RedisServer server) {
            proxies.add(FaultProxy.to(server));
            return proxies.getLast().uri();
        }
        return redis.uri();
    }

    private RedisServer selectRandomPrimary() {
        List<RedisServer> primaries = redis.primaries();
        return primaries.get(random.nextInt(primaries.size()));
    }

    /** Usually longer than the staleness bound of a cut-off node. */
    private void sleepForFaultDuration() throws InterruptedException {
        Thread.sleep(1800 + random.nextInt(1400));
    }

    private void dropConnections() throws InterruptedException {
        for (ClientType type : List.of(ClientType.PUBSUB, ClientType.NORMAL)) {
            runCommands(
                    selectRandomPrimary(),
                    admin -> admin.clientList(type)
                            .lines()
                            .filter(client -> client.contains(" name=tiercel "))
                            .forEach(client -> admin.clientKill(
                                    ClientKillParams.clientKillParams().id(client.replaceAll("id=(\\d+) .*", "$1")))));
            Thread.sleep(300);
        }
    }

    private void freeze(RedisServer server) throws InterruptedException {
        server.freeze();
        sleepForFaultDuration();
        server.thaw();
    }

    void freezeRandomPrimary() throws InterruptedException {
        freeze(selectRandomPrimary());
    }

    /** Loses the writes of 700 ms, and those of {@code beforeKill}. */
    void restartFromSnapshot(Runnable beforeKill) throws InterruptedException {
        RedisServer server = selectRandomPrimary();
        server.save();
        Thread.sleep(700);
        beforeKill.run();
        server.kill();
        server.restart();
    }

    private void injectNetworkFault(Consumer<FaultProxy> fault) throws InterruptedException {
        FaultProxy proxy = proxies.get(random.nextInt(proxies.size()));
        fault.accept(proxy);
        sleepForFaultDuration();
        proxy.heal();
    }

    /** The slots of the hottest keys, of their tags, and of the keys that every call touches. */
    private void moveSlots(RedisCluster cluster) throws InterruptedException {
        List<String> keys = new ArrayList<>(
                List.of("tiercel#marks", "tiercel#sequence", "tiercel#versions:soak:plain", "tiercel#tag:#all"));
        for (int key = 0; key < 8; key += 2) {
            keys.addAll(List.of("soak:plain:v1:" + key, "soak:tagged:v1:" + (key + 1), "tiercel#tag:row" + (key + 1)));
        }
        for (String key : keys) {
            cluster.moveSlots(RedisCluster.slotOf(key));
            Thread.sleep(random.nextInt(50));
        }
    }

    @Override
    public void close() {
        proxies.forEach(FaultProxy::close);
        redis.close();
    }
}
