package io.tiercel.internal.value;

import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes a newly decoded value safe to share, by wrapping its collections in unmodifiable views and rebuilding the
 * records that contain them. An object that is already deeply immutable is returned unchanged.
 */
@SuppressWarnings("ReferenceEquality") // Identity shows whether a part was replaced.
record Freezer(ClassLayoutCache layouts) {
    /** Throws {@link UnsupportedValueException} if a part of {@code value} would remain mutable. */
    Object freeze(Object value) {
        if (value instanceof String) {
            return value;
        }
        ClassLayout layout = layouts.getLayout(value.getClass());
        if (layout.immutable) {
            return value;
        }
        return switch (layout.kind) {
            case COLLECTION -> freezeCollection(Classes.castUnchecked(value), layout);
            case MAP -> freezeMap(Classes.castUnchecked(value), layout);
            case OPTIONAL -> {
                Object content = ((Optional<?>) value).orElse(null);
                Object frozen = freezeNullable(content);
                yield frozen == content ? value : Optional.ofNullable(frozen);
            }
            default -> freezeRecord(value, layout);
        };
    }

    private @Nullable Object freezeNullable(@Nullable Object part) {
        return part == null ? null : freeze(part);
    }

    /** Freezes the elements of {@code parts} in place, and returns whether any was replaced. */
    private boolean freezeAll(@Nullable Object[] parts) {
        boolean changed = false;
        for (int i = 0; i < parts.length; i++) {
            Object frozen = freezeNullable(parts[i]);
            changed |= frozen != parts[i];
            parts[i] = frozen;
        }
        return changed;
    }

    private Object freezeCollection(Collection<@Nullable Object> source, ClassLayout layout) {
        @Nullable Object[] elements = source.toArray();
        if (!freezeAll(elements)) {
            return layout.unmodifiable ? source : Containers.wrapUnmodifiable(source);
        }
        Collection<@Nullable Object> rebuilt = Containers.createEmpty(source);
        Collections.addAll(rebuilt, elements);
        return Containers.wrapUnmodifiable(rebuilt);
    }

    private Object freezeMap(Map<@Nullable Object, @Nullable Object> source, ClassLayout layout) {
        @Nullable Object[] keys = source.keySet().toArray();
        @Nullable Object[] values = source.values().toArray();
        boolean keysChanged = freezeAll(keys);
        if (!freezeAll(values) && !keysChanged) {
            return layout.unmodifiable ? source : Containers.wrapUnmodifiable(source);
        }
        Map<@Nullable Object, @Nullable Object> rebuilt = Containers.createEmpty(source);
        for (int i = 0; i < keys.length; i++) {
            rebuilt.put(keys[i], values[i]);
        }
        return Containers.wrapUnmodifiable(rebuilt);
    }

    private Object freezeRecord(Object source, ClassLayout layout) {
        var constructor = layout.recordConstructor;
        if (constructor == null) {
            throw new UnsupportedValueException();
        }
        @Nullable Object[] components = new Object[layout.fields.length];
        for (int i = 0; i < components.length; i++) {
            components[i] = ClassLayout.readField(layout.fields[i], source);
        }
        if (!freezeAll(components)) {
            return source;
        }
        Object rebuilt;
        try {
            rebuilt = constructor.newInstance(components);
        } catch (ReflectiveOperationException | IllegalArgumentException _) {
            // The constructor may modify an argument in place, for example to sort it.
            throw new UnsupportedValueException();
        }
        // The constructor may also replace an argument by a mutable copy.
        for (int i = 0; i < components.length; i++) {
            Object assigned =
                    layout.fields[i].getType().isPrimitive() ? null : ClassLayout.readField(layout.fields[i], rebuilt);
            if (assigned != components[i] && freezeNullable(assigned) != assigned) {
                throw new UnsupportedValueException();
            }
        }
        return rebuilt;
    }
}
