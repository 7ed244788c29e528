package io.tiercel.topology;

import io.tiercel.CacheClientBuilder;
import io.tiercel.testkit.RedisServer;
import io.tiercel.testkit.TlsCertificate;

class TlsContractTest extends TopologyContract<RedisServer> {
    private final TlsCertificate certificate = TlsCertificate.forHosts("localhost", "127.0.0.1");

    @Override
    RedisServer startDeployment() {
        return RedisServer.startTls(certificate);
    }

    @Override
    CacheClientBuilder configureConnection(CacheClientBuilder builder) {
        return builder.tlsTrust(ConnectionTest.createTrustManagerFactory(certificate));
    }
}
