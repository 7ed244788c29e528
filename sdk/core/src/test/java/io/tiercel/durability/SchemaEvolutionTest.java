package io.tiercel.durability;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonEnumDefaultValue;
import io.tiercel.CacheClient;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.CacheException;
import io.tiercel.api.Codec;
import io.tiercel.api.Codecs;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;

/** Sessions across deploys that change their type or their cache's options. */
class SchemaEvolutionTest extends RedisTestBase {
    private static final String KEY = "web:session:v1:1";

    enum Role {
        READER,
        ADMIN
    }

    enum ExtendedRole {
        OWNER,
        READER,
        ADMIN
    }

    enum RoleWithDefault {
        @JsonEnumDefaultValue
        READER,
        ADMIN
    }

    record Session(long userId, String name, Role role) {}

    record Extended(ExtendedRole role, int visitCount, String locale, String name, long userId) {}

    record Defaulting(long userId, RoleWithDefault role) {}

    record Renamed(long accountId, String displayName) {}

    record Retyped(List<String> userId) {}

    private static final Session ADA = new Session(42, "Ada", Role.ADMIN);

    private <V> CacheBuilder<Long, V> newBuilder(Class<V> type) {
        return SessionCaches.newSessionBuilder(createClient(), Long.class, type);
    }

    static Stream<Named<ObjectMapper>> listMappers() {
        return Stream.of(
                Named.of("the default mapper", null),
                Named.of(
                        "a strict mapper",
                        JsonMapper.builder()
                                .enable(
                                        DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                                        DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
                                .build()));
    }

    private <V> Cache<Long, V> buildCache(Class<V> type, ObjectMapper mapper) {
        return (mapper == null ? newBuilder(type) : newBuilder(type).objectMapper(mapper)).build();
    }

    @ParameterizedTest
    @MethodSource("listMappers")
    void oldAndNewNodesReadEachOthersSessions(ObjectMapper mapper) {
        Cache<Long, Session> old = buildCache(Session.class, mapper);
        Cache<Long, Extended> deployed = buildCache(Extended.class, mapper);

        old.put(1L, ADA);
        deployed.put(2L, new Extended(ExtendedRole.READER, 7, "fr", "Grace", 43));

        assertThat(deployed.getIfPresent(1L)).isEqualTo(new Extended(ExtendedRole.ADMIN, 0, null, "Ada", 42));
        assertThat(old.getIfPresent(2L)).isEqualTo(new Session(43, "Grace", Role.READER));
    }

    @Test
    void anUnknownConstantIsAnErrorUnlessTheEnumHasADefault() {
        Extended owner = new Extended(ExtendedRole.OWNER, 0, "en", "Ada", 42);
        Cache<Long, Extended> deployed = newBuilder(Extended.class).localSize(0).build();
        deployed.put(1L, owner);

        assertThatThrownBy(() -> newBuilder(Session.class).build().getIfPresent(1L))
                .isInstanceOf(CacheException.class)
                .hasMessageContaining("upgradeWith");
        assertThat(newBuilder(Defaulting.class).build().getIfPresent(1L))
                .isEqualTo(new Defaulting(42, RoleWithDefault.READER));
        assertThat(deployed.getIfPresent(1L)).isEqualTo(owner);
    }

    @ParameterizedTest
    @ValueSource(classes = {Renamed.class, Retyped.class})
    <V> void whatCannotBeDecodedIsAnErrorThroughEveryCallAndStaysInPlace(Class<V> type) {
        newBuilder(Session.class).build().put(1L, ADA);
        byte[] stored = getJedis().get(KEY.getBytes(UTF_8));
        Cache<Long, V> deployed = newBuilder(type).build();

        List<ThrowingCallable> calls = List.of(
                () -> deployed.getIfPresent(1L),
                () -> deployed.get(1L, _ -> null),
                () -> deployed.getAll(List.of(1L), _ -> Map.of()),
                () -> deployed.getAndRemove(1L),
                () -> deployed.compute(1L, (_, _) -> null));

        assertThat(calls)
                .allSatisfy(call -> assertThatThrownBy(call)
                        .isExactlyInstanceOf(CacheException.class)
                        .hasMessageContaining("stays in place"));
        assertThat(getJedis().get(KEY.getBytes(UTF_8))).isEqualTo(stored);
        deployed.remove(1L);
        assertThat(deployed.getIfPresent(1L)).isNull();
    }

    @Test
    void aCorruptSessionIsAnErrorAndNotASignOut() {
        Cache<Long, Session> sessions = newBuilder(Session.class).build();
        sessions.put(1L, ADA);
        getJedis().setrange(KEY, 50, "x");

        assertThatThrownBy(() -> sessions.getIfPresent(1L)).hasMessageContaining("checksum");
    }

    @Test
    void anUpgraderConvertsOnlyValuesOfAnotherShape() {
        newBuilder(Session.class).build().put(1L, ADA);
        AtomicInteger callCount = new AtomicInteger();
        Cache<Long, Renamed> deployed = newBuilder(Renamed.class)
                .upgradeWith(stored -> {
                    callCount.incrementAndGet();
                    return new Renamed(
                            stored.readAs(Session.class).userId(),
                            stored.readAs(JsonNode.class).get("name").asString());
                })
                .build();
        deployed.put(2L, new Renamed(43, "Grace"));

        assertThat(deployed.getIfPresent(1L)).isEqualTo(new Renamed(42, "Ada"));
        assertThat(deployed.getIfPresent(2L)).isEqualTo(new Renamed(43, "Grace"));
        assertThat(callCount).hasValue(1);
    }

    /** Stores only the user's id, and so suits any shape. */
    private record IdCodec<V>(ToLongFunction<V> toId, LongFunction<V> fromId) implements Codec<V> {
        @Override
        public byte[] encode(V value) {
            return Long.toString(toId.applyAsLong(value)).getBytes(UTF_8);
        }

        @Override
        public V decode(byte[] bytes, int offset, int length) {
            return fromId.apply(Long.parseLong(new String(bytes, offset, length, UTF_8)));
        }
    }

    @Test
    void aCodecReadsItsOwnFormatAcrossShapesAndNeverAnothers() {
        var oldCodec = new IdCodec<Session>(Session::userId, id -> new Session(id, "Ada", Role.ADMIN));
        newBuilder(Session.class).codec(oldCodec).build().put(1L, ADA);
        newBuilder(String.class).build().put(2L, "JSON");
        var newCodec = new IdCodec<Renamed>(Renamed::accountId, id -> new Renamed(id, ""));
        Cache<Long, String> strings =
                newBuilder(String.class).codec(Codecs.strings()).build();

        assertThat(newBuilder(Renamed.class).codec(newCodec).build().getIfPresent(1L))
                .isEqualTo(new Renamed(42, ""));
        assertThat(strings.getIfPresent(2L)).isEqualTo("JSON");
        assertThatThrownBy(() -> strings.getIfPresent(1L)).hasMessageContaining("another codec");
    }

    static Stream<Named<UnaryOperator<CacheBuilder<String, Session>>>> listOptionChanges() {
        return Stream.of(
                Named.of("tags", builder -> builder.sliding().tags((_, session) -> List.of("user" + session.userId()))),
                Named.of("key tags", builder -> builder.sliding().keyTags(_ -> List.of("sessions"))),
                Named.of("no sliding", builder -> builder),
                Named.of("a limit", builder -> builder.sliding(Duration.ofHours(2))),
                Named.of("another TTL", builder -> builder.sliding().ttl(Duration.ofMinutes(5))),
                Named.of("a stale window", builder -> builder.staleFor(Duration.ofMinutes(1))),
                Named.of("no L1", builder -> builder.sliding().localSize(0)),
                Named.of("a chunk size", builder -> builder.sliding().chunkSize(16 * 1024)),
                Named.of("a mapper", builder -> builder.sliding().objectMapper(JsonMapper.shared())),
                Named.of("plain ids", builder -> builder.sliding().plainIds()));
    }

    @ParameterizedTest
    @MethodSource("listOptionChanges")
    void sessionsSurviveAChangeOfOptionsInBothDirections(UnaryOperator<CacheBuilder<String, Session>> change) {
        Supplier<CacheBuilder<String, Session>> builder = () -> createClient()
                .cache(SessionCaches.NAME, String.class, Session.class)
                .ttl(Duration.ofHours(1));
        Cache<String, Session> changedFirst = change.apply(builder.get()).build();
        changedFirst.put("first", ADA);
        Cache<String, Session> plain = builder.get().sliding().build();
        plain.put("second", ADA);

        assertThat(plain.getIfPresent("first")).isEqualTo(ADA);
        assertThat(change.apply(builder.get()).build().getIfPresent("second")).isEqualTo(ADA);
        waitUntil(() -> changedFirst.getIfPresent("second"), ADA::equals);
    }

    @Test
    void aTagEndsSessionsOnBothSidesOfTheDeployThatAddsIt() {
        Cache<Long, Session> untagged = newBuilder(Session.class).build();
        CacheClient client = createClient();
        Cache<Long, Session> tagged = SessionCaches.newSessionBuilder(client, Long.class, Session.class)
                .tags((_, session) -> List.of("user" + session.userId()))
                .build();
        untagged.putAll(Map.of(1L, ADA, 2L, ADA, 4L, new Session(43, "Grace", Role.READER)));
        tagged.put(3L, ADA);
        assertThat(tagged.getIfPresent(1L)).isEqualTo(ADA);
        assertThat(untagged.getIfPresent(3L)).isEqualTo(ADA);

        client.invalidateTag("user42");

        assertThat(createIdRange(1, 4).stream().filter(id -> tagged.getIfPresent(id) != null))
                .containsExactly(4L);
        assertThat(untagged.getIfPresent(3L)).isNull();
    }
}
