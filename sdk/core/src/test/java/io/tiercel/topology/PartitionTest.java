package io.tiercel.topology;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.runCommands;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.ClientTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.redis.Primary;
import io.tiercel.internal.redis.RedisSettings;
import io.tiercel.internal.redis.RedisUri;
import io.tiercel.internal.redis.Topology;
import io.tiercel.testkit.RedisCluster;
import io.tiercel.testkit.RedisSentinel;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

/** The minority side of a partition. The majority is killed or frozen, which the minority cannot distinguish from it. */
class PartitionTest extends ClientTestBase {

    private static Topology createTopology(String uri) {
        return Topology.of(
                new RedisSettings(RedisUri.parse(uri), Duration.ofSeconds(2), null, null, null, null),
                new Clock(System::nanoTime));
    }

    @Test
    void aPrimaryThatNoMajorityOfSentinelsConfirmsIsUsedOnlyWhileItsReplicaFollows() {
        try (RedisSentinel redis = RedisSentinel.start()) {
            RedisServer replica = redis.replica();
            CacheClient cutOff = awaitHealthy(clients.createClient(redis.uri()));
            Cache<Long, String> reader = table.newCacheBuilder(cutOff).build();
            table.rows.put(1L, "old");
            assertThat(reader.get(1L)).isEqualTo("old");
            Topology topology = createTopology(redis.uri());
            List<Primary> before = topology.discoverPrimaries();

            redis.sentinels().forEach(RedisServer::kill);
            assertThat(topology.discoverPrimaries()).isEqualTo(before);

            runCommands(replica, Jedis::replicaofNoOne);
            table.newCacheBuilder(clients.createClient(replica.uri()))
                    .build()
                    .update(1L, () -> table.rows.put(1L, "new"));

            newPoller().atMost(Duration.ofSeconds(15)).until(() -> reader.get(1L), "new"::equals);
            assertThat(cutOff.health().problem()).contains("may have been replaced");
            assertThat(reader.invalidate(1L)).isEqualTo(Invalidation.QUEUED);

            runCommands(
                    replica,
                    admin ->
                            admin.replicaof("127.0.0.1", before.get(0).address().getPort()));
            awaitHealthy(cutOff);
        }
    }

    @Test
    void anIsolatedSentinelConfirmsNoPrimary() {
        try (RedisSentinel redis = RedisSentinel.start()) {
            RedisServer replica = redis.replica();
            CacheClient cutOff = awaitHealthy(clients.createClient(redis.uri()));

            redis.sentinels().subList(1, 3).forEach(RedisServer::kill);
            replica.freeze();

            waitUntil(() -> cutOff.health().primariesUp() == 0);
            assertThat(cutOff.health().problem()).contains("may have been replaced");
            replica.thaw();
            awaitHealthy(cutOff);
        }
    }

    @Test
    void aReplicaThatDisconnectedLongAgoDoesNotMakeItsPrimaryUnverified() {
        try (RedisSentinel redis = RedisSentinel.start();
                Jedis sentinel = redis.sentinels().get(0).connect()) {
            redis.replica().kill();
            waitUntil(() -> Long.parseLong(
                            sentinel.sentinelReplicas(redis.masterName()).get(0).get("last-ok-ping-reply"))
                    > 10_000);
            Topology topology = createTopology(redis.uri());
            List<Primary> before = topology.discoverPrimaries();

            redis.sentinels().forEach(RedisServer::kill);

            assertThat(topology.discoverPrimaries()).isEqualTo(before);
        }
    }

    @Test
    void aClusterNodeInTheMinorityIsNotUsedToDiscoverPrimaries() {
        try (RedisCluster redis = RedisCluster.start()) {
            List<RedisServer> primaries = redis.primaries();
            Topology topology = createTopology(
                    "redis-cluster://127.0.0.1:" + primaries.get(0).port());

            primaries.subList(1, 3).forEach(RedisServer::kill);

            waitUntil(() -> {
                try (Jedis survivor = primaries.get(0).connect()) {
                    return survivor.clusterInfo().contains("cluster_state:fail");
                }
            });
            assertThatThrownBy(topology::discoverPrimaries).hasMessageContaining("most primaries");
        }
    }
}
