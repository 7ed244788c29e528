package io.tiercel.internal.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.util.Currency;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class IdFormatTest {
    enum Region {
        EU,
        US {
            @Override
            public String toString() {
                return "United States";
            }
        }
    }

    record Pair(String left, String right) {}

    record Nested(Region region, Pair pair, int page) {}

    record RecursiveKey(long id, RecursiveKey next) {}

    record ListKey(List<String> names) {}

    static Stream<Arguments> provideKeysAndIds() {
        return Stream.of(
                Arguments.of(42L, "42"),
                Arguments.of(-7, "-7"),
                Arguments.of((short) 3, "3"),
                Arguments.of((byte) 3, "3"),
                Arguments.of(true, "true"),
                Arguments.of('*', "%2A"),
                Arguments.of(Double.valueOf("2e23"), "2.0E23"),
                Arguments.of(Double.MIN_VALUE, "5.0E-324"),
                Arguments.of(Float.MIN_VALUE, "1.0E-45"),
                Arguments.of(-0.0, "-0.0"),
                Arguments.of(Float.NaN, "NaN"),
                Arguments.of(BigInteger.TEN, "10"),
                Arguments.of(new BigDecimal("1.50"), "1.50"),
                Arguments.of(new BigDecimal("1E+3"), "1E%2B3"),
                Arguments.of("ORD1", "ORD1"),
                Arguments.of("", ""),
                Arguments.of(" a", "%20a"),
                Arguments.of("{x}:#%~", "%7Bx%7D%3A%23%25%7E"),
                Arguments.of("订单-é_हिन्दी.𠀀@😀", "订单-é_हिन्दी.𠀀@😀"),
                Arguments.of("\u202e\u0085\ud800", "%E2%80%AE%C2%85%ED%A0%80"),
                Arguments.of(new UUID(0, 1), "00000000-0000-0000-0000-000000000001"),
                Arguments.of(Currency.getInstance("EUR"), "EUR"),
                Arguments.of(Region.EU, "EU"),
                Arguments.of(LocalDate.of(2024, 2, 29), "2024-02-29"),
                Arguments.of(LocalTime.NOON, "12%3A00"),
                Arguments.of(LocalDateTime.of(2024, 2, 29, 1, 2), "2024-02-29T01%3A02"),
                Arguments.of(OffsetTime.parse("01:02Z"), "01%3A02Z"),
                Arguments.of(OffsetDateTime.parse("2024-02-29T01:02+08:00"), "2024-02-29T01%3A02%2B08%3A00"),
                Arguments.of(Instant.EPOCH, "1970-01-01T00%3A00%3A00Z"),
                Arguments.of(Year.of(5), "5"),
                Arguments.of(YearMonth.of(-12, 1), "-0012-01"),
                Arguments.of(MonthDay.of(2, 29), "--02-29"),
                Arguments.of(Duration.ofMillis(-500), "PT-0.5S"),
                Arguments.of(Period.ofDays(3), "P3D"),
                Arguments.of(new Pair("a:b", "c"), "a%3Ab:c"),
                Arguments.of(new Pair("a", "b:c"), "a:b%3Ac"),
                Arguments.of(new Nested(Region.US, new Pair(null, ""), 2), "US:~::2"),
                Arguments.of(new Nested(null, null, 2), "~:~1:2"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("provideKeysAndIds")
    void keyHasFixedIdAndParsesBack(Object key, String id) {
        IdFormat<Object> format = createFormat(key.getClass());
        assertThat(format.formatId(key)).isEqualTo(id);
        assertThat(format.parseLocalKey(id)).isEqualTo(key);
        assertThat(format.toLocalKey(key)).isSameAs(key);
        assertThat(format.isIdentity()).isTrue();
    }

    @Test
    void primitiveKeyTypeIsBoxed() {
        assertThat(IdFormat.of("a:b", long.class).formatId(42L)).isEqualTo("42");
    }

    @Test
    void escapesEveryInvisibleCodePoint() {
        List<Byte> invisibleCategories = List.of(
                Character.CONTROL,
                Character.FORMAT,
                Character.SURROGATE,
                Character.SPACE_SEPARATOR,
                Character.LINE_SEPARATOR,
                Character.PARAGRAPH_SEPARATOR);
        for (int codePoint = 0; codePoint <= Character.MAX_CODE_POINT; codePoint++) {
            if (invisibleCategories.contains((byte) Character.getType(codePoint))) {
                String escaped = IdFormat.escapeText(Character.toString(codePoint));
                assertThat(escaped).matches("(%[0-9A-F]{2})+");
                assertThat(Escaping.unescape(escaped)).isEqualTo(Character.toString(codePoint));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "042", "+42", "4 2", "42:1", "~", "%", "%34", "99999999999999999999", "42#ab"})
    void malformedOrNonCanonicalIdParsesToNull(String text) {
        assertThat(IdFormat.of("a:b", Long.class).parseLocalKey(text)).isNull();
    }

    @ParameterizedTest
    @ValueSource(classes = {Object.class, byte[].class, Number.class, RecursiveKey.class, ListKey.class})
    void rejectsTypeWithoutStableText(Class<?> type) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> IdFormat.of("a:b", type))
                .withMessageContainingAll("\"a:b\"", type.getTypeName(), "keyMapper(...)");
    }

    @Test
    void rejectsNullKeyAndWrongKeyType() {
        IdFormat<Object> format = createFormat(Long.class);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> format.formatId(42))
                .withMessageContainingAll("java.lang.Long", "java.lang.Integer");
        assertThatIllegalArgumentException().isThrownBy(() -> format.toLocalKey(42));
        assertThatNullPointerException().isThrownBy(() -> format.formatId(null)).withMessageContaining("a:b");
    }

    @Test
    void lengthLimitCountsIdBytes() {
        IdFormat<String> format = IdFormat.of("a:b", String.class);
        assertThat(format.formatId("a".repeat(65_536))).hasSize(65_536);
        for (String key : List.of("a".repeat(65_537), "订".repeat(22_000), " ".repeat(22_000))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> format.formatId(key))
                    .withMessageContaining("64 KB");
        }
    }

    @Test
    void keyMapperDefinesKeyEquality() {
        IdFormat<String> format = IdFormat.ofMapper("a:b", key -> key.isEmpty() ? null : key.toLowerCase(Locale.ROOT));
        assertThat(format.isIdentity()).isFalse();
        assertThat(format.toLocalKey("A*")).isEqualTo("a%2A").isEqualTo(format.formatId("a*"));
        assertThat(format.parseLocalKey("a%2A")).isEqualTo("a%2A");
        assertThat(format.parseLocalKey("a*")).isNull();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> format.formatId(""))
                .withMessageContaining("returned null");
    }

    @SuppressWarnings("unchecked")
    private static IdFormat<Object> createFormat(Class<?> type) {
        return IdFormat.of("a:b", (Class<Object>) type);
    }
}
