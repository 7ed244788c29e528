package io.tiercel.internal.value;

import static io.tiercel.internal.value.ValueFixtures.createJsonType;
import static io.tiercel.internal.value.ValueFixtures.roundTripToOtherNode;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import com.fasterxml.jackson.annotation.JsonBackReference;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonManagedReference;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonValue;
import io.tiercel.api.TypeToken;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.OffsetDateTime;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;

@SuppressWarnings({"JavaUtilDate", "NullOptional", "DoNotCallSuggester"})
class RoundTripTest {
    record Person(String fullName, int age) {
        public String getGreeting() {
            throw new AssertionError("computed getters are not called");
        }
    }

    record WithOptionals(Optional<Figure> figure, Optional<Optional<String>> nested) {}

    record WithDate(Date when) {}

    record Page<T>(List<T> items, long total) {}

    record Empty() {}

    record Sku(@JsonValue String code) {}

    sealed interface Figure {}

    record Circle(double radius) implements Figure {}

    record Group(List<Figure> members) implements Figure {}

    enum FigureEnum implements Figure {
        DOT,
        DASH {};

        @Override
        public String toString() {
            return "same";
        }
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    @JsonSubTypes(@JsonSubTypes.Type(value = Card.class, name = "card"))
    interface Payment {}

    record Card(@JsonProperty("last_four") String lastFour) implements Payment {}

    static Stream<Object> providePlainValues() {
        return Stream.of(
                "",
                "lone \ud800 and \udc00, paired 😀, \u0000",
                '\ud800',
                Long.MIN_VALUE,
                Double.NaN,
                -0.0,
                Float.NEGATIVE_INFINITY,
                new BigDecimal("1.50"),
                new BigDecimal("1E+3"),
                new BigDecimal("0.00"),
                BigInteger.TEN.pow(2000),
                new byte[] {0, -1},
                new UUID(1, 2),
                URI.create("a:b"),
                Locale.CANADA_FRENCH,
                OptionalInt.of(1),
                Instant.ofEpochSecond(-1, 1),
                LocalDate.MAX,
                Month.MAY,
                YearMonth.of(2024, 2),
                Duration.ofNanos(-1),
                LocalDateTime.parse("2024-02-29T01:02:03.000000004"),
                OffsetDateTime.parse("2024-02-29T01:02+08:00"),
                ZonedDateTime.parse("2024-10-27T02:30+01:00[Europe/Berlin]"),
                ZonedDateTime.of(2024, 1, 1, 0, 0, 0, 0, ZoneId.of("UTC")),
                Timestamp.from(Instant.ofEpochSecond(1, 2)),
                new WithDate(new Date(5)),
                new WithDate(Timestamp.from(Instant.ofEpochSecond(-1, 2))),
                new WithDate(new java.sql.Date(5)),
                new WithDate(new java.sql.Time(5)),
                new Person(null, 3),
                new Empty(),
                new Sku("a"),
                new WithOptionals(null, Optional.empty()),
                new WithOptionals(Optional.of(new Circle(1)), Optional.of(Optional.empty())));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("providePlainValues")
    void roundTripPreservesValueAndClass(Object value) throws Exception {
        Object actual = roundTripToOtherNode(value);
        assertThat(actual).isEqualTo(value).hasSameClassAs(value);
    }

    static Stream<Arguments> provideDeclaredValues() {
        Person ada = new Person("Ada", 36);
        return Stream.of(
                withDeclaredType(new TypeToken<Set<Person>>() {}, Set.of(ada, new Person("Bo", 1))),
                withDeclaredType(new TypeToken<List<Long>>() {}, List.of()),
                withDeclaredType(new TypeToken<List<? extends Person>>() {}, List.of(ada)),
                withDeclaredType(new TypeToken<Map<Long, Person>>() {}, Map.of(1L, ada, 2L, ada)),
                withDeclaredType(new TypeToken<Map<String, Long>>() {}, Map.of("😀", 1L, "", 2L)),
                withDeclaredType(
                        new TypeToken<Map<String, Long>>() {}, Map.of("\ud800", 1L, "\udc00a", 2L, "\0d800", 3L)),
                withDeclaredType(
                        new TypeToken<Map<FigureEnum, Long>>() {}, Map.of(FigureEnum.DOT, 1L, FigureEnum.DASH, 2L)),
                withDeclaredType(
                        new TypeToken<Map<OffsetDateTime, Long>>() {},
                        Map.of(OffsetDateTime.parse("2024-02-29T01:02+08:00"), 1L)),
                withDeclaredType(new TypeToken<Map<Date, Long>>() {}, Map.of(new Date(5), 1L)),
                withDeclaredType(new TypeToken<SortedMap<UUID, Long>>() {}, new TreeMap<>(Map.of(new UUID(1, 1), 1L))),
                withDeclaredType(new TypeToken<Map<String, Object>>() {}, Map.of("a", List.of(1, "x", 2.5, true))),
                withDeclaredType(
                        new TypeToken<EnumMap<DayOfWeek, Person>>() {}, new EnumMap<>(Map.of(DayOfWeek.MONDAY, ada))),
                withDeclaredType(new TypeToken<EnumSet<DayOfWeek>>() {}, EnumSet.of(DayOfWeek.MONDAY)),
                withDeclaredType(new TypeToken<Optional<Person>>() {}, Optional.empty()),
                withDeclaredType(new TypeToken<Page<Figure>>() {}, new Page<>(List.of(new Circle(2)), 9)),
                withDeclaredType(
                        new TypeToken<Figure>() {}, new Group(List.of(FigureEnum.DOT, FigureEnum.DASH, new Circle(1)))),
                withDeclaredType(new TypeToken<List<Payment>>() {}, List.of(new Card("1234"))),
                withDeclaredType(
                        new TypeToken<JsonNode>() {}, JsonMapper.shared().readTree("{\"a\":[1,null]}")),
                Arguments.of(long.class, 5L));
    }

    private static <V> Arguments withDeclaredType(TypeToken<V> type, V value) {
        return Arguments.of(type.type(), value);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("provideDeclaredValues")
    void roundTripPreservesValueOfDeclaredType(Type type, Object value) throws Exception {
        assertThat(roundTripToOtherNode(type, value)).isEqualTo(value);
    }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    static final class Account {
        private final long id;
        private String status = "new";
        private List<String> roles = new ArrayList<>(List.of("guest"));
        private transient int views;

        Account(long id, String status) {
            this.id = id * 2;
            this.status = status;
        }
    }

    static final class Settings {
        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        String theme = "dark";

        boolean isOpen = true;
        String uRL = "a";
    }

    static final class WithCreator {
        final String name;
        final transient int length;

        @JsonCreator
        WithCreator(@JsonProperty("name") String name) {
            this.name = name;
            this.length = name.length();
        }
    }

    @Test
    void storesFieldsWithoutSettersOrDefaultConstructor() throws Exception {
        Account account = new Account(4, null);
        account.views = 3;
        Account actual = roundTripToOtherNode(account);
        assertThat(actual.id).isEqualTo(8);
        assertThat(actual.status).isNull();
        assertThat(actual.roles).containsExactly("guest");
        assertThat(actual.views).isZero();
    }

    @Test
    void initializersDoNotReplaceNulls() throws Exception {
        Settings settings = new Settings();
        settings.theme = null;
        settings.isOpen = false;
        settings.uRL = null;
        assertThat(roundTripToOtherNode(settings)).usingRecursiveComparison().isEqualTo(settings);
    }

    @Test
    void appliesJacksonAnnotations() throws Exception {
        assertThat(roundTripToOtherNode(new WithCreator("abc")).length).isEqualTo(3);
        assertThat(createJsonType(Payment.class).encodeAndVerify(new Card("1")).bytes())
                .asString(UTF_8)
                .isEqualTo("{\"@type\":\"card\",\"last_four\":\"1\"}");
    }

    @Test
    void warmUpDoesNotThrow() {
        assertThatNoException().isThrownBy(ValueType::preloadJackson);
    }

    static final class Parent {
        @JsonManagedReference
        List<Child> children = new ArrayList<>();
    }

    static final class Child {
        @JsonBackReference
        Parent parent;
    }

    @Test
    void restoresDeclaredBackReference() throws Exception {
        Parent parent = new Parent();
        for (int i = 0; i < 5; i++) {
            parent.children.add(new Child());
            parent.children.get(i).parent = parent;
        }
        Parent actual = roundTripToOtherNode(parent);
        assertThat(actual.children)
                .hasSize(5)
                .allSatisfy(child -> assertThat(child.parent).isSameAs(actual));
    }

    record Ordered(Set<String> set, Map<String, Integer> map) {}

    @Test
    void preservesSetAndMapOrder() throws Exception {
        List<String> order = List.of("z", "a", "m");
        Map<String, Integer> map = new LinkedHashMap<>();
        order.forEach(key -> map.put(key, 0));
        Ordered actual = roundTripToOtherNode(new Ordered(new LinkedHashSet<>(order), map));
        assertThat(actual.set()).containsExactlyElementsOf(order);
        assertThat(actual.map().keySet()).containsExactlyElementsOf(order);
    }

    static final class NoEquals {
        int number;

        NoEquals(int number) {
            this.number = number;
        }
    }

    @Test
    void matchesReorderedElementsWithoutEquals() throws Exception {
        Set<NoEquals> set = new HashSet<>();
        IntStream.range(0, 500).forEach(i -> set.add(new NoEquals(i % 400)));
        assertThat(roundTripToOtherNode(new TypeToken<HashSet<NoEquals>>() {}.type(), set))
                .hasSize(500);
    }

    @Test
    void jacksonDefaultLimitsDoNotApply() throws Exception {
        Type type = new TypeToken<Map<String, String>>() {}.type();
        Map<String, String> large = Map.of("k".repeat(60_000), "v".repeat(21_000_000));
        assertThat(roundTripToOtherNode(type, large).equals(large)).isTrue();

        Map<String, String> colliding = new HashMap<>();
        IntStream.range(0, 4096)
                .forEach(i -> colliding.put(
                        Integer.toBinaryString(4096 + i).replace("0", "Aa").replace("1", "BB"), ""));
        assertThat(roundTripToOtherNode(type, colliding)).hasSize(4096);
    }

    @Test
    void customMapperEncodesButItsReadLimitsDoNotApply() {
        JsonFactory strict = JsonFactory.builder()
                .streamReadConstraints(
                        StreamReadConstraints.builder().maxNameLength(2).build())
                .build();
        JsonMapper mapper = JsonMapper.builder(strict)
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .build();
        record Named(String fullName) {}
        EncodedValue<Object> encoded =
                ValueType.ofJson("a:b", Named.class, mapper, false).encodeAndVerify(new Named("Ada"));
        assertThat(encoded.bytes()).asString(UTF_8).isEqualTo("{\"full_name\":\"Ada\"}");
        assertThat(encoded.value()).isEqualTo(new Named("Ada"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "null", "{", "[]", "{\"age\":\"x\"}", "{\"age\":1} 2"})
    void decodingCorruptBytesThrows(String text) {
        assertThatException()
                .isThrownBy(() -> createJsonType(Person.class).decode(text.getBytes(UTF_8), 0, text.length()));
    }
}
