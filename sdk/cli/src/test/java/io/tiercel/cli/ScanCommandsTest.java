package io.tiercel.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Cache;
import io.tiercel.internal.model.Bytes;
import io.tiercel.testkit.RedisExtension;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.JsonNode;

@ExtendWith(RedisExtension.class)
class ScanCommandsTest {
    private static final String POPULATE_SCRIPT =
            "for i = ARGV[1] + 1, ARGV[2] + 0 do redis.call('SET', 'user:profile:v1:' .. i, 'v') end";

    private static void populateKeys(RedisServer server, int keyCount) {
        for (int offset = 0; offset < keyCount; offset += 50_000) {
            server.jedis()
                    .eval(
                            POPULATE_SCRIPT,
                            0,
                            Integer.toString(offset),
                            Integer.toString(Math.min(keyCount, offset + 50_000)));
        }
    }

    /** Every key exceeds the threshold, so retaining the scanned keys or the findings would exhaust the 24 MB heap. */
    @Test
    void bigkeysScansAMillionKeysInConstantMemory(RedisServer server) throws Exception {
        populateKeys(server, 1_000_000);
        server.jedis().setrange("user:profile:v1:777", 50_000, "x");
        server.jedis().rpush("queue", "x".repeat(30_000));

        CliRunner.Result result = CliRunner.forAddress(server.uri())
                .runCommand("bigkeys", "--over=1", "--rate=400000", "--top=2", "--json")
                .assertExitCode(1);

        assertThat(result.parseJson().get("scanned").asInt()).isEqualTo(1_000_001);
        assertThat(result.parseJson().get("found").asInt()).isEqualTo(1_000_001);
        assertThat(result.parseJson().get("keys").findValuesAsString("key"))
                .containsExactly("user:profile:v1:777", "queue");
        assertThat(result.parseJson().get("keys").findValuesAsString("type")).containsExactly("string", "list");
        assertThat(result.stderr()).containsPattern("about \\d+% of 1,000,001 keys");
    }

    @Test
    void bigkeysAttributesChunksToTheirEntryAndPrintsParsableKeys(RedisServer server) throws Exception {
        try (TestNode node = new TestNode(server.uri(), builder -> builder.keyPrefix("shop"))) {
            Cache<String, String> bodies =
                    node.createCacheBuilder("doc:body").chunkSize(16 * 1024).build();
            bodies.put("large", TestNode.generateRandomText(100_000));
            bodies.put("small", TestNode.generateRandomText(5000));
        }
        server.jedis().set(new byte[] {'a', ' ', 0x1B, (byte) 0xFF}, new byte[11_000]);
        CliRunner cli = CliRunner.forAddress(server.uri());

        List<String> lines =
                cli.runCommand("bigkeys").assertExitCode(1).stdout().lines().toList();

        assertThat(lines).hasSize(4);
        assertThat(lines.get(1)).contains("4 chunks").endsWith("shop:doc:body:v1:large");
        assertThat(lines.get(2)).endsWith("\"a \\x1b\\xff\"");
        assertThat(lines.get(3)).matches("2 of \\d+ keys are over 10.0 KB.");
        assertThat(cli.runCommand("inspect", "\"a \\x1b\\xff\"")
                        .assertExitCode(1)
                        .stdout())
                .contains("foreign");
    }

    @Test
    void aScanIsRateLimitedEvenIfNoKeyMatches(RedisServer server) throws Exception {
        populateKeys(server, 10_000);
        long startNanos = System.nanoTime();
        CliRunner.forAddress(server.uri())
                .runCommand("lint", "--match", "order:*", "--rate", "5000")
                .assertExitCode(0);
        assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isGreaterThan(Duration.ofMillis(1700));
    }

    @Test
    void lintReportsEachViolationAndNoKeyThatTiercelWrites(RedisServer server) throws Exception {
        try (TestNode node = new TestNode(server.uri(), builder -> builder.keyPrefix("shop"));
                Jedis admin = server.connect()) {
            CountDownLatch writerRelease = new CountDownLatch(1);
            Cache<String, String> users = node.createCacheBuilder("user:profile")
                    .keyTags(id -> List.of("all"))
                    .writeBehind((values, removals) -> writerRelease.await())
                    .build();
            List.of("", "{a b}*", "\u8BA2".repeat(100), "%".repeat(100)).forEach(id -> users.put(id, "value"));
            node.client.ranking("game:score").ttl(Duration.ofHours(1)).build().increment("Ada", 1);
            node.createRedisOnlyCache("user:session").put("1", "token");
            assertThat(admin.exists("shop:tiercel#storage:user:session")).isTrue();
            admin.set("user:profile:v1:forever", "v");
            admin.setex("UserProfile_42", 600, "v");
            admin.setex(Bytes.of("user:profile:v1:a b"), 600, Bytes.of("v"));
            admin.setex("user:profile:v1:" + "9".repeat(113), 600, "v");
            admin.setex("user:profile:v1:" + "9".repeat(112), 600, "v");
            admin.aclSetUser("reader", "on", ">" + CliRunner.PASSWORD, "~*", "+@read");

            JsonNode findings = CliRunner.forAddress(server.uri())
                    .withVariable("TIERCEL_REDIS_PASSWORD", CliRunner.PASSWORD)
                    .runCommand("lint", "--json", "--user", "reader")
                    .assertExitCode(1)
                    .parseJson()
                    .get("findings");
            writerRelease.countDown();

            assertThat(findings.findValuesAsString("rule")).containsExactly("no-ttl", "bad-name", "long-key");
            assertThat(findings.at("/0/keys").values())
                    .map(JsonNode::asString)
                    .containsExactly("user:profile:v1:forever");
            assertThat(findings.at("/1/keys").values())
                    .map(JsonNode::asString)
                    .containsExactlyInAnyOrder("UserProfile_42", "\"user:profile:v1:a b\"");
            assertThat(findings.at("/2/keys").values())
                    .map(JsonNode::asString)
                    .containsExactly("user:profile:v1:" + "9".repeat(113));
        }
    }
}
