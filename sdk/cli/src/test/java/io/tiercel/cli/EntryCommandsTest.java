package io.tiercel.cli;

import static io.tiercel.cli.TestNode.awaitNewValues;
import static io.tiercel.cli.TestNode.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Cache;
import io.tiercel.api.Tier;
import io.tiercel.internal.model.Bytes;
import io.tiercel.testkit.RedisExtension;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.JsonNode;

/** Tests {@code inspect}, {@code invalidate} and {@code clear}, with a server password and a node's key prefix. */
class EntryCommandsTest {
    @RegisterExtension
    final RedisExtension redis = RedisExtension.with("--requirepass", CliRunner.PASSWORD);

    private RedisServer server;
    private TestNode node;
    private CliRunner cli;

    @BeforeEach
    void startNode() {
        server = redis.server();
        String uri = "redis://:" + CliRunner.PASSWORD + "@127.0.0.1:" + server.port();
        node = new TestNode(uri, builder -> builder.keyPrefix("shop"));
        cli = CliRunner.forAddress(uri);
    }

    @AfterEach
    void closeNode() {
        node.close();
    }

    @Test
    void inspectDistinguishesEveryState() throws Exception {
        Cache<String, String> users = node.createCacheBuilder("user:profile")
                .tags((id, name) -> List.of("team " + id))
                .build();
        Cache<String, String> shortLived = node.createCacheBuilder("user:brief")
                .ttl(Duration.ofMillis(50))
                .staleFor(Duration.ofHours(1))
                .build();
        node.createStaleEntries(users, "1", "tagged", "damaged");
        node.createStaleEntries(shortLived, "1");
        users.get("nobody");
        node.client.invalidateTag("team tagged");
        server.jedis().append("shop:user:profile:v1:damaged", "!");
        server.jedis().hset("other", "field", "value");
        CompletableFuture<Void> loadStarted = new CompletableFuture<>();
        CompletableFuture<String> row = new CompletableFuture<>();
        new Thread(() -> users.get("slow", id -> {
                    loadStarted.complete(null);
                    return row.get();
                }))
                .start();
        loadStarted.get();

        List<JsonNode> reports = cli.runCommand(
                        "inspect",
                        "--json",
                        "--prefix",
                        "shop",
                        "user:profile:1",
                        "user:profile:nobody",
                        "user:brief:1",
                        "user:profile:slow",
                        "user:profile:tagged",
                        "user:profile:damaged",
                        "other",
                        "user:profile:2")
                .assertExitCode(1)
                .parseJsonLines();
        row.complete("done");

        assertThat(reports)
                .map(report -> report.get("state").asString())
                .containsExactly(
                        "FRESH", "ABSENT", "STALE", "LOADING", "INVALIDATED", "UNREADABLE", "FOREIGN", "MISSING");
        assertThat(reports.get(0).get("key").asString()).isEqualTo("shop:user:profile:v1:1");
        assertThat(reports.get(0).get("ttlMillis").asLong()).isBetween(3_400_000L, 4_000_000L);
        assertThat(reports.get(0).at("/entry/value").asString()).isEqualTo("\"old\"");
        assertThat(reports.get(0).at("/entry/tags").toString()).isEqualTo("[\"team%201\"]");
    }

    @Test
    void inspectJoinsAndDecompressesAValueAndEscapesItsControlCharacters() throws Exception {
        String value = "\u001B[2J\u009B\u007F\u202E\u8BA2" + TestNode.generateRandomText(100_000);
        node.createCacheBuilder("doc:body").chunkSize(16 * 1024).build().put("1", value);

        assertThat(cli.runCommand("inspect", "1) \"shop:doc:body:v1:1\"")
                        .assertExitCode(0)
                        .stdout())
                .contains(
                        "fresh", "by a put", "with zstd in 4 chunks", "\\xc2\\x9b\\x7f\\xe2\\x80\\xae\u8BA2", "--full")
                .hasSizeLessThan(3000);
        JsonNode report = cli.runCommand("inspect", "shop:doc:body:v1:1", "--full", "--json")
                .assertExitCode(0)
                .parseJson();
        assertThat(CliRunner.JSON.readValue(report.at("/entry/value").asString(), String.class))
                .isEqualTo(value);
    }

    @Test
    void invalidateRemovesL1EntriesOfEveryVersionForEveryKeySyntax() throws Exception {
        Cache<String, String> version1 = node.createCacheBuilder("user:profile").build();
        Cache<String, String> version2 =
                node.createCacheBuilder("user:profile").version(2).build();
        String[] ids = {"42", "a+b@example.com", "a:b", "\u8BA2", "x".repeat(300)};
        for (Cache<String, String> cache : List.of(version1, version2)) {
            node.createStaleEntries(cache, ids);
            node.createStaleEntries(cache, "bystander");
        }

        JsonNode report = cli.runCommand(
                        "invalidate",
                        "--json",
                        " shop:user:profile:v1:42\r",
                        "shop:user:profile:v2:a+b@example.com",
                        "shop:user:profile:v1:a:b",
                        "\"shop:user:profile:v1:\\xe8\\xae\\xa2\"",
                        "shop:user:profile:v1:" + ids[4])
                .assertExitCode(0)
                .parseJson();

        assertThat(report.get("done").values()).hasSize(5).allSatisfy(done -> {
            assertThat(done.get("result").asString()).isEqualTo("invalidated");
            assertThat(done.get("nodes").asInt()).isEqualTo(1);
        });
        awaitNewValues(version1, ids);
        awaitNewValues(version2, ids);
        assertThat(version1.get("bystander")).isEqualTo("old");
    }

    @Test
    void invalidateAcceptsATagAndAHashedKey() throws Exception {
        Cache<String, String> users = node.createCacheBuilder("user:profile").build();
        Cache<String, String> teams = node.createCacheBuilder("team:member")
                .keyTags(id -> List.of("team:" + id))
                .build();
        String longId = "x".repeat(300);
        node.createStaleEntries(users, longId, "bystander");
        node.createStaleEntries(teams, "7", "8");
        String hashedKey =
                server.jedis().keys("shop:user:profile:v1:xxx*").iterator().next();

        cli.withVariable("TIERCEL_KEY_PREFIX", "shop")
                .runCommand("invalidate", hashedKey, "--tag", "team:7")
                .assertExitCode(0);

        awaitNewValues(users, longId);
        awaitNewValues(teams, "7");
        assertThat(List.of(users.get("bystander"), teams.get("8"))).containsOnly("old");
    }

    @Test
    void invalidateAddsAnExternallyInsertedIdToTheBloomFilter() throws Exception {
        Cache<String, String> users = node.createCacheBuilder("user:profile")
                .bloomFilter(1000, 0.001, () -> Stream.of("1"))
                .build();
        users.bloomFilter().rebuild();
        users.get("1");
        node.rows.put("2", "new");
        waitUntil(() -> users.getEntry("2" + System.nanoTime()).tier() == Tier.BLOOM_FILTER);
        assertThat(users.get("2")).isNull();

        cli.runCommand("invalidate", "--prefix=shop:", "user:profile", "2").assertExitCode(0);

        awaitNewValues(users, "2");
        assertThat(server.jedis().exists("shop:tiercel#bloom:user:profile"))
                .as("the filter stays in use")
                .isTrue();
    }

    @Test
    void invalidateWarnsOfAMissingPrefix() throws Exception {
        Cache<String, String> users = node.createCacheBuilder("user:profile").build();
        node.createStaleEntries(users, "42");

        assertThat(cli.runCommand("invalidate", "user:profile", "42")
                        .assertExitCode(1)
                        .stderr())
                .contains("knows no cache user:profile", "1 with --prefix shop: and -n 0");
        assertThat(users.get("42")).isEqualTo("old");
    }

    @Test
    void clearRequiresConfirmationAndRemovesOnlyOneCache() throws Exception {
        Cache<String, String> users = node.createCacheBuilder("user:profile").build();
        Cache<String, String> similarlyNamed =
                node.createCacheBuilder("user:profiles").build();
        node.createStaleEntries(users, "1", "2");
        node.createStaleEntries(similarlyNamed, "1");

        assertThat(cli.runCommand("clear", "shop:user:profile")
                        .assertExitCode(2)
                        .stderr())
                .contains("nothing was cleared", "--yes");
        assertThat(cli.runCommand("invalidate", "shop:user:profile:v1:1", "shop:user:profile:v1:*")
                        .assertExitCode(2)
                        .stderr())
                .contains("use clear");
        assertThat(server.jedis().keys("shop:user:*")).hasSize(3);

        cli.runCommand("clear", "shop:user:profile:*", "--yes").assertExitCode(0);
        assertThat(server.jedis().keys(Bytes.of("shop:user:*")))
                .map(Bytes::toText)
                .containsExactly("shop:user:profiles:v1:1");
        awaitNewValues(users, "1", "2");
        assertThat(similarlyNamed.get("1")).isEqualTo("old");
    }

    @Test
    void invalidateAndClearReportDataLossOnlyForARedisOnlyCache() throws Exception {
        Cache<String, String> sessions = node.createRedisOnlyCache("user:session");
        sessions.putAll(Map.of("1", "token", "2", "token"));
        node.createCacheBuilder("user:profile").build().putAll(Map.of("1", "name", "2", "name"));
        String dataLoss = "; the cache is Redis-only, so removed values are permanently lost";

        JsonNode report = cli.runCommand("invalidate", "--json", "shop:user:session:v1:1", "shop:user:profile:v1:1")
                .assertExitCode(0)
                .parseJson();
        assertThat(report.findValuesAsString("result")).containsExactly("invalidated" + dataLoss, "invalidated");
        assertThat(report.get("warnings").values()).isEmpty();
        assertThat(cli.runCommand("clear", "shop:user:session", "--yes")
                        .assertExitCode(0)
                        .stdout())
                .contains("cleared versions [1]" + dataLoss);
        assertThat(cli.runCommand("clear", "shop:user:profile", "--yes")
                        .assertExitCode(0)
                        .stdout())
                .contains("cleared versions [1]")
                .doesNotContain("Redis-only");
        assertThat(server.jedis().keys("shop:user:*")).isEmpty();
    }

    @Test
    void invalidateFailsIfRedisRejectsACommand() throws Exception {
        node.createStaleEntries(node.createCacheBuilder("user:profile").build(), "42");
        try (Jedis admin = server.connect()) {
            admin.aclSetUser(
                    "reader",
                    "on",
                    ">" + CliRunner.PASSWORD,
                    "~*",
                    "&*",
                    "+@read",
                    "-type",
                    "+time",
                    "+subscribe",
                    "+ping");
        }
        cli.runCommand("inspect", "shop:user:profile:v1:42", "--user", "reader").assertExitCode(0);
        assertThat(cli.runCommand("invalidate", "shop:user:profile:v1:42", "--user", "reader")
                        .assertExitCode(3)
                        .stderr())
                .contains("nothing will retry it");
    }

    @Test
    void aSessionIsFoundAndRemovedByItsToken() throws Exception {
        Cache<String, String> sessions = node.client
                .cache("web:session", String.class, String.class)
                .ttl(Duration.ofHours(1))
                .sliding()
                .build();
        sessions.put("token:1", "Ada");

        JsonNode report = cli.runCommand("inspect", "--json", "--prefix", "shop", "web:session", "token:1")
                .assertExitCode(0)
                .parseJsonLines()
                .getFirst();
        assertThat(report.get("key").asString()).startsWith("shop:web:session:v1:~sha256-");
        cli.runCommand("inspect", report.get("key").asString()).assertExitCode(0);
        cli.runCommand("lint", "--prefix", "shop").assertExitCode(0);

        cli.runCommand("invalidate", "--prefix", "shop", "web:session", "token:1")
                .assertExitCode(0);
        assertThat(server.jedis().keys("shop:web:*")).isEmpty();
    }
}
