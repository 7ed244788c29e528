package io.tiercel.internal.value;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reflective metadata of one runtime class. */
final class ClassLayout {
    private static final Pattern UNMODIFIABLE_CLASS =
            Pattern.compile("java\\.util\\.(ImmutableCollections\\$|Collections\\$(Unmodifiable|Empty|Singleton))");

    /** Computed once per class, because a failing {@code instanceof} test against an interface is slow. */
    enum Kind {
        SCALAR,
        PRIMITIVE_ARRAY,
        OBJECT_ARRAY,
        OPTIONAL,
        COLLECTION,
        MAP,
        /** A user's class with accessible fields. */
        FIELDS,
        OPAQUE
    }

    final Class<?> type;
    final Kind kind;
    final boolean immutable;
    final boolean definesEquals;

    /** Whether Jackson maps the class property by property, and not through a custom serializer or codec. */
    final boolean bean;

    /** Whether this is one of the JDK's unmodifiable collections or maps. */
    final boolean unmodifiable;

    /** The instance fields, in component order for a record; empty if any is inaccessible. */
    final Field[] fields;

    /** The canonical constructor, if this is an accessible record. */
    final @Nullable Constructor<?> recordConstructor;

    ClassLayout(Class<?> type, boolean bean) {
        this.type = type;
        this.bean = bean;
        this.immutable = Immutability.isImmutableClass(type);
        try {
            Field[] declaredFields = findFields(type);
            Constructor<?> canonical = type.isRecord()
                    ? type.getDeclaredConstructor(
                            Stream.of(declaredFields).map(Field::getType).toArray(Class<?>[]::new))
                    : null;
            boolean accessible = Stream.of(declaredFields).allMatch(Field::trySetAccessible)
                    && (canonical == null || canonical.trySetAccessible());
            this.fields = accessible ? declaredFields : new Field[0];
            this.recordConstructor = accessible ? canonical : null;
            this.kind = classifyType(type, accessible);
            this.definesEquals = type.getMethod("equals", Object.class).getDeclaringClass() != Object.class;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("malformed class " + type.getName(), e);
        }
        this.unmodifiable = UNMODIFIABLE_CLASS.matcher(type.getName()).lookingAt();
    }

    static @Nullable Object readField(Field field, Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Field[] findFields(Class<?> type) throws NoSuchFieldException {
        if (!type.isRecord()) {
            List<Field> fields = Immutability.isScalar(type) ? List.of() : Classes.getInstanceFields(type);
            return fields.toArray(Field[]::new);
        }
        RecordComponent[] components = type.getRecordComponents();
        Field[] fields = new Field[components.length];
        for (int i = 0; i < fields.length; i++) {
            fields[i] = type.getDeclaredField(components[i].getName());
        }
        return fields;
    }

    private static Kind classifyType(Class<?> type, boolean accessible) {
        if (type.isArray()) {
            return type.getComponentType().isPrimitive() ? Kind.PRIMITIVE_ARRAY : Kind.OBJECT_ARRAY;
        } else if (Immutability.isScalar(type)) {
            return Kind.SCALAR;
        } else if (type == Optional.class) {
            return Kind.OPTIONAL;
        } else if (Collection.class.isAssignableFrom(type)) {
            return Kind.COLLECTION;
        } else if (Map.class.isAssignableFrom(type)) {
            return Kind.MAP;
        }
        return accessible && Classes.hasOnlyUserFields(type) ? Kind.FIELDS : Kind.OPAQUE;
    }
}
