package io.tiercel.internal.value;

import static io.tiercel.internal.value.ClassLayout.readField;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Compares one value with its decoding. Beans are compared field by field, because their {@code equals} may be missing
 * or compare only an id. Messages contain paths and class names, never contents.
 */
@SuppressWarnings("ReferenceEquality") // Identity is a fast path, and detects cycles.
final class DeepComparison {
    /** Trees are rarely this deep, so most comparisons skip the cost of tracking visited objects. */
    private static final int CYCLE_TRACKING_DEPTH = 48;

    private static final int MAX_PATH_SEGMENTS = 12;
    private static final String DATA_LOSS_REMEDY =
            ". Remove what omits or rounds it (@JsonIgnore, @JsonFormat, a serializer or codec), or mark"
                    + " the field transient if it need not be stored";
    private static final String VALUE_CHANGED = "would be different on other nodes" + DATA_LOSS_REMEDY;

    private final ClassLayoutCache layouts;
    private @Nullable IdentityHashMap<Object, Object> visited;

    /** The path to the difference. The compare methods prepend to it as they return a description of the problem. */
    private final Deque<String> path = new ArrayDeque<>();

    DeepComparison(ClassLayoutCache layouts) {
        this.layouts = layouts;
    }

    /** Returns the first difference and its remedy, or null if there is none. Call it once per instance. */
    @Nullable
    String findDifference(@Nullable Object original, @Nullable Object decoded) {
        String difference = compareValues(original, decoded, 0);
        if (difference == null) {
            return null;
        }
        String location = path.stream().limit(MAX_PATH_SEGMENTS).collect(Collectors.joining());
        return "value" + location + (path.size() > MAX_PATH_SEGMENTS ? "... " : " ") + difference;
    }

    private String prependPath(String segment, String difference) {
        path.addFirst(segment);
        return difference;
    }

    private @Nullable String compareValues(@Nullable Object original, @Nullable Object decoded, int depth) {
        if (original == decoded || (original instanceof String && original.equals(decoded))) {
            return null;
        }
        if (original == null || decoded == null) {
            String problem = original == null ? "is null, but would have a value" : "would be null";
            return problem + " on other nodes" + DATA_LOSS_REMEDY;
        }
        ClassLayout layout = layouts.getLayout(original.getClass());
        if (original.getClass() != decoded.getClass() && !haveSameInterface(original, decoded)) {
            return describeClassMismatch(original, decoded);
        }
        if (layout.kind != ClassLayout.Kind.SCALAR && checkVisited(original, decoded, depth)) {
            return null;
        }
        return switch (layout.kind) {
            case SCALAR, OPAQUE -> areLeavesEqual(original, decoded, layout) ? null : VALUE_CHANGED;
            case OPTIONAL ->
                compareValues(((Optional<?>) original).orElse(null), ((Optional<?>) decoded).orElse(null), depth + 1);
            case PRIMITIVE_ARRAY -> Objects.deepEquals(original, decoded) ? null : VALUE_CHANGED;
            case OBJECT_ARRAY, COLLECTION, MAP -> compareContainers(original, decoded, layout, depth + 1);
            case FIELDS ->
                isComparedByEquals(layout) && original.equals(decoded)
                        ? null
                        : compareFields(original, decoded, layout, depth + 1);
        };
    }

    /** A class with a custom serializer or codec may cache derived data in fields that are not part of its value. */
    private boolean isComparedByEquals(ClassLayout layout) {
        return layout.definesEquals && layout.recordConstructor == null && !layout.bean;
    }

    private boolean checkVisited(Object original, Object decoded, int depth) {
        if (visited == null && depth > CYCLE_TRACKING_DEPTH) {
            visited = new IdentityHashMap<>();
        }
        return visited != null && visited.put(decoded, original) == original;
    }

    /** A collection or map may be decoded to another implementation of its interface. */
    private static boolean haveSameInterface(Object original, Object decoded) {
        return switch (original) {
            case Map<?, ?> _ -> decoded instanceof Map;
            case List<?> _ -> decoded instanceof List;
            case Set<?> _ -> decoded instanceof Set;
            default -> original instanceof Collection && decoded instanceof Collection;
        };
    }

    private static boolean areLeavesEqual(Object original, Object decoded, ClassLayout layout) {
        // URL.equals would resolve host names.
        if (layout.definesEquals && !(original instanceof URL)) {
            return original.equals(decoded);
        } else if (original instanceof Pattern pattern && pattern.flags() != ((Pattern) decoded).flags()) {
            return false;
        }
        // A user's class with inaccessible fields and no equals cannot be compared, and is accepted.
        return !Classes.isJdk(layout.type)
                || layout.type == Object.class
                || original.toString().equals(decoded.toString());
    }

    private @Nullable String compareFields(Object original, Object decoded, ClassLayout layout, int depth) {
        for (Field field : layout.fields) {
            String difference = null;
            if (Classes.isStored(field)) {
                difference = compareValues(readField(field, original), readField(field, decoded), depth);
            } else if (Classes.isTransient(field)) {
                difference = compareTransient(field, original, decoded, layout);
            }
            if (difference != null) {
                return prependPath("." + field.getName(), difference);
            }
        }
        return null;
    }

    private static @Nullable String compareTransient(Field field, Object original, Object decoded, ClassLayout layout) {
        Object originalValue = readField(field, original);
        Object decodedValue = readField(field, decoded);
        if (originalValue != null && decodedValue == null && Modifier.isFinal(field.getModifiers())) {
            return "is transient and final, and would stay null on other nodes. Give "
                    + original.getClass().getName() + " a constructor with no parameters, or a @JsonCreator";
        }
        if (layout.definesEquals && !Objects.deepEquals(originalValue, decodedValue) && !original.equals(decoded)) {
            return "is transient, and without it the object is no longer equal. Remove transient,"
                    + " or exclude the field from equals";
        }
        return null;
    }

    private @Nullable String compareContainers(Object original, Object decoded, ClassLayout layout, int depth) {
        Collection<?> originalElements = getElements(original);
        Collection<?> decodedElements = getElements(decoded);
        if (originalElements.size() != decodedElements.size()) {
            return "would have a different size on other nodes" + DATA_LOSS_REMEDY;
        } else if (isComparatorLost(original, decoded)) {
            return "is sorted by a comparator, which cannot be stored. Declare it as a Set or Map, which keeps the"
                    + " order, or use the natural order";
        } else if (originalElements instanceof Set) {
            decodedElements = new ElementMatcher(layouts).alignElements(originalElements, decodedElements);
        }
        String difference = layout.kind == ClassLayout.Kind.MAP
                ? compareEntries((Map<?, ?>) original, (Map<?, ?>) decoded, decodedElements.iterator(), depth)
                : compareInOrder(originalElements, decodedElements, depth);
        if (difference != null || layout.fields.length == 0 || layout.type != decoded.getClass()) {
            return difference;
        }
        // A class such as "Page extends ArrayList" has fields in addition to its elements, which JSON omits.
        Class<?> base = Classes.getJdkSuperclass(layout.type);
        boolean inheritsStorage = base != Object.class && !Classes.isAbstract(base);
        return inheritsStorage ? compareFields(original, decoded, layout, depth) : null;
    }

    /** Returns the elements of a collection or an object array, or the keys of a map. */
    private static Collection<?> getElements(Object container) {
        return switch (container) {
            case Object[] array -> Arrays.asList(array);
            case Collection<?> collection -> collection;
            default -> ((Map<?, ?>) container).keySet();
        };
    }

    private static boolean isComparatorLost(Object original, Object decoded) {
        if (original instanceof SortedSet<?> originalSet && decoded instanceof SortedSet<?> decodedSet) {
            return (originalSet.comparator() == null) != (decodedSet.comparator() == null);
        }
        return original instanceof SortedMap<?, ?> originalMap
                && decoded instanceof SortedMap<?, ?> decodedMap
                && (originalMap.comparator() == null) != (decodedMap.comparator() == null);
    }

    private @Nullable String compareEntries(Map<?, ?> original, Map<?, ?> decoded, Iterator<?> keys, int depth) {
        for (Map.Entry<?, ?> entry : original.entrySet()) {
            Object key = keys.next();
            String difference = compareValues(entry.getKey(), key, depth);
            if (difference != null) {
                return prependPath(".<key>", difference);
            }
            difference = compareValues(entry.getValue(), decoded.get(key), depth);
            if (difference != null) {
                return prependPath("[*]", difference);
            }
        }
        return null;
    }

    private @Nullable String compareInOrder(Collection<?> original, Collection<?> decoded, int depth) {
        Iterator<?> decodedElements = decoded.iterator();
        int index = 0;
        for (Object element : original) {
            String difference = compareValues(element, decodedElements.next(), depth);
            if (difference != null) {
                return prependPath("[" + index + "]", difference);
            }
            index++;
        }
        return null;
    }

    private static String describeClassMismatch(Object original, Object decoded) {
        String remedy = decoded.getClass().isInstance(original)
                ? "Declare the subclass with @JsonTypeInfo and @JsonSubTypes, or convert it to the declared class"
                : "Declare it with its own type, not as Object or another supertype";
        return "is a " + original.getClass().getTypeName() + ", but other nodes would get a "
                + decoded.getClass().getTypeName() + ". " + remedy;
    }
}
