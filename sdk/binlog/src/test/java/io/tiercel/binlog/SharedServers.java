package io.tiercel.binlog;

import io.tiercel.CacheClient;
import io.tiercel.CacheClientBuilder;
import io.tiercel.testkit.DatabaseServer;
import io.tiercel.testkit.RedisServer;
import io.tiercel.testkit.TlsCertificate;
import java.time.Duration;

/** The servers that all tests share, with default row metadata. The testkit stops them when the JVM exits. */
final class SharedServers {
    static final TlsCertificate CERTIFICATE = TlsCertificate.forHosts("127.0.0.1");
    static final DatabaseServer DATABASE =
            DatabaseServer.start("--ssl-cert=" + CERTIFICATE.certificateFile(), "--ssl-key=" + CERTIFICATE.keyFile());
    static final RedisServer REDIS = RedisServer.start();
    static final CacheClient CLIENT = createClientBuilder(REDIS.uri()).build();

    private SharedServers() {}

    /** Second deletes are disabled, so that every invalidation has exactly one cause. */
    static CacheClientBuilder createClientBuilder(String redisUri) {
        return CacheClient.builder()
                .redis(redisUri)
                .redisTimeout(Duration.ofSeconds(10))
                .secondDelete(Duration.ZERO);
    }
}
