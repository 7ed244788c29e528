package io.tiercel.durability;

import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResults;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.ClientTestBase;
import io.tiercel.RedisNamespace;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.testkit.RedisServer;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.JedisPubSub;

/** Session ids as digests, and the migration of sessions that are stored under their tokens. */
@ParameterizedClass
@EnumSource(
        value = RedisNamespace.Topology.class,
        names = {"STANDALONE", "CLUSTER"})
class SessionIdTest extends ClientTestBase {
    private static final String TOKEN = "secret-token";
    private static final Session ADA = new Session(1, List.of("admin"));

    @Parameter
    RedisNamespace.Topology topology;

    private RedisNamespace namespace;

    record Session(long userId, List<String> roles) {}

    @BeforeEach
    void createNamespace() {
        namespace = new RedisNamespace(topology, clients);
    }

    private CacheBuilder<String, Session> newBuilder() {
        return SessionCaches.newSessionBuilder(namespace.createClient(), String.class, Session.class);
    }

    private void storePlainSessions(Collection<String> tokens) {
        CacheClient client = namespace.createClient();
        Cache<String, Session> plain = SessionCaches.newSessionBuilder(client, String.class, Session.class)
                .plainIds()
                .build();
        tokens.forEach(token -> plain.put(token, ADA));
        client.close();
        assertThat(namespace.findKeys("web:*secret*")).hasSameSizeAs(tokens);
    }

    @Test
    void aTokenIsInNoKeyMessageOrError() throws Exception {
        List<String> messages = new CopyOnWriteArrayList<>();
        JedisPubSub spy = new JedisPubSub() {
            @Override
            public void onPMessage(String pattern, String channel, String message) {
                messages.add(message);
            }
        };
        var _ = TestThreads.startTask(() -> {
            namespace.getJedis().psubscribe(spy, namespace.getKey("*"));
            return true;
        });
        waitUntil(spy::isSubscribed);
        Cache<String, Session> sessions = newBuilder().build();

        sessions.put(TOKEN, ADA);
        sessions.compute(TOKEN, (_, _) -> new Session(2, List.of()));
        assertThat(namespace.findKeys("web:*")).singleElement().asString().contains("~sha256-");
        sessions.remove(TOKEN);

        assertThatThrownBy(() -> sessions.get(TOKEN, key -> sessions.get(key, _ -> ADA)))
                .hasMessageContaining("~sha256-")
                .hasMessageNotContaining(TOKEN);
        waitUntil(() -> messages.stream()
                        .filter(message -> message.contains("\nk web:session ~sha256-"))
                        .count()
                >= 2);
        spy.punsubscribe();
        assertThat(messages).noneMatch(message -> message.contains(TOKEN));
    }

    @Test
    void aDigestIsNotAToken() {
        Cache<String, Session> sessions = newBuilder().build();
        sessions.put(TOKEN, ADA);
        assertThat(sessions.getIfPresent(TOKEN)).isEqualTo(ADA);
        String digest = namespace.findKeys("web:*").getFirst().replaceAll(".*:", "");

        assertThat(sessions.getIfPresent(digest)).isNull();
    }

    @Test
    void everyCallFindsASessionThatIsStoredUnderItsToken() {
        storePlainSessions(Stream.of("read", "load", "absent", "replace", "compute", "take", "remove", "put")
                .map(call -> "secret-" + call)
                .toList());
        Cache<String, Session> sessions = newBuilder().build();
        Session other = new Session(2, List.of());

        assertThat(sessions.getIfPresent("secret-read")).isEqualTo(ADA);
        assertThat(sessions.get("secret-load", _ -> other)).isEqualTo(ADA);
        assertThat(sessions.putIfAbsent("secret-absent", other)).isEqualTo(ADA);
        assertThat(sessions.replace("secret-replace", ADA, other)).isTrue();
        assertThat(sessions.compute("secret-compute", (_, session) -> session)).isEqualTo(ADA);
        assertThat(sessions.getAndRemove("secret-take")).isEqualTo(ADA);
        sessions.remove("secret-remove");
        sessions.put("secret-put", other);
        assertThat(sessions.getAndRemove("secret-put")).isEqualTo(other);

        assertThat(Stream.of("secret-take", "secret-remove", "secret-put"))
                .allMatch(token -> sessions.getIfPresent(token) == null);
        assertThat(namespace.findKeys("web:*")).hasSize(5).noneMatch(key -> key.contains("secret"));
    }

    @Test
    void readsThatRaceWithAMoveAllFindTheSessionAndNoMoveUndoesARemoval() throws Exception {
        List<String> tokens =
                IntStream.range(0, 200).mapToObj(index -> "secret-" + index).toList();
        storePlainSessions(tokens);
        List<Cache<String, Session>> nodes =
                List.of(newBuilder().build(), newBuilder().build(), newBuilder().build());
        CyclicBarrier barrier = new CyclicBarrier(nodes.size());

        awaitResults(nodes.stream()
                .map(node -> TestThreads.startTask(() -> {
                    for (int index = 0; index < tokens.size(); index++) {
                        barrier.await(30, SECONDS);
                        if (index % 2 == 0) {
                            assertThat(node.getIfPresent(tokens.get(index))).isEqualTo(ADA);
                        } else if (node.equals(nodes.getFirst())) {
                            node.remove(tokens.get(index));
                        } else {
                            node.getIfPresent(tokens.get(index));
                        }
                    }
                    return true;
                }))
                .toList());

        assertThat(namespace.findKeys("web:*")).hasSize(100).noneMatch(key -> key.contains("secret"));
    }

    @Test
    void aSignOutByANodeThatKnowsNoDigestsReachesTheMovedSession() {
        storePlainSessions(List.of(TOKEN));
        Cache<String, Session> sessions = newBuilder().build();
        assertThat(sessions.getIfPresent(TOKEN)).isEqualTo(ADA);

        // A cache with a loader never uses digests.
        newBuilder().loader(_ -> null).build().remove(TOKEN);

        waitUntil(() -> sessions.getIfPresent(TOKEN) == null);
        assertThat(namespace.findKeys("web:*")).isEmpty();
    }

    /** The fixture holds what the first release stored, and must never change. Only its times are moved to the present. */
    @Test
    void sessionsOfFormat1AreMigrated() throws Exception {
        try (RedisServer redis = RedisServer.start();
                InputStream file = getClass().getResourceAsStream("sessions-format-1.txt")) {
            long now = System.currentTimeMillis();
            long signedInAt = now - Duration.ofHours(11).toMillis();
            for (String line : new String(file.readAllBytes(), UTF_8).lines().toList()) {
                String[] fields = line.split(" ", -1);
                ByteBuffer entry = ByteBuffer.wrap(HexFormat.of().parseHex(fields[1]))
                        .put(19, EntryHeader.encodeTimes(signedInAt, now + 60_000, now + 60_000));
                redis.jedis().psetex(fields[0].getBytes(UTF_8), 60_000, entry.array());
            }
            Cache<String, Session> sessions = SessionCaches.newSessionBuilder(
                            clients.createClient(redis.uri()), String.class, Session.class)
                    .ttl(Duration.ofHours(3))
                    .build();

            assertThat(sessions.getIfPresent("token-of-ada")).isEqualTo(ADA);
            assertThat(sessions.getIfPresent("a b:c/d")).isEqualTo(new Session(2, List.of()));
            assertThat(sessions.getIfPresent("jwt." + "x".repeat(300))).isEqualTo(new Session(3, List.of("reader")));
            sessions.put("token-of-ada", ADA);

            assertThat(redis.jedis().keys("web:*")).hasSize(3).allSatisfy(key -> {
                assertThat(key).startsWith("web:session:v1:~sha256-");
                assertThat(redis.jedis().ttl(key))
                        .as("what is left of the 12 h limit")
                        .isBetween(3500L, 3600L);
            });
        }
    }
}
