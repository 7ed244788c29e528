package io.tiercel.cli;

import static io.tiercel.cli.CliRunner.PASSWORD;
import static io.tiercel.cli.TestNode.awaitNewValues;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Cache;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisCluster;
import io.tiercel.testkit.RedisSentinel;
import io.tiercel.testkit.RedisServer;
import io.tiercel.testkit.TlsCertificate;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Tests each topology, TLS, connection failures and usage errors. */
class ConnectionTest {
    @TempDir
    Path tempDirectory;

    @Test
    void discoversTheWholeClusterFromAnyNode() throws Exception {
        try (RedisCluster cluster = RedisCluster.start();
                TestNode node = new TestNode(cluster.uri(), builder -> builder)) {
            int port = cluster.nodes().get(0).port();
            CliRunner cli = CliRunner.forAddress("127.0.0.1:" + port + "@1" + port % 10_000);
            Cache<String, String> users =
                    node.createCacheBuilder("user:profile").chunkSize(16 * 1024).build();
            String[] ids = IntStream.range(0, 30).mapToObj(Integer::toString).toArray(String[]::new);
            node.createStaleEntries(users, ids);
            users.put("large", TestNode.generateRandomText(200_000));
            IntStream.range(0, 30).forEach(i -> cluster.jedis().set("stray" + i, "v"));

            assertThat(cli.runCommand("inspect", "user:profile", "1", "2", "3", "large")
                            .assertExitCode(0)
                            .stdout())
                    .contains("8 chunks");
            assertThat(cli.runCommand("bigkeys", "--json")
                            .assertExitCode(1)
                            .parseJson()
                            .findValuesAsString("key"))
                    .containsExactly("user:profile:v1:large");
            assertThat(cli.runCommand("lint").assertExitCode(1).stdout())
                    .contains("no-ttl: 30 of", "bad-name: 30 of", "long-key: 0 of");
            assertThat(cli.runCommand("stats", "--count=1", "-i=0.05")
                            .assertExitCode(0)
                            .stdout())
                    .hasLineCount(4);
            assertThat(cli.runCommand("slowlog", "--json")
                            .assertExitCode(1)
                            .parseJson()
                            .get("warnings")
                            .values())
                    .hasSize(3);

            cli.runCommand("invalidate", "user:profile", "1", "2", "3").assertExitCode(0);
            awaitNewValues(users, "1", "2", "3");
            assertThat(users.get("4")).isEqualTo("old");
            CliRunner.forAddress(cluster.uri())
                    .runCommand("clear", "-y", "user:profile")
                    .assertExitCode(0);
            awaitNewValues(users, ids);

            cluster.nodes().get(1).kill();
            JsonNode report = cli.runCommand("doctor", "--json", "--watch=0")
                    .assertExitCode(3)
                    .parseJson();
            assertThat(report.get("topology").asString()).isEqualTo("cluster");
            assertThat(report.get("checks").values())
                    .filteredOn(check -> check.get("check").asString().matches("connection|permissions"))
                    .map(check -> check.get("status").asString())
                    .containsExactlyInAnyOrder("OK", "OK", "OK", "OK", "FAIL");
        }
    }

    @Test
    void discoversThePrimaryFromASentinelAndRejectsAReplica() throws Exception {
        try (RedisSentinel sentinel = RedisSentinel.start("--requirepass", PASSWORD);
                TestNode node = new TestNode(sentinel.uri(), builder -> builder.credentials(null, PASSWORD))) {
            CliRunner cli = CliRunner.withEmptyEnvironment().withVariable("REDISCLI_AUTH", PASSWORD);
            Cache<String, String> users =
                    node.createCacheBuilder("user:profile").build();
            node.createStaleEntries(users, "42");

            assertThat(cli.runCommand("-p", "" + sentinel.replica().port(), "invalidate", "user:profile:v1:42")
                            .assertExitCode(3)
                            .stderr())
                    .contains("is a replica");
            cli.runCommand(
                            "-h",
                            "127.0.0.1",
                            "-p",
                            "" + sentinel.sentinels().get(0).port(),
                            "invalidate",
                            "user:profile:v1:42")
                    .assertExitCode(0);
            awaitNewValues(users, "42");
            assertThat(cli.runCommand("doctor", sentinel.uri(), "--watch=0")
                            .assertExitCode(1)
                            .stdout())
                    .contains("sentinel", "127.0.0.1:" + sentinel.awaitPrimary().port());
        }
    }

    @Test
    void tlsTrustsOnlyConfiguredAuthoritiesAndPresentsAClientCertificate() throws Exception {
        TlsCertificate certificate = TlsCertificate.forHosts("127.0.0.1");
        try (RedisServer server = RedisServer.startTls(certificate, "--tls-auth-clients", "yes")) {
            CliRunner cli = CliRunner.forAddress(server.uri())
                    .withVariable("TIERCEL_IDENTITY_PASSWORD", certificate.trustStorePassword());
            String caCertFile = certificate.authorityFile().toString();
            assertThat(cli.runCommand("lint").assertExitCode(3).stderr()).contains("--cacert");
            assertThat(cli.runCommand("lint", "--cacert", caCertFile)
                            .assertExitCode(3)
                            .stderr())
                    .contains("--identity");
            cli.runCommand("lint", "--cacert", caCertFile, "--identity", writeIdentityFile(certificate))
                    .assertExitCode(0);
            assertThat(CliRunner.withEmptyEnvironment()
                            .runCommand("lint", "127.0.0.1:" + server.port())
                            .assertExitCode(3)
                            .stderr())
                    .contains("--tls");
        }
    }

    /** Writes the server's certificate and key as a client's PKCS12 file, and returns its path. */
    private String writeIdentityFile(TlsCertificate certificate) throws Exception {
        byte[] key = Base64.getMimeDecoder()
                .decode(Files.readString(certificate.keyFile()).replaceAll("-----.*-----", ""));
        char[] password = certificate.trustStorePassword().toCharArray();
        Path file = tempDirectory.resolve("identity.p12");
        try (InputStream pem = Files.newInputStream(certificate.certificateFile());
                OutputStream out = Files.newOutputStream(file)) {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setKeyEntry(
                    "client",
                    KeyFactory.getInstance("RSA").generatePrivate(new PKCS8EncodedKeySpec(key)),
                    password,
                    new Certificate[] {CertificateFactory.getInstance("X.509").generateCertificate(pem)});
            store.store(out, password);
        }
        return file.toString();
    }

    @Test
    void aConnectionFailureReportsItsCause() throws Exception {
        try (RedisServer server = RedisServer.start("--requirepass", "another");
                FaultProxy proxy = FaultProxy.to(server)) {
            CliRunner cli = CliRunner.forAddress("redis://:" + PASSWORD + "@127.0.0.1:" + proxy.port());
            assertThat(cli.runCommand("doctor").assertExitCode(3).stderr())
                    .contains("WRONGPASS", "TIERCEL_REDIS_PASSWORD");
            proxy.blackHole();
            assertThat(cli.runCommand("stats", "--timeout", "0.2")
                            .assertExitCode(3)
                            .stderr())
                    .contains("cannot be reached", "timed out");
        }
    }

    @Test
    void aUsageErrorDoesNotEchoTheArguments() throws Exception {
        CliRunner cli = CliRunner.withEmptyEnvironment();
        assertThat(cli.runCommand().assertExitCode(0).stdout()).contains("doctor", "bigkeys", "Exit codes");
        assertThat(cli.runCommand("doctor").assertExitCode(2).stderr()).contains("TIERCEL_REDIS_URL");
        assertThat(cli.runCommand("docter", PASSWORD).assertExitCode(2).stderr())
                .contains("did you mean doctor?");
        assertThat(cli.runCommand("doctor", "--pasword=" + PASSWORD)
                        .assertExitCode(2)
                        .stderr())
                .contains("no option --pasword");
        assertThat(cli.runCommand("doctor", "-p", PASSWORD).assertExitCode(2).stderr())
                .contains("-p");
        assertThat(cli.runCommand("doctor", "--prefix", "--pass=" + PASSWORD)
                        .assertExitCode(2)
                        .stderr())
                .contains("--prefix");
    }
}
