package io.tiercel.topology;

import static io.tiercel.TestSupport.waitUntil;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.partitioningBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.DistributedLock;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import io.tiercel.testkit.RedisCluster;
import io.tiercel.testkit.RedisServer;
import io.tiercel.testkit.SlotMigration;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ClusterContractTest extends TopologyContract<RedisCluster> {
    @Override
    RedisCluster startDeployment() {
        return RedisCluster.start();
    }

    private String getEntryKey(long id) {
        return name + ":v1:" + id;
    }

    private List<SlotMigration> beginMigrations(Stream<String> keys) {
        return keys.map(RedisCluster::slotOf)
                .distinct()
                .map(redis::beginMigration)
                .toList();
    }

    /** Runs the check with the keys still on the source, then on the target behind ASK, then behind MOVED. */
    private static void runAtEachMigrationStage(List<SlotMigration> migrations, Runnable check) {
        try {
            check.run();
            migrations.forEach(migration -> migration.moveKeys(1000));
            check.run();
        } finally {
            migrations.forEach(SlotMigration::finish);
        }
        check.run();
    }

    @Test
    void aBatchGetsEveryValueFromRedisWhileItsSlotsMove() {
        buildCaches(cache -> cache.localSize(0));
        readAllOnBothNodes();

        runAtEachMigrationStage(
                beginMigrations(IDS.stream().limit(12).map(this::getEntryKey)), this::readAllOnBothNodes);

        assertThat(table.loadCount).hasValue(1);
    }

    @Test
    void invalidationsAreDoneAndReceivedWhileSlotsMove() {
        buildCaches();
        readAllOnBothNodes();
        Stream<String> moving = Stream.concat(
                IDS.stream().limit(6).map(this::getEntryKey), Stream.of("tiercel#versions:" + name, "tiercel#marks"));

        runAtEachMigrationStage(beginMigrations(moving), () -> {
            table.rows.replaceAll((id, text) -> text + "+");
            assertThat(first.invalidateAll(IDS)).isEqualTo(Invalidation.DONE);
            assertBothNodesMatchTheTable();
            table.rows.replaceAll((id, text) -> text + "+");
            assertThat(first.clear()).isEqualTo(Invalidation.DONE);
            assertBothNodesMatchTheTable();
        });
    }

    @Test
    void tagsAndFencingTokensWorkWhileTheirSlotsMove() {
        buildCaches(cache -> cache.keyTags(id -> List.of("moving")));
        readAllOnBothNodes();

        runAtEachMigrationStage(
                beginMigrations(Stream.of("tiercel#tag:moving", "tiercel#tag-log", "tiercel#sequence")), () -> {
                    table.rows.replaceAll((id, text) -> text + "+");
                    assertThat(firstNode.invalidateTag("moving")).isEqualTo(Invalidation.DONE);
                    assertBothNodesMatchTheTable();
                    try (DistributedLock.Held held = firstNode.lock("fenced").acquire(WAIT_TIMEOUT)) {
                        assertThat(held.fencingToken()).isPositive();
                    }
                });
    }

    @Test
    void aNodeReconnectsWhileTheSlotOfItsCheckpointMoves() {
        buildCaches();
        first.invalidate(1L);
        waitUntil(() -> findKeys("tiercel#seen:*").size() >= 6);
        List<SlotMigration> migrations = beginMigrations(findKeys("tiercel#seen:*").stream());
        try {
            migrations.forEach(migration -> migration.moveKeys(1000));
            redis.primaries().forEach(ClusterContractTest::closeTiercelsConnections);

            waitUntil(() -> first.invalidateAll(IDS) == Invalidation.DONE);
        } finally {
            migrations.forEach(SlotMigration::finish);
        }
        waitUntil(() -> second.invalidateAll(IDS) == Invalidation.DONE);
        waitUntil(() -> firstNode.health().healthy() && secondNode.health().healthy());
    }

    /** Selects the connections by their last command, which differs from Redisson's and the testkit's. */
    private static void closeTiercelsConnections(RedisServer primary) {
        try (var admin = primary.connect()) {
            admin.clientList()
                    .lines()
                    .filter(client -> client.matches(".* cmd=(time|mget|set) .*"))
                    .forEach(client -> admin.clientKill(client.replaceAll(".* addr=(\\S+) .*", "$1")));
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aFrozenPrimaryBlocksOnlyItsOwnKeys() throws Exception {
        CacheClient longTimeoutClient =
                clients.createClient(redis.uri(), node -> node.redisTimeout(Duration.ofMinutes(2)));
        CacheClient shortTimeoutClient =
                clients.createClient(redis.uri(), node -> node.redisTimeout(Duration.ofSeconds(2)));
        Cache<Long, String> longTimeoutCache =
                newCacheBuilder(longTimeoutClient).localSize(0).build();
        Cache<Long, String> shortTimeoutCache =
                newCacheBuilder(shortTimeoutClient).localSize(0).build();
        // The worst case: this primary also holds the list of the cache's versions.
        RedisServer frozen = redis.primaryOf("tiercel#versions:" + name);
        shortTimeoutCache.getAll(IDS);
        Set<String> frozenKeys = frozen.jedis().keys(name + ":*");
        Map<Boolean, List<Long>> isFrozen =
                IDS.stream().collect(partitioningBy(id -> frozenKeys.contains(getEntryKey(id))));
        long blockedId = isFrozen.get(true).get(0);
        List<Long> others = isFrozen.get(false);

        frozen.freeze();
        Future<String> blockedRead = TestThreads.startTask(() -> longTimeoutCache.get(blockedId));
        try {
            waitUntil(() -> shortTimeoutClient.health().primariesUp() == 2);
            assertThat(longTimeoutCache.getAll(others)).hasSameSizeAs(others);
            assertThat(shortTimeoutCache.getAll(others)).hasSameSizeAs(others);
            assertThat(table.loadCount).hasValue(1);
            assertThat(blockedRead).isNotDone();
            assertThat(shortTimeoutCache.getEntry(blockedId).tier()).isEqualTo(Tier.LOADER);

            shortTimeoutCache.update(others.get(0), () -> table.rows.put(others.get(0), "new"));
            assertThat(longTimeoutCache.getIfPresent(others.get(0))).isNull();
        } finally {
            frozen.thaw();
        }

        assertThat(blockedRead.get(30, SECONDS)).isEqualTo("old" + blockedId);
        waitUntil(() -> shortTimeoutClient.health().healthy());
    }
}
