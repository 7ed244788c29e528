package io.tiercel.protection;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.createIdRange;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.FakeTable;
import io.tiercel.api.Cache;
import io.tiercel.testkit.ChildJvm;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class OutageLogTest {
    @Test
    void eachOutageIsLoggedOnceAndCloseLogsThePendingInvalidations() {
        try (RedisServer redis = RedisServer.start();
                ChildJvm node = ChildJvm.start(
                        List.of("-Dorg.slf4j.simpleLogger.log.org.redisson=off"),
                        TwoOutages.class,
                        "" + redis.port())) {
            for (String expected :
                    List.of("Redis cannot be used", "is back", "Redis cannot be used", "{user:profile=500}", "ended")) {
                assertThat(node.awaitLine(" io.tiercel")).contains(expected);
            }
        }
    }

    static final class TwoOutages {
        public static void main(String[] args) {
            try (FaultProxy proxy = FaultProxy.to(Integer.parseInt(args[0]));
                    CacheClient client = CacheClient.builder()
                            .redis(proxy.uri())
                            .redisTimeout(Duration.ofSeconds(20))
                            .build()) {
                Cache<Long, String> cache =
                        new FakeTable().newCacheBuilder(client).build();
                for (int outage = 0; outage < 2; outage++) {
                    proxy.heal();
                    awaitHealthy(client);
                    proxy.refuse();
                    createIdRange(1, 500).forEach(cache::get);
                    createIdRange(1, 500).forEach(cache::invalidate);
                }
            }
            System.out.println("this io.tiercel node has ended");
        }
    }
}
