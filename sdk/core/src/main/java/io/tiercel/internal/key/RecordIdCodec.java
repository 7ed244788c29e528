package io.tiercel.internal.key;

import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Formats a record as the segments of its components, in declaration order. Nested records are flattened. */
final class RecordIdCodec implements IdCodec {
    private final Constructor<?> constructor;
    private final Field[] fields;
    private final IdCodec[] componentCodecs;

    /** Includes the nesting depth, to distinguish a null record from one whose first component is null. */
    private final String nullSegment;

    private RecordIdCodec(Class<?> type, List<Class<?>> enclosingRecords) throws ReflectiveOperationException {
        List<Class<?>> path = new ArrayList<>(enclosingRecords);
        path.add(type);
        RecordComponent[] components = type.getRecordComponents();
        Class<?>[] parameterTypes = new Class<?>[components.length];
        fields = new Field[components.length];
        componentCodecs = new IdCodec[components.length];
        for (int i = 0; i < components.length; i++) {
            parameterTypes[i] = components[i].getType();
            componentCodecs[i] = createCodec(parameterTypes[i], path);
            // Reads the field, as an overridden accessor may return the same value for unequal keys.
            fields[i] = type.getDeclaredField(components[i].getName());
            fields[i].setAccessible(true);
        }
        constructor = type.getDeclaredConstructor(parameterTypes);
        constructor.setAccessible(true);
        nullSegment = ScalarIdCodec.NULL_SEGMENT + enclosingRecords.size();
    }

    /**
     * Returns the codec of a scalar or record type.
     *
     * @param enclosingRecords the record types that contain {@code type}, outermost first
     * @throws IllegalArgumentException with the reason, if {@code type} cannot be part of a key
     */
    static IdCodec createCodec(Class<?> type, List<Class<?>> enclosingRecords) {
        ScalarIdCodec scalar = ScalarIdCodec.of(toBoxedType(type));
        if (scalar != null) {
            return scalar;
        }
        if (!type.isRecord()) {
            throw new IllegalArgumentException(type.getTypeName() + " has no stable text form");
        }
        if (enclosingRecords.contains(type)) {
            throw new IllegalArgumentException(type.getName() + " contains itself");
        }
        try {
            return new RecordIdCodec(type, enclosingRecords);
        } catch (ReflectiveOperationException | InaccessibleObjectException e) {
            String remedy = type.getModule() + " declares \"opens " + type.getPackageName() + ";\"";
            throw new IllegalArgumentException(type.getName() + " cannot be read unless " + remedy, e);
        }
    }

    static Class<?> toBoxedType(Class<?> type) {
        return MethodType.methodType(type).wrap().returnType();
    }

    @Override
    public String formatKey(@Nullable Object key) {
        if (key == null) {
            return nullSegment;
        }
        StringJoiner id = new StringJoiner(":");
        try {
            for (int i = 0; i < fields.length; i++) {
                id.add(componentCodecs[i].formatKey(fields[i].get(key)));
            }
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
        return id.toString();
    }

    @Override
    public @Nullable Object parseKey(String first, Iterator<String> remaining) throws ReflectiveOperationException {
        if (first.equals(nullSegment)) {
            return null;
        }
        @Nullable Object[] arguments = new Object[componentCodecs.length];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = componentCodecs[i].parseKey(i == 0 ? first : remaining.next(), remaining);
        }
        return constructor.newInstance(arguments);
    }
}
