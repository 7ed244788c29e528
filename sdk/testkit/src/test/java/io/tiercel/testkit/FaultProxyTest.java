package io.tiercel.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import redis.clients.jedis.Jedis;

@ExtendWith(RedisExtension.class)
class FaultProxyTest {
    private final RedisServer redis;
    private FaultProxy proxy;
    private Wire wire;

    FaultProxyTest(RedisServer redis) {
        this.redis = redis;
    }

    @BeforeEach
    void connect() throws IOException {
        proxy = FaultProxy.to(redis);
        wire = answeringWire();
    }

    @AfterEach
    void close() throws IOException {
        wire.close();
        proxy.close();
    }

    @Test
    void carriesLargeValuesIntact() {
        byte[] value = new byte[3_000_000];
        new Random(1).nextBytes(value);
        proxy.delay(Duration.ofMillis(1));
        try (Jedis jedis = new Jedis("127.0.0.1", proxy.port(), 30_000)) {
            jedis.set(new byte[] {1}, value);
            assertThat(jedis.get(new byte[] {1})).isEqualTo(value);
        }
    }

    @Test
    void countsAndClosesConnections() throws IOException {
        Wire second = answeringWire();
        assertThat(proxy.openConnections()).isEqualTo(2);
        second.close();
        await().until(() -> proxy.openConnections() == 1);

        proxy.closeConnections();
        assertThat(proxy.openConnections()).isZero();
        assertThat(wire.readLine()).isNull();
        answeringWire().close();
    }

    @Test
    void refusesUntilHealed() throws IOException {
        proxy.refuse();
        assertThat(wire.readLine()).isNull();
        assertThatThrownBy(() -> new Wire(proxy.port())).isInstanceOf(ConnectException.class);

        proxy.heal();
        answeringWire().close();
    }

    @Test
    void passesOnTheDeathOfTheServer() throws IOException {
        redis.kill();
        assertThat(wire.readLine()).isNull();
        try (Wire late = new Wire(proxy.port())) {
            assertThat(late.readLine()).isNull();
        }
    }

    @Test
    void delaysEveryRoundTrip() throws IOException {
        proxy.delay(Duration.ofMillis(50));
        long start = System.nanoTime();
        assertThat(wire.call("PING")).isEqualTo("+PONG");
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(50));
    }

    @Test
    void aDelayedReplyDoesNotHoldUpLaterCommands() throws IOException {
        proxy.delay(Duration.ofHours(1));
        wire.send("INCR n");
        await().until(() -> "1".equals(redis.jedis().get("n")));
        wire.send("INCR n");
        await().until(() -> "2".equals(redis.jedis().get("n")));
        wire.assertSilent();

        proxy.heal();
        assertThat(wire.readLine()).isEqualTo(":1");
        assertThat(wire.readLine()).isEqualTo(":2");
    }

    @Test
    void aPauseLosesNothing() throws IOException {
        proxy.pause();
        wire.send("INCR n");
        wire.assertSilent();
        assertThat(redis.jedis().get("n")).isNull();

        proxy.heal();
        assertThat(wire.readLine()).isEqualTo(":1");
    }

    @Test
    void aBlackHoleSilencesForGoodOnlyTheConnectionsThatLostBytes() throws IOException {
        try (Wire idle = answeringWire()) {
            proxy.blackHole();
            try (Wire late = new Wire(proxy.port())) {
                late.send("INCR n");
                wire.send("INCR n");
                await().until(() -> proxy.silencedConnections() == 2);

                proxy.heal();
                wire.send("INCR n");
                wire.assertSilent();
                late.assertSilent();
            }
            assertThat(idle.call("INCR n")).isEqualTo(":1");
            await().until(() -> proxy.openConnections() == 2);
        }
    }

    @Test
    void aBlackHoleHidesTheDeathOfTheServer() throws IOException {
        proxy.blackHole();
        redis.kill();
        wire.assertSilent();
    }

    @Test
    void singlesOutThoseThatHaveSubscribedSoFar() throws IOException {
        try (Wire early = subscriber()) {
            proxy.blackHoleSubscribers();
            try (Wire late = subscriber()) {
                assertThat(wire.call("PUBLISH news hello")).isEqualTo(":2");
                assertThat(late.readLine()).isEqualTo("*3");
                early.assertSilent();
            }
        }
    }

    private Wire subscriber() throws IOException {
        Wire subscriber = new Wire(proxy.port());
        String line = subscriber.call("*2\r\n$9\r\nsubscribe\r\n$4\r\nnews");
        while (!line.equals(":1")) {
            line = subscriber.readLine();
        }
        return subscriber;
    }

    private Wire answeringWire() throws IOException {
        Wire opened = new Wire(proxy.port());
        assertThat(opened.call("PING")).isEqualTo("+PONG");
        return opened;
    }
}
