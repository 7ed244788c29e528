package io.tiercel.topology;

import static io.tiercel.TestSupport.runCommands;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tiercel.CacheClient;
import io.tiercel.ClientTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.Tier;
import io.tiercel.testkit.RedisCluster;
import io.tiercel.testkit.RedisDeployment;
import io.tiercel.testkit.RedisSentinel;
import io.tiercel.testkit.RedisServer;
import io.tiercel.testkit.TlsCertificate;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.TrustManagerFactory;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import redis.clients.jedis.RedisClient;

class ConnectionTest extends ClientTestBase {
    private static final Duration WAIT_TIMEOUT = Duration.ofSeconds(30);

    static TrustManagerFactory createTrustManagerFactory(TlsCertificate certificate) {
        try {
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(KeyStore.getInstance(
                    certificate.trustStore().toFile(),
                    certificate.trustStorePassword().toCharArray()));
            return trust;
        } catch (GeneralSecurityException | IOException e) {
            throw new AssertionError(e);
        }
    }

    private static String captureRefusalTrace(ThrowingCallable build) {
        Throwable error = catchThrowable(build);
        assertThat(error).isInstanceOf(CacheException.class);
        StringWriter trace = new StringWriter();
        error.printStackTrace(new PrintWriter(trace));
        return trace.toString();
    }

    private void assertShareEntriesMessagesAndLocks(CacheClient one, CacheClient other) {
        table.rows.put(1L, "old");
        Cache<Long, String> first = table.newCacheBuilder(one).build();
        Cache<Long, String> second = table.newCacheBuilder(other).build();
        first.get(1L);
        assertThat(second.getEntry(1L).tier()).isEqualTo(Tier.L2);
        first.update(1L, () -> table.rows.put(1L, "new"));
        waitUntil(() -> second.get(1L), "new"::equals);
        assertThat(one.lock("job").call(WAIT_TIMEOUT, () -> other.lock("job").tryAcquire(Duration.ZERO)))
                .isEmpty();
    }

    @Test
    void aWrongOrMissingPasswordIsReportedWithoutRevealingIt() {
        try (RedisServer redis = RedisServer.start()) {
            runCommands(redis, admin -> admin.configSet("requirepass", "right-secret"));

            assertThat(captureRefusalTrace(
                            () -> clients.createClient("redis://:wrong-secret@127.0.0.1:" + redis.port())))
                    .contains("WRONGPASS", "credentials")
                    .doesNotContain("wrong-secret");
            assertThat(captureRefusalTrace(
                            () -> clients.createClient(redis.uri(), builder -> builder.credentials("", ""))))
                    .contains("NOAUTH");
        }
    }

    @Test
    void commonAddressFormsAreAccepted() {
        try (RedisServer redis = RedisServer.start()) {
            runCommands(redis, admin -> admin.configSet("requirepass", "p@ss:w/rd#+?"));

            assertShareEntriesMessagesAndLocks(
                    clients.createClient(
                            "\uFEFF \"REDIS://:p@ss:w/rd#+?@localhost:" + redis.port() + "/3/\"\u00A0\r\n"),
                    clients.createClient("redis://default:p%40ss%3Aw%2Frd%23%2B%3F@127.0.0.1:" + redis.port() + "/3"));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "127.0.0.1:6379", "http://:secret@127.0.0.1", "redis://:secret@127.0.0.1:99999",
                        "redis://:secret@127.0.0.1/cache",
                "redis://:100%secret@127.0.0.1", "redis://:secret@127.0.0.1:1,127.0.0.1:2",
                        "redis-sentinel://:secret@127.0.0.1", "redis-cluster://:secret@127.0.0.1/2"
            })
    void aBadAddressIsRefusedWithoutBeingQuoted(String address) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> CacheClient.builder().redis(address))
                .withMessageContaining("redis://[user:password@]host")
                .withMessageNotContaining("secret")
                .withNoCause();
    }

    @Test
    void tlsRefusesAnUnknownAuthorityAndAnotherHostsCertificate() {
        TlsCertificate certificate = TlsCertificate.forHosts("localhost");
        try (RedisServer redis = RedisServer.startTls(certificate)) {
            assertThat(captureRefusalTrace(() -> clients.createClient("rediss://localhost:" + redis.port())))
                    .contains("PKIX");
            assertThat(captureRefusalTrace(() -> clients.createClient(
                            "rediss://127.0.0.1:" + redis.port(),
                            builder -> builder.tlsTrust(createTrustManagerFactory(certificate)))))
                    .contains("subject alternative name");
        }
    }

    @Test
    void aClusterNodeNamedAsOneServerIsRefused() {
        try (RedisCluster cluster = RedisCluster.start()) {
            assertThat(captureRefusalTrace(() ->
                            clients.createClient(cluster.primaries().get(0).uri())))
                    .contains("redis-cluster://");
        }
    }

    static Stream<Named<Supplier<RedisDeployment>>> listTopologies() {
        return Stream.of(
                Named.of("standalone", RedisServer::start),
                Named.of("Sentinel", RedisSentinel::start),
                Named.of("Cluster", RedisCluster::start));
    }

    @ParameterizedTest
    @MethodSource("listTopologies")
    void theApplicationsJedisIsUsedAndLeftOpen(Supplier<RedisDeployment> topology) {
        try (RedisDeployment redis = topology.get()) {
            CacheClient withExternalJedis = clients.createClient(redis.uri(), builder -> builder.jedis(redis.jedis()));
            assertShareEntriesMessagesAndLocks(clients.createClient(redis.uri()), withExternalJedis);

            clients.afterEach(null);

            assertThat(redis.jedis().set("still", "open")).isEqualTo("OK");
        }
    }

    @Test
    void withTheApplicationsJedisAndRedissonNoAddressIsNeeded() {
        try (RedisServer redis = RedisServer.start();
                RedisClient jedis = RedisClient.create(redis.uri() + "/2")) {
            Config config =
                    new Config().setCodec(StringCodec.INSTANCE).setThreads(1).setNettyThreads(1);
            config.useSingleServer().setAddress(redis.uri()).setDatabase(2).setConnectionMinimumIdleSize(1);
            RedissonClient redisson = Redisson.create(config);
            try {
                CacheClient withExternalJedis = clients.buildClient(
                        CacheClient.builder().jedis(jedis).redisson(redisson).redisTimeout(WAIT_TIMEOUT));
                assertShareEntriesMessagesAndLocks(clients.createClient(redis.uri() + "/2"), withExternalJedis);

                clients.afterEach(null);

                assertThat(redisson.getAtomicLong("still open").incrementAndGet())
                        .isEqualTo(1);
            } finally {
                redisson.shutdown();
            }
        }
    }
}
