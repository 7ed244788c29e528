package io.tiercel.internal.value;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Matches each element of a set with its counterpart in the decoded set, even if elements lack {@code equals}. */
record ElementMatcher(ClassLayoutCache layouts) {
    private static final int MAX_HASH_DEPTH = 6;

    /** Returns the decoded elements in the order of their most likely originals. The sizes must be equal. */
    Collection<?> alignElements(Collection<?> original, Collection<?> decoded) {
        @Nullable Object[] originals = original.toArray();
        @Nullable Object[] candidates = decoded.toArray();
        if (Arrays.equals(originals, candidates)) {
            return decoded;
        }
        @Nullable Object[] aligned = new Object[originals.length];
        boolean[] matchedOriginals = new boolean[originals.length];
        boolean[] matchedCandidates = new boolean[candidates.length];
        // Each pass matches the elements that remain: by equals, then by structural hash, then by iteration order.
        List<UnaryOperator<@Nullable Object>> matchKeys =
                List.of(element -> element, element -> hashValue(element, MAX_HASH_DEPTH), _ -> true);
        for (UnaryOperator<@Nullable Object> matchKey : matchKeys) {
            Map<@Nullable Object, Queue<Integer>> unmatched = new HashMap<>();
            for (int i = 0; i < candidates.length; i++) {
                if (!matchedCandidates[i]) {
                    unmatched
                            .computeIfAbsent(matchKey.apply(candidates[i]), _ -> new ArrayDeque<>(1))
                            .add(i);
                }
            }
            for (int i = 0; i < originals.length; i++) {
                Queue<Integer> matches = matchedOriginals[i] ? null : unmatched.get(matchKey.apply(originals[i]));
                if (matches != null && !matches.isEmpty()) {
                    aligned[i] = candidates[matches.element()];
                    matchedOriginals[i] = true;
                    matchedCandidates[matches.remove()] = true;
                }
            }
        }
        return Arrays.asList(aligned);
    }

    /** Returns a structural hash, which is equal for an object and a lossless decoding of it. */
    private long hashValue(@Nullable Object value, int depth) {
        if (value == null || depth == 0) {
            return 0;
        }
        ClassLayout layout = layouts.getLayout(value.getClass());
        long hash = switch (layout.kind) {
            case SCALAR -> layout.definesEquals ? value.hashCode() : 0;
            case OPAQUE -> value instanceof Date ? value.hashCode() : 0;
            case OPTIONAL -> hashValue(((Optional<?>) value).orElse(null), depth - 1);
            case PRIMITIVE_ARRAY -> Arrays.deepHashCode(new Object[] {value});
            case OBJECT_ARRAY -> hashElements(Arrays.asList((Object[]) value), depth);
            case COLLECTION -> hashElements((Collection<?>) value, depth);
            case MAP ->
                31 * hashElements(((Map<?, ?>) value).keySet(), depth)
                        + hashElements(((Map<?, ?>) value).values(), depth);
            case FIELDS -> hashFields(value, layout, depth);
        };
        // Mixes the bits, so that sums of different small numbers do not collide.
        return Long.rotateLeft((hash + 1) * 0x9E3779B97F4A7C15L, 29) * 0x9E3779B97F4A7C15L;
    }

    private long hashElements(Collection<?> elements, int depth) {
        long hash = 0;
        int factor = elements instanceof List ? 31 : 1;
        for (Object element : elements) {
            hash = factor * hash + hashValue(element, depth - 1);
        }
        return hash;
    }

    private long hashFields(Object value, ClassLayout layout, int depth) {
        long hash = layout.type.hashCode();
        for (var field : layout.fields) {
            if (Classes.isStored(field)) {
                hash = 31 * hash + hashValue(ClassLayout.readField(field, value), depth - 1);
            }
        }
        return hash;
    }
}
