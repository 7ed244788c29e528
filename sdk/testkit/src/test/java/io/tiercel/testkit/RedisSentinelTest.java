package io.tiercel.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RedisSentinelTest {
    @Test
    void failsOverAfterAKillAndBackOnRequest() {
        try (RedisSentinel redis = RedisSentinel.start("--requirepass", "a \"quoted\" word")) {
            assertThat(redis.uri()).matches("redis-sentinel://(127\\.0\\.0\\.1:\\d+,?){3}/" + redis.masterName());
            RedisServer replica = redis.replica();
            redis.jedis().set("first", "1");
            redis.awaitReplication();

            RedisServer killed = redis.killPrimary();
            assertThat(redis.awaitPrimary()).isSameAs(replica);
            redis.recover();
            redis.jedis().set("second", "2");

            assertThat(redis.failover()).isSameAs(killed);
            assertThat(Replication.isPrimary(replica)).isFalse();
            assertThat(redis.jedis().mget("first", "second")).containsExactly("1", "2");

            redis.flush();
            assertThat(redis.jedis().incr("first")).isEqualTo(1);
        }
    }
}
