package io.tiercel.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisConnectionException;

@ExtendWith(RedisExtension.class)
class RedisServerTest {
    @Test
    void listensOnLoopbackOnly(RedisServer redis) {
        assertThat(redis.uri()).isEqualTo("redis://127.0.0.1:" + redis.port());
        try (Jedis jedis = redis.connect()) {
            assertThat(jedis.configGet("bind")).containsEntry("bind", "127.0.0.1");
        }
    }

    @Test
    void restartKeepsOnlyWhatWasSaved(RedisServer redis) {
        redis.jedis().set("saved", "1");
        redis.save();
        redis.jedis().set("unsaved", "2");

        redis.restart();
        assertThat(redis.jedis().mget("saved", "unsaved")).containsExactly("1", null);

        redis.kill();
        assertThatThrownBy(() -> redis.jedis().get("saved")).isInstanceOf(JedisConnectionException.class);
        redis.restart();
        assertThat(redis.jedis().get("saved")).isEqualTo("1");

        redis.flush();
        assertThat(redis.jedis().dbSize()).isZero();
    }

    @Test
    void aFrozenServerAnswersAfterItThaws(RedisServer redis) throws IOException {
        redis.freeze();
        try (Wire wire = new Wire(redis.port())) {
            wire.send("PING");
            wire.assertSilent();
            redis.thaw();
            assertThat(wire.readLine()).isEqualTo("+PONG");
        }
    }

    @Test
    void logsInWithTheConfiguredPassword() throws IOException {
        try (RedisServer redis = RedisServer.start("--requirepass", "two words");
                Wire stranger = new Wire(redis.port())) {
            assertThat(redis.jedis().ping()).isEqualTo("PONG");
            assertThat(stranger.call("GET a")).startsWith("-NOAUTH");
        }
    }

    @Test
    void explainsBadSettings() {
        assertThatThrownBy(() -> RedisServer.start("maxmemory", "1mb")).hasMessageContaining("two dashes");
        assertThatThrownBy(() -> RedisServer.start("--no-such-setting", "1")).hasMessageContaining("no-such-setting");
    }

    @Test
    void aClosedServerStaysClosed(RedisServer redis) {
        redis.freeze();
        redis.close();

        assertThat(redis.isRunning()).isFalse();
        assertThatThrownBy(redis::restart).hasMessageContaining("closed");
        assertThatThrownBy(redis::jedis).hasMessageContaining("closed");
    }

    @Test
    void presentsACertificateForTheChosenHostsOnly() throws IOException {
        TlsCertificate certificate = TlsCertificate.forHosts("localhost");
        try (RedisServer redis = RedisServer.startTls(certificate)) {
            assertThat(redis.uri()).startsWith("rediss://");
            assertThat(redis.jedis().ping()).isEqualTo("PONG");
            shakeHands(certificate, "localhost", redis.port());
            assertThatThrownBy(() -> shakeHands(certificate, "127.0.0.1", redis.port()))
                    .isInstanceOf(SSLHandshakeException.class);
        }
    }

    private static void shakeHands(TlsCertificate certificate, String host, int port) throws IOException {
        try (SSLSocket socket =
                (SSLSocket) certificate.sslContext().getSocketFactory().createSocket(host, port)) {
            SSLParameters parameters = socket.getSSLParameters();
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
            socket.setSSLParameters(parameters);
            socket.startHandshake();
        }
    }
}
