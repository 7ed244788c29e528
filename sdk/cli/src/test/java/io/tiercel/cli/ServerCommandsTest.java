package io.tiercel.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Cache;
import io.tiercel.testkit.RedisExtension;
import io.tiercel.testkit.RedisServer;
import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.JsonNode;

/** Tests {@code doctor}, {@code stats} and {@code slowlog}. */
@ExtendWith(RedisExtension.class)
class ServerCommandsTest {
    private static List<String> listFailedChecks(JsonNode report) {
        return report.get("checks").values().stream()
                .filter(check -> check.get("status").asString().matches("WARN|FAIL"))
                .map(check -> check.get("status").asString() + " "
                        + check.get("check").asString())
                // Under CPU contention, any command can exceed the slow log's threshold.
                .filter(failedCheck -> !failedCheck.equals("WARN slow commands"))
                .toList();
    }

    @Test
    void doctorPassesAHealthyServerAndChangesNothing() throws Exception {
        try (RedisServer server = RedisServer.start(
                        "--maxmemory",
                        "64mb",
                        "--maxmemory-policy",
                        "volatile-lru",
                        "--slowlog-log-slower-than",
                        "1000");
                Jedis admin = server.connect()) {
            Map<String, String> settings = admin.configGet("*");

            assertThat(CliRunner.withEmptyEnvironment()
                            .runCommand("doctor", server.uri(), "--watch", "0.2")
                            .assertExitCode(0)
                            .stdout())
                    .contains("version", "permissions", "volatile-lru", "memory", "connections", "slow commands")
                    .contains("keys", "commands a second", "hit rate");

            assertThat(admin.info("persistence")).contains("rdb_changes_since_last_save:0\r");
            assertThat(admin.configGet("*")).isEqualTo(settings);
        }
    }

    @Test
    void doctorReportsEachFailedCheck(RedisServer server) throws Exception {
        try (TestNode node = new TestNode(server.uri(), builder -> builder);
                Jedis admin = server.connect()) {
            Cache<String, String> users = node.createCacheBuilder("user:profile")
                    .writeBehind((values, removals) -> {
                        if (values.containsKey("bad")) {
                            throw new SQLException("too long", "22001");
                        }
                    })
                    .build();
            users.putAll(Map.of("good", "v", "bad", "v"));
            users.writeQueue().flush(Duration.ofMinutes(1));
            users.get("good");
            admin.setrange("big", 20_000_000, "x");
            admin.configSet("maxmemory", "24mb");
            admin.aclSetUser("app", "on", ">" + CliRunner.PASSWORD, "~*", "&*", "+@all", "-unlink", "-xadd");

            CliRunner.Result result = CliRunner.forAddress(server.uri())
                    .runCommand(
                            "doctor",
                            "--json",
                            "--watch=0",
                            "--cache",
                            "user:profile",
                            "--user=app",
                            "-a",
                            CliRunner.PASSWORD)
                    .assertExitCode(1);

            assertThat(listFailedChecks(result.parseJson()))
                    .containsExactly(
                            "FAIL permissions",
                            "WARN permissions",
                            "WARN persistence",
                            "WARN memory",
                            "WARN monitoring",
                            "WARN dead letters");
            assertThat(result.stdout()).contains("[UNLINK]", "[XADD]", "noeviction", "1 with no --prefix and -n 0");
        }
    }

    private static JsonNode runDoctor(RedisServer server) throws Exception {
        return CliRunner.forAddress(server.uri())
                .runCommand("doctor", "--json", "--watch=0")
                .parseJson();
    }

    private static String findCheck(JsonNode report, String name) {
        return report.get("checks").values().stream()
                .filter(check -> check.get("check").asString().equals(name))
                .map(check -> check.get("status").asString() + " "
                        + check.get("detail").asString())
                .findFirst()
                .orElse("absent");
    }

    @Test
    void doctorRecommendsNoEvictingPolicyForDataWithNoOtherCopy() throws Exception {
        try (RedisServer server = RedisServer.start("--maxmemory", "64mb", "--maxmemory-policy", "noeviction");
                TestNode node = new TestNode(server.uri(), builder -> builder.keyPrefix("shop"));
                Jedis admin = server.connect()) {
            assertThat(findCheck(runDoctor(server), "eviction"))
                    .startsWith("WARN")
                    .contains("use volatile-lru");

            node.client
                    .cache("user:session", String.class, String.class)
                    .ttl(Duration.ofHours(1))
                    .sliding()
                    .build()
                    .put("token", "ada");
            node.client.counter("api:quota").window(Duration.ofHours(1)).build().increment("ada");
            node.client.ranking("game:score").ttl(Duration.ofHours(1)).build().increment("ada", 1);
            JsonNode report = runDoctor(server);
            assertThat(findCheck(report, "eviction")).startsWith("OK noeviction");
            assertThat(findCheck(report, "persistence")).isEqualTo("absent");

            admin.configSet("maxmemory-policy", "volatile-lru");
            assertThat(findCheck(runDoctor(server), "eviction"))
                    .startsWith("WARN")
                    .contains("sessions and other put values, counters, rankings", "use noeviction");

            admin.aclSetUser("default", "-scan");
            assertThat(findCheck(runDoctor(server), "eviction"))
                    .startsWith("NOTE")
                    .contains("partial scan");
            admin.aclSetUser("default", "+scan");

            admin.configSet("maxmemory", "0");
            assertThat(findCheck(runDoctor(server), "eviction")).endsWith("set it, with noeviction");
        }
    }

    @Test
    void doctorAcceptsAQueueOnAServerWithAnAppendOnlyFile() throws Exception {
        try (RedisServer server = RedisServer.start("--appendonly", "yes");
                TestNode node = new TestNode(server.uri(), builder -> builder)) {
            node.createCacheBuilder("user:profile")
                    .writeBehind((_, _) -> {})
                    .build()
                    .put("ada", "v");

            assertThat(findCheck(runDoctor(server), "persistence")).startsWith("OK");
        }
    }

    @Test
    void doctorRequiresTheDocumentedAclRules(RedisServer server) throws Exception {
        String rules = Files.readString(Path.of("../../docs/redis.md"))
                .replaceAll("(?s).*ACL SETUSER shop (.*?)\\s*```.*", "$1");
        String[] doctorArguments = {"doctor", "--watch=0", "--user=shop", "-a", CliRunner.PASSWORD};
        try (Jedis admin = server.connect()) {
            admin.aclSetUser("shop", rules.split("\\s+"));
            admin.aclSetUser("shop", ">" + CliRunner.PASSWORD);
            assertThat(CliRunner.forAddress(server.uri())
                            .runCommand(doctorArguments)
                            .stdout())
                    .contains("enough for caching");

            admin.aclSetUser("shop", "-zremrangebyscore", "-xtrim", "-incrby");
            assertThat(CliRunner.forAddress(server.uri())
                            .runCommand(doctorArguments)
                            .stdout())
                    .contains(
                            "for tags, allow [ZREMRANGEBYSCORE]",
                            "for write-behind, allow [XTRIM]",
                            "for counters, allow [INCRBY]");
        }
    }

    @Test
    void slowlogShowsKeysButNoValues(RedisServer server) throws Exception {
        try (Jedis admin = server.connect()) {
            admin.configSet("slowlog-log-slower-than", "0");
            admin.set("a\u001Bkey", CliRunner.PASSWORD);
            admin.eval("return 1", 1, "script:key", CliRunner.PASSWORD);
            admin.eval("return 1", 0, CliRunner.PASSWORD);
            admin.configSet("slowlog-log-slower-than", "10000");
        }
        CliRunner.Result result =
                CliRunner.forAddress(server.uri()).runCommand("slowlog").assertExitCode(1);

        assertThat(result.stdout()).containsPattern("SET +\"a\\\\x1bkey\"").containsPattern("EVAL +script:key");
        assertThat(result.stderr()).contains("starts at 10000 microseconds");
    }

    @Test
    void statsContinuesAfterARestartAndExitsWhenStdoutCloses(RedisServer server) throws Exception {
        server.jedis().set("key", "value");
        Process stats = CliRunner.forAddress(server.uri())
                .createProcessBuilder("stats", "--json", "-i", "0.1")
                .start();
        try {
            try (BufferedReader lines = stats.inputReader(UTF_8)) {
                assertThat(lines.readLine()).contains("\"keys\":1,");
                server.jedis().eval("for i = 1, 3 do redis.call('GET', 'key') end redis.call('GET', 'none')");
                readUntilLineContains(lines, "\"hitRate\":0.75");
                server.kill();
                readUntilLineContains(lines, "\"error\"");
                server.restart();
                assertThat(readUntilLineContains(lines, "\"keys\":0,")).contains("\"commandsPerSecond\":null");
            }
            assertThat(stats.waitFor(1, MINUTES)).isTrue();
        } finally {
            stats.destroyForcibly();
        }
    }

    private static String readUntilLineContains(BufferedReader lines, String text) {
        return lines.lines()
                .limit(600)
                .filter(line -> line.contains(text))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no line contained " + text));
    }
}
