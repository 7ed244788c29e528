package io.tiercel.internal.value;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Creates collections and maps with the interface and the iteration order of a source. */
final class Containers {
    private Containers() {}

    static Collection<@Nullable Object> createEmpty(Collection<@Nullable Object> source) {
        if (source instanceof SortedSet<@Nullable Object> sorted) {
            return new TreeSet<>(sorted.comparator());
        }
        return source instanceof Set ? LinkedHashSet.newLinkedHashSet(source.size()) : new ArrayList<>(source.size());
    }

    static Map<@Nullable Object, @Nullable Object> createEmpty(Map<@Nullable Object, @Nullable Object> source) {
        return source instanceof SortedMap<@Nullable Object, @Nullable Object> sorted
                ? new TreeMap<>(sorted.comparator())
                : LinkedHashMap.newLinkedHashMap(source.size());
    }

    static Collection<?> wrapUnmodifiable(Collection<?> source) {
        return switch (source) {
            case List<?> list -> Collections.unmodifiableList(list);
            case NavigableSet<?> sorted -> Collections.unmodifiableNavigableSet(sorted);
            case SortedSet<?> sorted -> Collections.unmodifiableSortedSet(sorted);
            case Set<?> set -> Collections.unmodifiableSet(set);
            default -> Collections.unmodifiableCollection(source);
        };
    }

    static Map<?, ?> wrapUnmodifiable(Map<?, ?> source) {
        return switch (source) {
            case NavigableMap<?, ?> sorted -> Collections.unmodifiableNavigableMap(sorted);
            case SortedMap<?, ?> sorted -> Collections.unmodifiableSortedMap(sorted);
            default -> Collections.unmodifiableMap(source);
        };
    }
}
