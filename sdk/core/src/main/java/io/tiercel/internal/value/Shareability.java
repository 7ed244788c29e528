package io.tiercel.internal.value;

import java.util.HashSet;
import java.util.Set;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.type.TypeFactory;

/** Whether callers can share an instance of a type once it is frozen. Ordered from least to most restrictive. */
enum Shareability {
    ALWAYS,
    /** A record contains collections, and only an instance shows whether its constructor keeps them unmodifiable. */
    IF_FROZEN,
    NEVER;

    /** The types in {@code java.util} for which {@link Freezer} has an unmodifiable form. */
    private static final Set<String> CONTAINER_TYPES = Set.of(
            "Optional", "Collection", "List", "Set", "SortedSet", "NavigableSet", "Map", "SortedMap", "NavigableMap");

    static Shareability of(JavaType type) {
        return of(type, TypeFactory.createDefaultInstance(), new HashSet<>());
    }

    private static Shareability of(JavaType type, TypeFactory typeFactory, Set<JavaType> visited) {
        Class<?> rawClass = type.getRawClass();
        if (!visited.add(type) || Immutability.isImmutableType(rawClass)) {
            return ALWAYS;
        }
        boolean container =
                rawClass.getPackageName().equals("java.util") && CONTAINER_TYPES.contains(rawClass.getSimpleName());
        boolean sealedInterface = rawClass.isInterface() && rawClass.isSealed() && !Classes.isJdk(rawClass);
        if (!container && !rawClass.isRecord() && !sealedInterface) {
            return NEVER;
        }
        Shareability strictest = container ? ALWAYS : IF_FROZEN;
        for (JavaType member : FieldShape.getMemberTypes(type, typeFactory).values()) {
            Shareability shareability = of(member, typeFactory, visited);
            strictest = shareability.compareTo(strictest) > 0 ? shareability : strictest;
        }
        return strictest;
    }
}
