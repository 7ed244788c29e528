package io.tiercel.reading;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.scanKeys;
import static io.tiercel.TestSupport.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.Codecs;
import io.tiercel.api.Tier;
import io.tiercel.api.TypeToken;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.format.Envelope;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

/** Asserts that a second node reads an equal value from L2. */
class ValuesTest extends ReadingTestBase {
    record Person(String fullName) {}

    record Renamed(String nickname) {}

    record Widened(String fullName, String email) {}

    record Pair(String left, String right) {}

    static class Basket {
        private final List<String> items = new ArrayList<>();
    }

    static final class GiftBasket extends Basket {
        String card = "For Ada";
    }

    private <V> void assertRoundTrips(TypeToken<V> type, V value) {
        getJedis().flushAll();
        V first = createClient()
                .cache("user:profile", Long.class, type)
                .ttl(HOUR)
                .build()
                .get(1L, id -> value);
        V second = createClient()
                .cache("user:profile", Long.class, type)
                .ttl(HOUR)
                .build()
                .getIfPresent(1L);

        assertThat(first).isEqualTo(value);
        assertThat(second).isEqualTo(value).hasSameClassAs(first);
    }

    @Test
    void edgeCaseTypesRoundTrip() {
        assertRoundTrips(new TypeToken<>() {}, Set.of(new Person("Ada"), new Person("Grace")));
        assertRoundTrips(new TypeToken<>() {}, List.of(1L, 2L));
        assertRoundTrips(new TypeToken<>() {}, Map.of(7L, new Person("Ada")));
        assertRoundTrips(new TypeToken<>() {}, Optional.of(new Person("Ada")));
        assertRoundTrips(new TypeToken<>() {}, LocalDateTime.parse("2024-02-29T23:59:59.123456789"));
        assertRoundTrips(new TypeToken<>() {}, OffsetDateTime.parse("2024-02-29T08:00+08:00"));
        assertRoundTrips(new TypeToken<>() {}, new BigDecimal("1.50"));
        assertRoundTrips(new TypeToken<>() {}, new byte[] {0, -1});
    }

    @Test
    void emptyValuesAreNotAbsences() {
        assertRoundTrips(new TypeToken<>() {}, "");
        assertRoundTrips(new TypeToken<>() {}, List.<String>of());
        assertRoundTrips(new TypeToken<>() {}, Optional.<String>empty());
    }

    @Test
    void aBeanWithNoSettersRoundTripsAndEachCallerGetsACopy() {
        Basket loaded = new Basket();
        loaded.items.add("lamp");
        Cache<Long, Basket> first = newCacheBuilder(Basket.class).build();
        Cache<Long, Basket> second = newCacheBuilder(Basket.class).build();

        first.get(1L, id -> loaded).items.add("from the first caller");
        loaded.items.add("from the loader");
        second.getIfPresent(1L).items.clear();

        assertThat(first.getIfPresent(1L).items).containsExactly("lamp");
        assertThat(second.getIfPresent(1L).items).containsExactly("lamp");
    }

    @Test
    void sharedValuesAreOneInstance() {
        Cache<Long, Basket> cache = newCacheBuilder(Basket.class).shareValues().build();

        assertThat(cache.get(1L, id -> new Basket())).isSameAs(cache.getIfPresent(1L));
    }

    @Test
    void anUndeclaredSubclassIsRefusedOnTheNodeThatLoadsIt() {
        Cache<Long, Basket> cache = newCacheBuilder(Basket.class).build();

        assertThatThrownBy(() -> cache.get(1L, id -> new GiftBasket()))
                .isInstanceOf(CacheException.class)
                .hasMessageContaining("GiftBasket");
        assertThat(getJedis().exists(KEY_1)).isFalse();
    }

    @Test
    void anEntryFromBeforeAFieldWasAddedOrRenamedIsAMiss() {
        newCacheBuilder(Person.class).build().get(1L, id -> new Person("Ada"));

        assertThat(newCacheBuilder(Widened.class)
                        .build()
                        .get(1L, id -> new Widened("Ada", "ada@example.com"))
                        .email())
                .isNotNull();
        assertThat(newCacheBuilder(Renamed.class).build().getIfPresent(1L)).isNull();
    }

    @Test
    void aCorruptOrForeignEntryIsACountedMissAndIsReplaced() {
        table.rows.put(1L, "Ada");
        Cache<Long, String> cache = createCache(options -> options.localSize(0));
        cache.get(1L);
        List<Consumer<byte[]>> corruptions = List.of(
                good -> setStoredBytes(KEY_1, Arrays.copyOf(good, good.length - 1)),
                good -> getJedis().setrange(KEY_1, good.length - 2, "x"),
                good -> getJedis().set(KEY_1, "{\"written\": \"by another program\"}"),
                good -> {
                    getJedis().del(KEY_1);
                    getJedis().hset(KEY_1, "another", "type");
                });

        for (Consumer<byte[]> corruption : corruptions) {
            corruption.accept(getStoredBytes(KEY_1));
            assertThat(cache.getEntry(1L).tier()).isEqualTo(Tier.LOADER);
            assertThat(cache.getEntry(1L).tier()).isEqualTo(Tier.L2);
        }
        assertThat(cache.stats().unreadableEntries()).isEqualTo(corruptions.size());
    }

    @Test
    void onlyAValueOver10KbIsCompressed() {
        Cache<Long, String> cache =
                newCacheBuilder(String.class).codec(Codecs.strings()).build();
        cache.get(1L, id -> "a".repeat(10 * 1024));
        cache.get(2L, id -> "a".repeat(10 * 1024 + 1));

        assertThat(getStoredBytes(KEY_1)).hasSize(EntryHeader.SIZE + 10 * 1024);
        assertThat(getStoredBytes("user:profile:v1:2")).hasSizeLessThan(200);
        assertThat(newCacheBuilder(String.class).codec(Codecs.strings()).build().getIfPresent(2L))
                .hasSize(10 * 1024 + 1);
    }

    @Test
    void aValuePastTheLimitIsRefused() {
        Cache<Long, byte[]> cache =
                newCacheBuilder(byte[].class).codec(Codecs.bytes()).build();

        assertThatThrownBy(() -> cache.get(1L, id -> new byte[Envelope.MAX_VALUE_BYTES + 1]))
                .isInstanceOf(CacheException.class)
                .hasMessageContaining("64");
    }

    @Test
    void theApplicationsMapperWritesTheJson() {
        JsonMapper snakeCase = JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .build();

        newCacheBuilder(Person.class).objectMapper(snakeCase).build().get(1L, id -> new Person("Ada"));

        assertThat(new String(getStoredBytes(KEY_1), UTF_8)).endsWith("{\"full_name\":\"Ada\"}");
    }

    @Test
    void l1RespectsItsBoundInEntriesOrBytes() {
        Cache<Long, String> byEntries =
                newCacheBuilder(String.class).localSize(10).build();
        Cache<Long, String> byBytes =
                newCacheBuilder(String.class).localBytes(50_000).build();

        for (long id : createIdRange(1, 100)) {
            byEntries.get(id, _ -> "a".repeat(5000));
            byBytes.getIfPresent(id);
        }

        assertThat(byEntries.stats().l1Size()).isEqualTo(10);
        assertThat(byBytes.stats().l1Size()).isBetween(5L, 10L);
    }

    private <K> void assertDistinctEntries(Class<K> type, List<K> keys) {
        getJedis().flushAll();
        Cache<K, Integer> first = createClient()
                .cache("shop:order", type, Integer.class)
                .ttl(HOUR)
                .build();
        Cache<K, Integer> second = createClient()
                .cache("shop:order", type, Integer.class)
                .ttl(HOUR)
                .build();
        keys.forEach(key -> first.get(key, keys::indexOf));
        assertThat(scanKeys(redis.server(), "shop:*"))
                .hasSameSizeAs(keys)
                .allSatisfy(key -> assertThat(key.getBytes(UTF_8)).hasSizeLessThanOrEqualTo(128));

        for (K key : keys) {
            assertThat(second.getIfPresent(key)).isEqualTo(keys.indexOf(key));
            first.invalidate(key);
            waitUntil(() -> second.getIfPresent(key) == null);
        }
    }

    @Test
    void edgeCaseIdsMapToDistinctEntries() {
        String long1000 = "x".repeat(999);
        assertDistinctEntries(
                String.class,
                List.of(
                        "*",
                        "",
                        " a",
                        "a",
                        "A",
                        "a:b",
                        "a%3Ab",
                        "{x}",
                        "a\nk shop:order a",
                        "订单",
                        long1000 + "1",
                        long1000 + "2"));
        assertDistinctEntries(Pair.class, List.of(new Pair("a:b", "c"), new Pair("a", "b:c")));
    }
}
