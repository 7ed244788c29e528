package io.tiercel.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class RedisClusterTest {
    @Test
    void aMovingSlotAnswersAskAndThenMoved() throws IOException {
        try (RedisCluster cluster = RedisCluster.start()) {
            assertThat(cluster.uri()).matches("redis-cluster://(127\\.0\\.0\\.1:\\d+,?){3}");
            cluster.jedis().set("key", "1");
            RedisServer source = cluster.primaryOf("key");
            int slot = RedisCluster.slotOf("key");

            try (Wire wire = new Wire(source.port())) {
                SlotMigration migration = cluster.beginMigration(slot);
                String destination = slot + " 127.0.0.1:" + migration.target().port();
                assertThat(wire.call("EXISTS key")).isEqualTo(":1");
                assertThat(migration.moveKeys(10)).isEqualTo(1);
                assertThat(wire.call("EXISTS key")).isEqualTo("-ASK " + destination);
                migration.finish();
                assertThat(wire.call("EXISTS key")).isEqualTo("-MOVED " + destination);
                assertThat(cluster.primaryOf("key")).isSameAs(migration.target());
            }
            assertThat(cluster.jedis().get("key")).isEqualTo("1");

            cluster.primaryOf("key").kill();
            cluster.recover();
            assertThat(cluster.jedis().incr("key")).isEqualTo(1);
        }
    }

    @Test
    void aReplicaReplacesAKilledPrimary() {
        try (RedisCluster cluster = RedisCluster.startWithReplicas("--requirepass", "secret")) {
            cluster.jedis().set("key", "1");
            cluster.moveSlots(RedisCluster.slotOf("key"));
            cluster.awaitRecovery();
            cluster.awaitReplication();

            RedisServer killed = cluster.primaryOf("key");
            killed.kill();
            cluster.awaitRecovery();
            assertThat(cluster.primaryOf("key").jedis().get("key")).isEqualTo("1");

            cluster.recover();
            assertThat(cluster.nodes()).hasSize(6).allMatch(RedisServer::isRunning);
            assertThat(cluster.primaries()).hasSize(3).doesNotContain(killed);
            assertThat(cluster.jedis().get("key")).isEqualTo("1");
            cluster.flush();
            assertThat(cluster.jedis().get("key")).isNull();
        }
    }
}
