package io.tiercel.internal.value;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

/** Reflective queries that need no access to the members of a class. */
final class Classes {
    private Classes() {}

    /** JDK classes are never introspected: their fields are encapsulated, and change between versions. */
    static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null || loader.equals(ClassLoader.getPlatformClassLoader());
    }

    /** For freezing and copying, which replace an object only by one of the same declared type. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    static <T> T castUnchecked(Object value) {
        return (T) value;
    }

    static boolean isAbstract(Class<?> type) {
        return Modifier.isAbstract(type.getModifiers());
    }

    static boolean isTransient(Field field) {
        return Modifier.isTransient(field.getModifiers());
    }

    /** Whether an instance field is part of the stored value. */
    static boolean isStored(Field field) {
        return !isTransient(field) && !field.isSynthetic();
    }

    /** Returns the instance fields of a class and of its superclasses outside the JDK. */
    static List<Field> getInstanceFields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (Class<?> owner = type; owner != null && !isJdk(owner); owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    fields.add(field);
                }
            }
        }
        return fields;
    }

    /** Returns the nearest JDK class among {@code type} and its superclasses; {@code Object} for a user's interface. */
    static Class<?> getJdkSuperclass(Class<?> type) {
        Class<?> superclass = type.getSuperclass();
        return isJdk(type) ? type : superclass == null ? Object.class : getJdkSuperclass(superclass);
    }

    /** Whether {@link #getInstanceFields} covers the whole state of an instance. */
    static boolean hasOnlyUserFields(Class<?> type) {
        Class<?> base = getJdkSuperclass(type);
        return !isJdk(type) && !type.isArray() && (base == Object.class || base == Record.class);
    }

    static List<Class<?>> getPermittedSubclasses(Class<?> type) {
        return type.isSealed() && !isJdk(type) && !type.isEnum() ? List.of(type.getPermittedSubclasses()) : List.of();
    }

    /**
     * Returns a constructor that allocates an instance without running any code of the class. The JDK provides this
     * factory for serialization libraries; it is called reflectively because javac's warning cannot be suppressed.
     */
    static Constructor<?> createBlankConstructor(Class<?> type) throws ReflectiveOperationException {
        Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
        return (Constructor<?>) factory.getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                .invoke(factory.getMethod("getReflectionFactory").invoke(null), type, Object.class.getConstructor());
    }
}
