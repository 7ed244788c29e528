package io.tiercel.durability;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.runConcurrently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.ClientTestBase;
import io.tiercel.FakeDatabase;
import io.tiercel.PausePoint;
import io.tiercel.RedisNamespace;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.Codecs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The atomic operations and the expiry of put values, with no Redis, on one server and on Cluster. */
@ParameterizedClass
@ValueSource(strings = {"NONE", "STANDALONE", "CLUSTER"})
class AtomicOperationsTest extends ClientTestBase {
    private static final Duration HOUR = Duration.ofHours(1);

    @Parameter
    String topology;

    private RedisNamespace namespace;

    /** It has no {@code equals}. */
    static final class Cart {
        final List<String> items;

        Cart(String... items) {
            this.items = new ArrayList<>(List.of(items));
        }
    }

    @BeforeEach
    void createNamespace() {
        namespace =
                topology.equals("NONE") ? null : new RedisNamespace(RedisNamespace.Topology.valueOf(topology), clients);
    }

    private CacheClient createClient() {
        return namespace == null ? clients.buildClient(CacheClient.builder()) : namespace.createClient();
    }

    private <V> CacheBuilder<Long, V> newBuilder(Class<V> type) {
        return createClient().cache("web:state", Long.class, type).ttl(HOUR);
    }

    /** Two nodes; without Redis, the same one twice. */
    private <V> List<Cache<Long, V>> buildNodes(Class<V> type, UnaryOperator<CacheBuilder<Long, V>> options) {
        Cache<Long, V> first = options.apply(newBuilder(type)).build();
        return List.of(
                first,
                namespace == null ? first : options.apply(newBuilder(type)).build());
    }

    @Test
    void resultsFollowConcurrentMap() {
        Cache<Long, String> cache = newBuilder(String.class).build();
        Map<Long, String> expected = new HashMap<>();
        Random random = new Random(1);

        for (int call = 0; call < 500; call++) {
            long key = random.nextInt(3);
            String value = "v" + random.nextInt(3);
            BiFunction<Long, String, String> function = (_, old) -> "v0".equals(old) ? null : value;
            switch (random.nextInt(5)) {
                case 0 -> assertThat(cache.putIfAbsent(key, value)).isEqualTo(expected.putIfAbsent(key, value));
                case 1 -> assertThat(cache.replace(key, value, "v1")).isEqualTo(expected.replace(key, value, "v1"));
                case 2 -> assertThat(cache.getAndRemove(key)).isEqualTo(expected.remove(key));
                case 3 -> assertThat(cache.compute(key, function)).isEqualTo(expected.compute(key, function));
                default -> assertThat(cache.getIfPresent(key)).isEqualTo(expected.get(key));
            }
        }
    }

    @Test
    void aOneTimeTokenIsRedeemedOnceAndOnePutIfAbsentWins() throws Exception {
        List<Cache<Long, String>> nodes = buildNodes(String.class, options -> options);
        nodes.getFirst().putAll(FakeDatabase.createRows(1, 200, "token"));
        AtomicInteger redeemedCount = new AtomicInteger();
        AtomicInteger createdCount = new AtomicInteger();

        runConcurrently(
                4,
                thread -> createIdRange(1, 200).forEach(id -> {
                    redeemedCount.addAndGet(nodes.get(thread % 2).getAndRemove(id) == null ? 0 : 1);
                    createdCount.addAndGet(nodes.get(thread % 2).putIfAbsent(-id, "from " + thread) == null ? 1 : 0);
                }));

        assertThat(redeemedCount).hasValue(200);
        assertThat(createdCount).hasValue(200);
    }

    @Test
    void concurrentIncrementsOfOneKeyAreAllCounted() throws Exception {
        List<Cache<Long, Long>> nodes = buildNodes(Long.class, CacheBuilder::sliding);

        runConcurrently(
                16,
                thread -> createIdRange(0, 50)
                        .forEach(_ -> nodes.get(thread % 2).compute(1L, (_, count) -> count == null ? 1 : count + 1)));

        assertThat(nodes.getFirst().getAndRemove(1L)).isEqualTo(800);
    }

    @Test
    void anEditThatRacesASignOutDoesNotRestoreTheSession() {
        List<Cache<Long, String>> nodes = buildNodes(String.class, CacheBuilder::sliding);
        nodes.getFirst().put(1L, "signed in");

        String result = nodes.getFirst().compute(1L, (key, session) -> {
            nodes.getLast().remove(key);
            return session == null ? null : "edited";
        });

        assertThat(result).isNull();
        assertThat(nodes.getFirst().getIfPresent(1L)).isNull();
    }

    @Test
    void largeAndTaggedValuesAreUpdatedAtomicallyAndLeaveNoChunk() throws Exception {
        List<Cache<Long, byte[]>> nodes = buildNodes(
                byte[].class,
                options -> options.codec(Codecs.bytes()).chunkSize(16 * 1024).keyTags(_ -> List.of("large")));
        byte[] initial = new byte[40_000];
        new Random(1).nextBytes(initial);
        initial[0] = 0;
        nodes.getFirst().put(1L, initial);

        runConcurrently(
                4,
                thread -> createIdRange(0, 20)
                        .forEach(_ -> nodes.get(thread % 2).compute(1L, (_, bytes) -> {
                            bytes[0]++;
                            return bytes;
                        })));

        assertThat(nodes.getLast().getAndRemove(1L)).hasSize(40_000).startsWith((byte) 80);
        assertThat(namespace == null ? List.of() : namespace.findKeys("*chunk*"))
                .isEmpty();
    }

    @Test
    void replaceComparesByFieldsAndAFunctionThatThrowsChangesNothing() {
        Cache<Long, Cart> carts = newBuilder(Cart.class).build();
        carts.put(1L, new Cart("lamp"));
        RuntimeException failure = new IllegalStateException();

        assertThatThrownBy(() -> carts.compute(1L, (_, cart) -> {
                    cart.items.clear();
                    throw failure;
                }))
                .isSameAs(failure);

        assertThat(carts.replace(1L, new Cart("desk"), new Cart())).isFalse();
        assertThat(carts.replace(1L, new Cart("lamp"), new Cart("desk"))).isTrue();
        assertThat(carts.getIfPresent(1L).items).containsExactly("desk");
    }

    @Test
    void computeKeepsTheTtlOfAPutAndReplaceRestartsIt() {
        Cache<Long, String> cache = newBuilder(String.class).build();
        cache.put(2L, "short", Duration.ofSeconds(1));
        cache.replace(2L, "short", "replaced");
        cache.put(1L, "short", Duration.ofSeconds(1));

        waitUntil(() -> cache.compute(1L, (_, value) -> value) == null);

        assertThat(cache.getIfPresent(2L)).isNotEqualTo("short").isNotNull();
    }

    @Test
    void editsOfALiveSessionKeepItsAbsoluteLimit() {
        Cache<Long, String> sessions =
                newBuilder(String.class).sliding(Duration.ofSeconds(1)).build();
        sessions.put(1L, "signed in");

        waitUntil(() -> !sessions.replace(1L, "signed in", "signed in"));

        sessions.put(1L, "signed in again");
        assertThat(sessions.getIfPresent(1L)).isEqualTo("signed in again");
    }

    @Test
    void aCachedAbsenceAndALoadInFlightCountAsNoValue() throws Exception {
        Cache<Long, String> cache = newBuilder(String.class).build();
        assertThat(cache.get(1L, _ -> null)).isNull();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> load = TestThreads.startTask(() -> cache.get(2L, table::load));
        pausePoint.awaitPaused();

        assertThat(cache.putIfAbsent(1L, "put")).isNull();
        assertThat(cache.putIfAbsent(2L, "put")).isNull();
        pausePoint.resume();

        assertThat(awaitResult(load)).isNull();
        assertThat(List.of(cache.getIfPresent(1L), cache.getIfPresent(2L))).containsOnly("put");
    }

    @Test
    void theyAreRefusedWhereTheDatabaseOwnsTheValue() {
        for (Cache<Long, String> cache : List.of(
                newBuilder(String.class).loader(table::load).build(),
                newBuilder(String.class).writer((_, _) -> {}).build())) {
            assertThatThrownBy(() -> cache.putIfAbsent(1L, "a"))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("update(");
            assertThatThrownBy(() -> cache.compute(1L, (_, _) -> "a")).isInstanceOf(IllegalStateException.class);
        }
        assertThatThrownBy(() -> newBuilder(String.class).sliding().build().put(1L, "a", HOUR))
                .hasMessageContaining("sliding()");
        assertThatThrownBy(() -> newBuilder(String.class).build().put(1L, "a", Duration.ZERO))
                .isInstanceOf(IllegalArgumentException.class);
    }
}
