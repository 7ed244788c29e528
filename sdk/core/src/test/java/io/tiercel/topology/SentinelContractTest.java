package io.tiercel.topology;

import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import io.tiercel.api.UnavailableException;
import io.tiercel.testkit.RedisSentinel;
import io.tiercel.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SentinelContractTest extends TopologyContract<RedisSentinel> {
    @Override
    RedisSentinel startDeployment() {
        return RedisSentinel.start();
    }

    @Override
    List<RedisServer> getServers() {
        return List.of(redis.awaitPrimary(), redis.replica());
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void dataAndLocksFollowAFailoverThoughTheFirstSentinelIsDeadToo() {
        buildCaches(cache -> cache.localSize(0));
        readAllOnBothNodes();
        assertThat(firstNode.lock("job").call(WAIT_TIMEOUT, () -> "before")).isEqualTo("before");
        redis.awaitReplication();

        redis.sentinels().get(0).kill();
        redis.killPrimary();
        readAllOnBothNodes();
        redis.awaitPrimary();

        waitUntil(() -> second.getEntry(1L).tier() == Tier.L2);
        waitUntil(() -> first.update(1L, () -> table.rows.put(1L, "new")) == Invalidation.DONE);
        assertBothNodesMatchTheTable();
        newPoller()
                .ignoreException(UnavailableException.class)
                .until(() -> firstNode.lock("job").call(WAIT_TIMEOUT, () -> true));
    }
}
