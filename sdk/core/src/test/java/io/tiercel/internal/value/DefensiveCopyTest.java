package io.tiercel.internal.value;

import static io.tiercel.internal.value.ValueFixtures.createJsonType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.tiercel.api.TypeToken;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Date;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("JavaUtilDate")
class DefensiveCopyTest {
    record Price(BigDecimal amount, Instant since, DayOfWeek day, Price previous) {}

    static final class Code {
        final String text;

        Code(String text) {
            this.text = text;
        }
    }

    sealed interface Outcome {}

    record Success(Code code) implements Outcome {}

    @ParameterizedTest
    @ValueSource(classes = {String.class, long.class, DayOfWeek.class, Price.class, Code.class, Outcome.class})
    void immutableTypeIsShared(Class<?> type) {
        assertThat(createJsonType(type).shared).isTrue();
    }

    record Tags(List<String> names) {
        Tags {
            names = List.copyOf(names);
        }
    }

    record Catalog(Map<String, List<Tags>> byName, Optional<SortedSet<String>> sorted) {}

    @Test
    void recordIsSharedWithUnmodifiableCollections() {
        ValueType<Catalog> type = createJsonType(Catalog.class);
        Catalog loaded =
                new Catalog(Map.of("a", List.of(new Tags(List.of("x")))), Optional.of(new TreeSet<>(Set.of("y"))));
        Catalog privateValue = type.encodeAndVerify(loaded).value();
        assertThat(type.copyForCaller(privateValue)).isSameAs(privateValue).isEqualTo(loaded);
        assertUnmodifiable(() -> privateValue.byName().clear());
        assertUnmodifiable(() -> privateValue.byName().get("a").clear());
        assertUnmodifiable(() -> privateValue.sorted().orElseThrow().clear());
    }

    @Test
    void listOfImmutableValuesIsSharedButDetachedFromLoader() {
        ValueType<List<String>> type = createJsonType(new TypeToken<List<String>>() {}.type());
        List<String> loaded = new ArrayList<>(List.of("a"));
        List<String> privateValue = type.encodeAndVerify(loaded).value();
        loaded.clear();
        assertThat(type.shared).isTrue();
        assertThat(privateValue).containsExactly("a");
        assertUnmodifiable(privateValue::clear);
    }

    record CopyingRecord(List<String> names) {
        CopyingRecord {
            names = new ArrayList<>(names);
        }
    }

    record SortingRecord(List<String> names) {
        SortingRecord {
            Collections.sort(names);
        }
    }

    @Test
    void recordThatRequiresModifiableListIsCopied() {
        ValueType<CopyingRecord> copyingType = createJsonType(CopyingRecord.class);
        assertThat(copyingType.shared).isFalse();
        CopyingRecord privateValue =
                copyingType.encodeAndVerify(new CopyingRecord(List.of("a"))).value();
        copyingType.copyForCaller(privateValue).names().clear();
        assertThat(copyingType.copyForCaller(privateValue).names()).containsExactly("a");

        ValueType<SortingRecord> sortingType = createJsonType(SortingRecord.class);
        SortingRecord sorted = sortingType
                .encodeAndVerify(new SortingRecord(new ArrayList<>(List.of("b", "a"))))
                .value();
        sortingType.copyForCaller(sorted).names().clear();
        assertThat(sortingType.copyForCaller(sorted).names()).containsExactly("a", "b");
    }

    static class MutableCell {
        int number = 1;
    }

    record Wrapper(MutableCell cell, long id, List<MutableCell> unmodifiableCells) {
        Wrapper {
            unmodifiableCells = List.copyOf(unmodifiableCells);
        }
    }

    static final class AllMutableTypes extends MutableCell {
        final String name = String.valueOf(this.number);
        final List<MutableCell> list = new ArrayList<>(List.of(new MutableCell()));
        Set<MutableCell> set = Set.of(new MutableCell());
        Deque<MutableCell> deque = new ArrayDeque<>(List.of(new MutableCell()));
        HashSet<String> hashSet = new HashSet<>(Set.of("a"));
        HashMap<Long, MutableCell> hashMap = new HashMap<>(Map.of(1L, new MutableCell()));
        EnumMap<DayOfWeek, MutableCell> enumMap = new EnumMap<>(Map.of(DayOfWeek.MONDAY, new MutableCell()));
        EnumSet<DayOfWeek> enumSet = EnumSet.of(DayOfWeek.MONDAY);
        Optional<MutableCell> optional = Optional.of(new MutableCell());
        Wrapper wrapper = new Wrapper(new MutableCell(), 7, List.of(new MutableCell()));
        Object untyped = Map.of("a", List.of(1));
        int[][] grid = {{1}};
        Date date = new Date(1);
    }

    @Test
    void mutatingCopyDoesNotAffectNextCaller() {
        ValueType<AllMutableTypes> type = createJsonType(AllMutableTypes.class);
        AllMutableTypes privateValue =
                type.encodeAndVerify(new AllMutableTypes()).value();
        AllMutableTypes callerCopy = type.copyForCaller(privateValue);
        assertThat(type.shared).isFalse();
        assertThat(callerCopy.name)
                .as("a structural copy shares immutable parts")
                .isSameAs(privateValue.name);
        assertThat(callerCopy)
                .usingRecursiveComparison()
                .withStrictTypeChecking()
                .isEqualTo(privateValue);

        List.of(
                        callerCopy,
                        callerCopy.list.get(0),
                        callerCopy.set.iterator().next(),
                        callerCopy.deque.getFirst(),
                        callerCopy.hashMap.get(1L),
                        callerCopy.enumMap.get(DayOfWeek.MONDAY),
                        callerCopy.optional.orElseThrow(),
                        callerCopy.wrapper.cell(),
                        callerCopy.wrapper.unmodifiableCells().get(0))
                .forEach(cell -> cell.number = 2);
        callerCopy.list.clear();
        callerCopy.hashSet.clear();
        callerCopy.enumSet.clear();
        ((List<?>) ((Map<?, ?>) callerCopy.untyped).get("a")).clear();
        callerCopy.grid[0][0] = 2;
        callerCopy.date.setTime(2);
        assertThat(type.copyForCaller(privateValue)).usingRecursiveComparison().isEqualTo(new AllMutableTypes());
    }

    static final class WithAtomicField {
        AtomicInteger count = new AtomicInteger(1);
    }

    static final class WithTransientLock {
        List<String> names = new ArrayList<>();
        final transient Object lock = new Object();
    }

    @Test
    void fallsBackToRoundTripIfFieldsCannotBeCopied() {
        ValueType<WithAtomicField> atomicType = createJsonType(WithAtomicField.class);
        WithAtomicField privateValue =
                atomicType.encodeAndVerify(new WithAtomicField()).value();
        atomicType.copyForCaller(privateValue).count.set(2);
        assertThat(atomicType.copyForCaller(privateValue).count).hasValue(1);

        ValueType<WithTransientLock> transientType = createJsonType(WithTransientLock.class);
        WithTransientLock lockedValue =
                transientType.encodeAndVerify(new WithTransientLock()).value();
        assertThat(transientType.copyForCaller(lockedValue).lock).isNotNull().isNotSameAs(lockedValue.lock);
        assertThat(transientType.copyForCaller(lockedValue).names).isNotSameAs(lockedValue.names);
    }

    @Test
    void shareValuesDisablesCopying() {
        ValueType<MutableCell> type = ValueType.ofJson("a:b", MutableCell.class, null, true);
        MutableCell privateValue = type.encodeAndVerify(new MutableCell()).value();
        assertThat(type.shared).isTrue();
        assertThat(type.copyForCaller(privateValue)).isSameAs(privateValue);
    }

    private static void assertUnmodifiable(ThrowingCallable mutation) {
        assertThatExceptionOfType(UnsupportedOperationException.class).isThrownBy(mutation);
    }
}
