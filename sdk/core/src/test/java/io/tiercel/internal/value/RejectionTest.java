package io.tiercel.internal.value;

import static io.tiercel.internal.value.ValueFixtures.createJsonType;
import static io.tiercel.internal.value.ValueFixtures.roundTripToOtherNode;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import io.tiercel.api.CacheException;
import io.tiercel.api.TypeToken;
import java.lang.reflect.Type;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator;

class RejectionTest {
    interface Unsealed {}

    record WithUnsealedElements(List<Optional<Unsealed>> all) {}

    record Point(int x, int y) {}

    record ExpandingGeneric<T>(ExpandingGeneric<List<T>> next) {}

    @SuppressWarnings("ClassCanBeStatic")
    class Inner {}

    static <T> Stream<Arguments> provideUnsupportedTypes() {
        return Stream.of(
                Arguments.of(Object.class, "which class"),
                Arguments.of(Void.class, "no values"),
                Arguments.of(List.class, "TypeToken"),
                Arguments.of(Map[].class, "TypeToken"),
                Arguments.of(new TypeToken<List<T>>() {}.type(), "type variable T"),
                Arguments.of(Unsealed.class, "no subtypes"),
                Arguments.of(WithUnsealedElements.class, "Unsealed is abstract"),
                Arguments.of(Inner.class, "Make it static"),
                Arguments.of(Thread.class, "java.lang.Thread"),
                Arguments.of(new TypeToken<Map<Point, String>>() {}.type(), "Point"),
                Arguments.of(new TypeToken<ExpandingGeneric<String>>() {}.type(), "nested over"));
    }

    @ParameterizedTest
    @MethodSource("provideUnsupportedTypes")
    void rejectsUnsupportedTypeAtBuild(Type type, String expectedMessage) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> createJsonType(type))
                .withMessageContainingAll("\"shop:item\"", expectedMessage);
    }

    static class Animal {
        String name = "secret";
    }

    static class Dog extends Animal {}

    record Zoo(Map<String, List<Animal>> pens) {}

    record WithObjectField(Object untyped) {}

    record WithCollectionField(Collection<String> items) {}

    record Sorted(SortedSet<String> names) {}

    record Rounded(@JsonFormat(pattern = "yyyy-MM-dd HH:mm") LocalDateTime at) {}

    static final class Entity {
        long id;

        @JsonIgnore
        String password;

        transient String tenant;

        Entity(String password, String tenant) {
            this.password = password;
            this.tenant = tenant;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Entity that && id == that.id && Objects.equals(tenant, that.tenant);
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id);
        }
    }

    static final class WithTransientLock {
        final transient Object lock = new Object();
        final int number;

        WithTransientLock(int number) {
            this.number = number;
        }
    }

    @SuppressWarnings("serial")
    static final class Paged extends ArrayList<String> {
        long total;
    }

    static final class ListNode {
        ListNode next;

        static ListNode createChain(int length) {
            ListNode head = null;
            for (int i = 0; i < length; i++) {
                ListNode node = new ListNode();
                node.next = head;
                head = node;
            }
            return head;
        }
    }

    static Stream<Arguments> provideLossyValues() {
        ListNode selfCycle = new ListNode();
        selfCycle.next = selfCycle;
        ListNode twoNodeCycle = ListNode.createChain(2);
        twoNodeCycle.next.next = twoNodeCycle;
        Paged paged = new Paged();
        paged.total = 9;
        return Stream.of(
                Arguments.of(Animal.class, new Dog(), "@JsonSubTypes"),
                Arguments.of(Animal.class, "secret", "it is a java.lang.String"),
                expectRejection(new Zoo(Map.of("secret", List.of(new Animal(), new Dog()))), "value.pens[*][1] is a"),
                expectRejection(
                        new WithObjectField(5L),
                        "value.untyped is a java.lang.Long, but other nodes would get a java.lang.Integer"),
                expectRejection(new WithObjectField(new Point(1, 2)), "not as Object"),
                expectRejection(new WithCollectionField(Set.of("secret")), "value.items is a"),
                expectRejection(new Sorted(new TreeSet<>(Comparator.reverseOrder())), "comparator"),
                expectRejection(new Rounded(LocalDateTime.of(2024, 1, 1, 0, 0, 5)), "value.at would be different"),
                expectRejection(new Entity("secret", null), "value.password would be null"),
                expectRejection(new Entity(null, "secret"), "value.tenant is transient"),
                expectRejection(new WithTransientLock(1), "value.lock is transient and final"),
                expectRejection(paged, "value.total"),
                expectRejection(selfCycle, "cycle"),
                expectRejection(twoNodeCycle, "cycle"),
                expectRejection(ListNode.createChain(501), "deeper than 500"),
                expectRejection(ListNode.createChain(100_000), "deeper than 500"));
    }

    private static Arguments expectRejection(Object value, String expectedMessage) {
        return Arguments.of(value.getClass(), value, expectedMessage);
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("provideLossyValues")
    void rejectsLossyValueWithoutQuotingIt(Type type, Object value, String expectedMessage) {
        ValueType<Object> valueType = createJsonType(type);
        assertThatExceptionOfType(CacheException.class)
                .isThrownBy(() -> valueType.encodeAndVerify(value))
                .withMessageContainingAll("\"shop:item\"", expectedMessage)
                .withMessageNotContaining("secret");
    }

    @Test
    void abortsOversizedEncoding() {
        WithObjectField terabyte = new WithObjectField(Collections.nCopies(1_000_000, "x".repeat(1_000_000)));
        assertThatExceptionOfType(CacheException.class)
                .isThrownBy(() -> createJsonType(WithObjectField.class).encodeAndVerify(terabyte))
                .withMessageContaining("over the limit of 64 MB");
    }

    @Test
    void storesNestingUpToLimit() throws Exception {
        int length = 0;
        for (ListNode node = roundTripToOtherNode(ListNode.createChain(500)); node != null; node = node.next) {
            length++;
        }
        assertThat(length).isEqualTo(500);
    }

    @Test
    void rejectsMapperWithDefaultTyping() {
        ObjectMapper mapper = JsonMapper.builder()
                .activateDefaultTyping(BasicPolymorphicTypeValidator.builder().build())
                .build();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ValueType.ofJson("a:b", Point.class, mapper, false))
                .withMessageContaining("default typing");
    }

    @Test
    void rejectsWhatCustomMapperCannotConstructOrOmits() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ValueType.ofJson("a:b", Entity.class, JsonMapper.shared(), false))
                .withMessageContaining("no way to construct");
        Animal renamed = new Animal();
        renamed.name = "Rex";
        ValueType<Animal> animals = ValueType.ofJson("a:b", Animal.class, JsonMapper.shared(), false);
        assertThatExceptionOfType(CacheException.class)
                .isThrownBy(() -> animals.encodeAndVerify(renamed))
                .withMessageContaining("value.name");
    }
}
