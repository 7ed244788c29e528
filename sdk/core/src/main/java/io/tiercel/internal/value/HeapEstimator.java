package io.tiercel.internal.value;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that one object graph retains, assuming compressed references. It samples large containers, and
 * visits a bounded number of objects, so its cost does not grow with the value.
 */
final class HeapEstimator {
    private static final int MAX_SAMPLED_ELEMENTS = 8;
    private static final int MAX_VISITS = 512;
    private static final int HEADER_BYTES = 16;
    private static final int FIELD_BYTES = 6;
    private static final int ARRAY_SLOT_BYTES = 5;
    private static final int HASH_NODE_BYTES = 48;
    private static final int OPAQUE_BYTES = 48;

    private final ClassLayoutCache layouts;

    /** The objects being visited, so that a reference to a parent is not followed. */
    private final List<Object> ancestors = new ArrayList<>(4);

    private int remainingVisits = MAX_VISITS;

    private HeapEstimator(ClassLayoutCache layouts) {
        this.layouts = layouts;
    }

    /** Allocates nothing for a string or a number. */
    static long estimateGraph(@Nullable Object root, ClassLayoutCache layouts) {
        long bytes = estimateLeaf(root);
        return bytes >= 0 ? bytes : new HeapEstimator(layouts).estimateBytes(root);
    }

    private long estimateBytes(@Nullable Object object) {
        long bytes = estimateLeaf(object);
        if (bytes >= 0) {
            return bytes;
        }
        return remainingVisits-- <= 0 ? OPAQUE_BYTES : estimateContainer(requireNonNull(object));
    }

    /** Returns -1 for an object that may refer to others. */
    private static long estimateLeaf(@Nullable Object object) {
        return switch (object) {
            case null -> 0;
            case String text -> 40 + (text.isEmpty() || isLatin1(text) ? 1L : 2L) * text.length();
            case Long _, Integer _, Double _ -> HEADER_BYTES + 4;
            case Enum<?> _, Boolean _ -> 0;
            case byte[] bytes -> HEADER_BYTES + (long) bytes.length;
            default -> -1;
        };
    }

    private static boolean isLatin1(String text) {
        return (text.charAt(0) | text.charAt(text.length() / 2) | text.charAt(text.length() - 1)) <= 0xFF;
    }

    @SuppressWarnings("ReferenceEquality")
    private long estimateContainer(Object object) {
        for (Object ancestor : ancestors) {
            if (ancestor == object) {
                return 0;
            }
        }
        ancestors.add(object);
        ClassLayout layout = layouts.getLayout(object.getClass());
        long bytes = switch (layout.kind) {
            case SCALAR, OPAQUE -> OPAQUE_BYTES;
            case PRIMITIVE_ARRAY ->
                HEADER_BYTES
                        + (object instanceof long[] || object instanceof double[] ? 8L : 4L) * Array.getLength(object);
            case OPTIONAL -> HEADER_BYTES + estimateBytes(((Optional<?>) object).orElse(null));
            case OBJECT_ARRAY -> estimateElements(Arrays.asList((Object[]) object), ARRAY_SLOT_BYTES);
            case COLLECTION ->
                estimateElements(
                        (Collection<?>) object, object instanceof RandomAccess ? ARRAY_SLOT_BYTES : HASH_NODE_BYTES);
            case MAP ->
                estimateElements(((Map<?, ?>) object).keySet(), HASH_NODE_BYTES)
                        + estimateElements(((Map<?, ?>) object).values(), 0);
            case FIELDS -> estimateFields(object, layout);
        };
        ancestors.removeLast();
        return Math.min(bytes, Integer.MAX_VALUE);
    }

    private long estimateFields(Object object, ClassLayout layout) {
        long bytes = HEADER_BYTES + (long) FIELD_BYTES * layout.fields.length;
        for (Field field : layout.fields) {
            bytes += field.getType().isPrimitive() ? 0 : estimateBytes(ClassLayout.readField(field, object));
        }
        return bytes;
    }

    private long estimateElements(Collection<?> elements, int slotBytes) {
        int size = elements.size();
        int sampleCount = Math.min(size, MAX_SAMPLED_ELEMENTS);
        Iterator<?> iterator = elements.iterator();
        long sampledBytes = 0;
        for (int i = 0; i < sampleCount; i++) {
            sampledBytes += estimateBytes(
                    elements instanceof List<?> list && list instanceof RandomAccess
                            ? list.get((int) ((long) i * size / sampleCount))
                            : iterator.next());
        }
        return OPAQUE_BYTES + (long) size * slotBytes + (sampleCount == 0 ? 0 : sampledBytes / sampleCount * size);
    }
}
