package io.tiercel.reading;

import static io.tiercel.TestSupport.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Cache;
import io.tiercel.api.CacheEntry;
import io.tiercel.api.Tier;
import io.tiercel.internal.format.Fixtures;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The exact bytes that format 1 stored in Redis. Never regenerate the fixture: every later release must read it. */
class StoredFormatTest extends ReadingTestBase {
    record Order(long id, String note, BigDecimal total, List<LocalDate> days) {}

    static Order createOrder(long id, String note) {
        return new Order(id, note, new BigDecimal("1.50"), List.of(LocalDate.of(2024, 2, 29)));
    }

    static String createRandomBytes() {
        return new Random(1)
                .ints(24_000, '#', '[')
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
    }

    @Test
    void everyKindOfEntryIsStillDecoded() throws IOException {
        Fixtures.format1().forEach(this::setStoredBytes);
        Cache<Long, Order> cache = newCacheBuilder(Order.class)
                .loader(id -> createOrder(id, "not from Redis"))
                .build();

        List<CacheEntry<Order>> entries =
                Stream.of(1L, 2L, 3L, 4L).map(cache::getEntry).toList();

        assertThat(entries).extracting(CacheEntry::tier).containsOnly(Tier.L2);
        assertThat(entries)
                .extracting(CacheEntry::value)
                .containsExactly(
                        createOrder(1, "订单"),
                        null,
                        createOrder(3, "zstd ".repeat(3000)),
                        createOrder(4, createRandomBytes()));
        assertThat(newCacheBuilder(Order.class)
                        .tags((id, order) -> List.of("team:7"))
                        .build()
                        .getIfPresent(5L))
                .isEqualTo(createOrder(5, "tagged"));
    }

    @Test
    void aBusMessageAndACrashMarkStillInvalidate() {
        Cache<Long, String> cache = createCache();
        cache.getAll(List.of(1L, 2L));
        getJedis().del(KEY_1);
        table.rows.put(1L, "inserted");
        table.rows.put(2L, "inserted");

        getJedis()
                .publish(
                        "tiercel#bus:0".getBytes(UTF_8),
                        "1 00000000000000ab 1700000000000\nk user:profile 1".getBytes(UTF_8));
        getJedis().zadd("tiercel#marks", 1, "00000000000000ab-1\nk user:profile 2");

        waitUntil(() -> cache.getAll(List.of(1L, 2L)), table.rows::equals);
    }
}
