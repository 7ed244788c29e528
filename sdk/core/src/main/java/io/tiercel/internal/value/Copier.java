package io.tiercel.internal.value;

import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Makes deep copies of private values, sharing their immutable parts. Every copy has the class of its source. */
final class Copier {
    /** Exceeds the depth of any storable tree, so only a cycle reaches it. */
    private static final int MAX_DEPTH = JsonCodec.MAX_DEPTH + 100;

    /** Copies objects of one class. */
    interface Strategy {
        Object copy(Object source, int depth);
    }

    static final Strategy UNSUPPORTED = (_, _) -> {
        throw new UnsupportedValueException();
    };

    private final ClassLayoutCache layouts;
    private final Map<Class<?>, Strategy> strategies = new ConcurrentHashMap<>();

    Copier(ClassLayoutCache layouts) {
        this.layouts = layouts;
    }

    /** Throws {@link UnsupportedValueException} if the value has a cycle, or a part that only its codec can rebuild. */
    Object copy(Object source, int depth) {
        if (depth > MAX_DEPTH) {
            throw new UnsupportedValueException();
        }
        Class<?> type = source.getClass();
        if (type == ArrayList.class) {
            return copyArrayList((ArrayList<?>) source, depth + 1);
        }
        Strategy strategy = strategies.get(type);
        if (strategy == null) {
            strategy = strategies.computeIfAbsent(type, this::createStrategy);
        }
        return strategy.copy(source, depth + 1);
    }

    @Nullable
    Object copyNullable(@Nullable Object value, int depth) {
        return value == null || value instanceof String || value instanceof Long || value instanceof Integer
                ? value
                : copy(value, depth);
    }

    private Strategy createStrategy(Class<?> type) {
        ClassLayout layout = layouts.getLayout(type);
        if (layout.immutable) {
            return (source, _) -> source;
        }
        return switch (layout.kind) {
            case PRIMITIVE_ARRAY, OBJECT_ARRAY -> this::copyArray;
            case OPTIONAL -> (source, depth) -> ((Optional<?>) source).map(content -> copy(content, depth));
            case COLLECTION -> createCollectionStrategy(layout);
            case MAP -> createMapStrategy(layout);
            case FIELDS -> FieldCopier.createStrategy(layout, this);
            case SCALAR, OPAQUE -> Classes.isJdk(type) ? createJdkStrategy(type) : UNSUPPORTED;
        };
    }

    @SuppressWarnings("JavaUtilDate") // Users' values contain dates.
    private static Strategy createJdkStrategy(Class<?> type) {
        if (Date.class.isAssignableFrom(type)) {
            return (source, _) -> ((Date) source).clone();
        }
        return Calendar.class.isAssignableFrom(type) ? (source, _) -> ((Calendar) source).clone() : UNSUPPORTED;
    }

    @SuppressWarnings("JdkObsolete") // The copy of a LinkedList must be a LinkedList.
    private Strategy createCollectionStrategy(ClassLayout layout) {
        if (layout.unmodifiable) {
            return (source, depth) -> Containers.wrapUnmodifiable(copyElements(source, Containers::createEmpty, depth));
        } else if (EnumSet.class.isAssignableFrom(layout.type)) {
            return (source, _) -> ((EnumSet<?>) source).clone();
        }
        UnaryOperator<Collection<@Nullable Object>> factory = switch (layout.type.getName()) {
            case "java.util.LinkedHashSet", "java.util.TreeSet" -> Containers::createEmpty;
            case "java.util.HashSet" -> source -> HashSet.newHashSet(source.size());
            case "java.util.LinkedList" -> _ -> new LinkedList<>();
            case "java.util.ArrayDeque" -> source -> new ArrayDeque<>(source.size());
            default -> null;
        };
        return factory == null ? UNSUPPORTED : (source, depth) -> copyElements(source, factory, depth);
    }

    private Strategy createMapStrategy(ClassLayout layout) {
        if (layout.unmodifiable) {
            return (source, depth) -> Containers.wrapUnmodifiable(copyEntries(source, Containers::createEmpty, depth));
        }
        UnaryOperator<Map<@Nullable Object, @Nullable Object>> factory = switch (layout.type.getName()) {
            case "java.util.LinkedHashMap", "java.util.TreeMap" -> Containers::createEmpty;
            case "java.util.HashMap" -> source -> HashMap.newHashMap(source.size());
            case "java.util.concurrent.ConcurrentHashMap" -> source -> new ConcurrentHashMap<>(source.size());
            // Only clone() preserves the key type; the values are then overwritten.
            case "java.util.EnumMap" -> source -> Classes.castUnchecked(((EnumMap<?, ?>) (Object) source).clone());
            default -> null;
        };
        return factory == null ? UNSUPPORTED : (source, depth) -> copyEntries(source, factory, depth);
    }

    // The exact class lets the JIT inline the loop, and one bulk copy covers all immutable elements.
    @SuppressWarnings({"NonApiType", "ReferenceEquality"})
    private Object copyArrayList(ArrayList<?> source, int depth) {
        ArrayList<@Nullable Object> copy = new ArrayList<>(source);
        for (int i = 0; i < source.size(); i++) {
            Object element = source.get(i);
            Object copied = copyNullable(element, depth);
            if (copied != element) {
                copy.set(i, copied);
            }
        }
        return copy;
    }

    private Collection<?> copyElements(Object source, UnaryOperator<Collection<@Nullable Object>> factory, int depth) {
        Collection<@Nullable Object> elements = Classes.castUnchecked(source);
        Collection<@Nullable Object> copy = factory.apply(elements);
        for (Object element : elements) {
            copy.add(copyNullable(element, depth));
        }
        return copy;
    }

    private Map<?, ?> copyEntries(
            Object source, UnaryOperator<Map<@Nullable Object, @Nullable Object>> factory, int depth) {
        Map<@Nullable Object, @Nullable Object> entries = Classes.castUnchecked(source);
        Map<@Nullable Object, @Nullable Object> copy = factory.apply(entries);
        for (var entry : entries.entrySet()) {
            copy.put(copyNullable(entry.getKey(), depth), copyNullable(entry.getValue(), depth));
        }
        return copy;
    }

    private Object copyArray(Object source, int depth) {
        if (source instanceof Object[] elements) {
            @Nullable Object[] copy = elements.clone();
            for (int i = 0; i < copy.length; i++) {
                copy[i] = copyNullable(copy[i], depth);
            }
            return copy;
        }
        int length = Array.getLength(source);
        Object copy = Array.newInstance(source.getClass().getComponentType(), length);
        System.arraycopy(source, 0, copy, 0, length);
        return copy;
    }
}
