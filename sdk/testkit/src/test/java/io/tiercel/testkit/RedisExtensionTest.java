package io.tiercel.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.extension.RegisterExtension;
import redis.clients.jedis.Jedis;

class RedisExtensionTest {
    @RegisterExtension
    static final RedisExtension redis = RedisExtension.with("--maxmemory", "8mb");

    private static final List<RedisServer> used = new ArrayList<>();
    private static RedisServer classWide;

    @BeforeAll
    static void takeOneForTheClass(RedisServer server) {
        classWide = server;
    }

    @RepeatedTest(2)
    void eachTestHasItsOwnServer(RedisServer server) {
        assertThat(server).isSameAs(redis.server()).isNotSameAs(classWide).isNotIn(used);
        try (Jedis jedis = server.connect()) {
            assertThat(jedis.configGet("maxmemory")).containsEntry("maxmemory", "8388608");
        }
        used.add(server);
    }

    @AfterAll
    static void onlyTheClassWideServerStillRuns() {
        assertThat(used).isNotEmpty().noneMatch(RedisServer::isRunning);
        assertThat(classWide.isRunning()).isTrue();
    }
}
