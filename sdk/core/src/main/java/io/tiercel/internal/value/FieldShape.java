package io.tiercel.internal.value;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedCollection;
import java.util.SortedMap;
import java.util.TreeMap;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.type.TypeFactory;

/**
 * Describes types by their fields, with one line for each reachable type. Types refer to each other by line index.
 * The names of users' classes are omitted, so moving a class keeps its entries, and two services can each declare
 * their own.
 */
final class FieldShape {
    private static final int MAX_GENERIC_DEPTH = 32;
    private static final int MAX_TYPES = 10_000;

    private final List<JavaType> reachedTypes = new ArrayList<>();
    private final Map<JavaType, Integer> typeIndexes = new HashMap<>();

    private FieldShape() {}

    static String describeTypes(SequencedCollection<JavaType> roots) {
        TypeFactory typeFactory = TypeFactory.createDefaultInstance();
        FieldShape shape = new FieldShape();
        StringBuilder text = new StringBuilder();
        roots.forEach(root -> text.append(shape.registerType(root)).append(' '));
        for (int index = 0; index < shape.reachedTypes.size(); index++) {
            JavaType type = shape.reachedTypes.get(index);
            text.append('\n').append(getTypeLabel(type.getRawClass()));
            getMemberTypes(type, typeFactory)
                    .forEach((name, member) -> text.append(" " + name + "=" + shape.registerType(member)));
        }
        return text.append('\n').toString();
    }

    /** Returns the types directly within {@code type}, by name: elements, stored fields, permitted subclasses. */
    static SortedMap<String, JavaType> getMemberTypes(JavaType type, TypeFactory typeFactory) {
        SortedMap<String, JavaType> members = new TreeMap<>();
        Class<?> rawClass = type.getRawClass();
        if (rawClass.isEnum()) {
            return members;
        }
        if (type.getKeyType() != null) {
            members.put("<key>", type.getKeyType());
        }
        if (type.getContentType() != null) {
            members.put("<element>", type.getContentType());
        }
        for (var field : Classes.getInstanceFields(rawClass)) {
            if (Classes.isStored(field)) {
                JavaType owner = type.findSuperType(field.getDeclaringClass());
                members.putIfAbsent(
                        field.getName(), typeFactory.resolveMemberType(field.getGenericType(), owner.getBindings()));
            }
        }
        for (Class<?> subclass : Classes.getPermittedSubclasses(rawClass)) {
            String name = "<" + subclass.getSimpleName() + ">";
            members.put(
                    members.containsKey(name) ? subclass.getName() : name, specializeType(type, subclass, typeFactory));
        }
        return members;
    }

    static JavaType specializeType(JavaType type, Class<?> subclass, TypeFactory typeFactory) {
        try {
            return typeFactory.constructSpecializedType(type, subclass, true);
        } catch (IllegalArgumentException _) {
            // The subclass binds other type arguments.
            return typeFactory.constructType(subclass);
        }
    }

    /** Returns the index of {@code type}, and appends it to {@code reachedTypes} if it is new. */
    private int registerType(JavaType type) {
        return typeIndexes.computeIfAbsent(type, _ -> {
            if (reachedTypes.size() == MAX_TYPES || isDeeperThan(type, MAX_GENERIC_DEPTH)) {
                throw new UnsupportedTypeException("it reaches over " + MAX_TYPES
                        + " types, or type arguments nested over " + MAX_GENERIC_DEPTH + " deep. Cache a simpler type");
            }
            reachedTypes.add(type);
            return reachedTypes.size() - 1;
        });
    }

    private static boolean isDeeperThan(JavaType type, int depth) {
        return type.getBindings().getTypeParameters().stream()
                .anyMatch(argument -> depth == 0 || isDeeperThan(argument, depth - 1));
    }

    private static String getTypeLabel(Class<?> type) {
        if (type.isArray()) {
            return "array";
        }
        if (Classes.isJdk(type)) {
            return type.getName();
        }
        if (!type.isEnum()) {
            return "object";
        }
        // In declaration order, because a codec may store the ordinal.
        return Arrays.stream(type.getEnumConstants())
                .map(constant -> ((Enum<?>) constant).name())
                .toList()
                .toString();
    }
}
