package io.tiercel.internal.value;

import static java.lang.invoke.MethodHandles.dropArguments;
import static java.lang.invoke.MethodHandles.foldArguments;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Copies objects of one class through a single method handle, which the JIT compiles to plain loads and stores.
 *
 * @param handle {@code (Object source, int depth) -> Object}
 */
record FieldCopier(MethodHandle handle) implements Copier.Strategy {
    private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

    /** Returns {@link Copier#UNSUPPORTED} if a field-by-field copy might behave differently from its source. */
    static Copier.Strategy createStrategy(ClassLayout layout, Copier copier) {
        if (!layout.bean && !layout.type.isRecord() && reliesOnIdentity(layout.type)) {
            return Copier.UNSUPPORTED;
        }
        try {
            boolean record = layout.recordConstructor != null;
            return new FieldCopier(record ? createRecordHandle(layout, copier) : createClassHandle(layout, copier));
        } catch (ReflectiveOperationException | IllegalArgumentException _) {
            // A member is inaccessible, or the record has more components than a method handle can take.
            return Copier.UNSUPPORTED;
        }
    }

    @Override
    public Object copy(Object source, int depth) {
        try {
            return (Object) handle.invokeExact(source, depth);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new UndeclaredThrowableException(e);
        }
    }

    /** A library class may compare instances with its own constants by identity, or own a resource. */
    private static boolean reliesOnIdentity(Class<?> type) {
        for (Class<?> owner = type; owner != null && owner != Object.class; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers()) && field.getType() == owner) {
                    return true;
                }
            }
        }
        return AutoCloseable.class.isAssignableFrom(type);
    }

    private static MethodHandle createRecordHandle(ClassLayout layout, Copier copier)
            throws ReflectiveOperationException {
        MethodHandle constructor = LOOKUP.unreflectConstructor(layout.recordConstructor);
        constructor = dropArguments(
                constructor.asType(constructor.type().erase()), layout.fields.length, Object.class, int.class);
        for (int i = layout.fields.length - 1; i >= 0; i--) {
            constructor = foldArguments(constructor, i, createReader(layout.fields[i], copier));
        }
        return constructor;
    }

    private static MethodHandle createClassHandle(ClassLayout layout, Copier copier)
            throws ReflectiveOperationException {
        List<MethodHandle> steps = new ArrayList<>();
        for (Field field : layout.fields) {
            MethodHandle setter = LOOKUP.unreflectSetter(field);
            steps.add(MethodHandles.collectArguments(
                    setter.asType(setter.type().erase()), 1, createReader(field, copier)));
        }
        MethodHandle result = dropArguments(MethodHandles.identity(Object.class), 1, Object.class, int.class);
        MethodHandle allocateInstance = LOOKUP.findStatic(
                        FieldCopier.class, "allocateInstance", methodType(Object.class, Constructor.class))
                .bindTo(Classes.createBlankConstructor(layout.type));
        return foldArguments(foldArguments(result, combineSteps(steps)), allocateInstance);
    }

    /** Joins {@code (copy, source, depth) -> void} steps as a balanced tree, to fit the JIT's inlining depth. */
    private static MethodHandle combineSteps(List<MethodHandle> steps) {
        int half = steps.size() / 2;
        return half == 0
                ? steps.getFirst()
                : foldArguments(combineSteps(steps.subList(half, steps.size())), combineSteps(steps.subList(0, half)));
    }

    /** {@code (Object source, int depth) -> value}, where {@code value} is the field's value in the copy. */
    private static MethodHandle createReader(Field field, Copier copier) throws ReflectiveOperationException {
        MethodHandle getter = LOOKUP.unreflectGetter(field);
        getter = getter.asType(getter.type().erase());
        if (Immutability.isImmutableType(field.getType())) {
            return dropArguments(getter, 1, int.class);
        }
        if (!Classes.isStored(field)) {
            MethodHandle nullCheck =
                    LOOKUP.findStatic(FieldCopier.class, "requireNull", methodType(Object.class, Object.class));
            return dropArguments(MethodHandles.filterReturnValue(getter, nullCheck), 1, int.class);
        }
        MethodHandle copyNullable =
                LOOKUP.findVirtual(Copier.class, "copyNullable", methodType(Object.class, Object.class, int.class));
        return MethodHandles.filterArguments(copyNullable.bindTo(copier), 0, getter);
    }

    static Object allocateInstance(Constructor<?> blankConstructor) throws ReflectiveOperationException {
        return blankConstructor.newInstance((Object[]) null);
    }

    /** A transient field holds a lock, a logger, a view or similar, which only the class's own code can recreate. */
    static @Nullable Object requireNull(@Nullable Object transientValue) {
        if (transientValue != null) {
            throw new UnsupportedValueException();
        }
        return null;
    }
}
