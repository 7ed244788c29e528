package io.tiercel.patterns;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.runCommands;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.startWaitingCallers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Counter;
import io.tiercel.api.Ranking;
import io.tiercel.api.UnavailableException;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;

/** Counters on each protocol, and on a server that is unreachable, stalled or full. */
class CounterConnectionTest extends RedisTestBase {
    private static Counter createCounter(CacheClient client) {
        return client.counter("api:quota").window(Duration.ofHours(1)).build();
    }

    @ParameterizedTest
    @EnumSource(names = {"RESP2", "RESP3"})
    void countersAndRankingsWorkOnEachProtocol(RedisProtocol protocol) {
        try (RedisClient jedis = RedisClient.builder()
                        .hostAndPort("127.0.0.1", redis.server().port())
                        .clientConfig(DefaultJedisClientConfig.builder()
                                .protocol(protocol)
                                .build())
                        .build();
                CacheClient client = clients.createClient(redis.server().uri(), builder -> builder.jedis(jedis))) {
            Counter counter = createCounter(client);
            assertThat(counter.getCount("ada")).isZero();
            assertThat(counter.increment("ada", 2)).isEqualTo(2);
            assertThat(counter.tryAcquire("ada", 2).acquired()).isFalse();
            getJedis().set("tiercel#counter:api:quota:foreign", "text");
            assertThatThrownBy(() -> counter.increment("foreign")).hasMessageContaining("not a count");

            Ranking ranking =
                    client.ranking("shop:sales").ttl(Duration.ofHours(1)).build();
            assertThat(ranking.score("mug")).isEmpty();
            assertThat(ranking.increment("mug", 1.5)).isEqualTo(1.5);
            assertThat(ranking.rank("mug")).hasValue(1);
            assertThat(ranking.top(1)).containsExactly(new Ranking.Place(1, "mug", 1.5));
        }
    }

    @Test
    void withoutRedisEveryCallThrows() {
        Counter counter = createCounter(createClient());
        counter.increment("ada");
        redis.server().kill();

        assertThatThrownBy(() -> counter.getCount("ada")).isInstanceOf(UnavailableException.class);
        assertThatThrownBy(() -> counter.getRemainingTime("ada")).isInstanceOf(UnavailableException.class);
        assertThatThrownBy(() -> counter.increment("ada")).isInstanceOf(UnavailableException.class);
        assertThatThrownBy(() -> counter.tryAcquire("ada", 5)).isInstanceOf(UnavailableException.class);
        assertThatThrownBy(() -> counter.reset("ada")).isInstanceOf(UnavailableException.class);
    }

    @Test
    void anIncrementThatTimesOutThrowsAndIsNotResent() {
        CacheClient client =
                clients.createClient(redis.server().uri(), builder -> builder.redisTimeout(Duration.ofSeconds(1)));
        Counter counter = createCounter(client);
        counter.increment("ada");

        redis.server().freeze();
        assertThatThrownBy(() -> counter.increment("ada")).isInstanceOf(UnavailableException.class);
        redis.server().thaw();

        awaitHealthy(client);
        assertThat(counter.getCount("ada")).isBetween(1L, 2L);
    }

    @Test
    void callsDuringAShortOutageWaitForTheConnection() throws Exception {
        try (FaultProxy network = FaultProxy.to(redis.server())) {
            CacheClient client = clients.createClient(network.uri());
            Counter counter = createCounter(client);
            Ranking ranking =
                    client.ranking("shop:sales").ttl(Duration.ofHours(1)).build();
            network.refuse();
            waitUntil(() -> client.health().primariesUp() == 0);

            var counts = startWaitingCallers(2, () -> counter.increment("ada"));
            var scores = startWaitingCallers(2, () -> ranking.increment("mug", 1));
            network.heal();

            assertThat(awaitResults(counts)).containsExactlyInAnyOrder(1L, 2L);
            assertThat(awaitResults(scores)).containsExactlyInAnyOrder(1.0, 2.0);
        }
    }

    @Test
    void aFullServerRefusesIncrementsAndStillAnswersReads() {
        Counter counter = createCounter(createClient());
        counter.increment("ada");
        runCommands(redis.server(), admin -> admin.configSet("maxmemory", "1"));

        assertThatThrownBy(() -> counter.increment("ada")).hasMessageContaining("OOM");
        assertThatThrownBy(() -> counter.increment("grace")).hasMessageContaining("OOM");
        assertThat(counter.getCount("ada")).isEqualTo(1);
    }
}
