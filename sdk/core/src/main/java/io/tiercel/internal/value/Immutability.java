package io.tiercel.internal.value;

import java.lang.reflect.Modifier;
import java.nio.charset.Charset;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Proves from a class alone that nothing reachable from an instance can change. */
final class Immutability {
    /** Simple class names by package, in addition to {@code java.time} and the charsets. */
    private static final Map<String, Set<String>> JDK_VALUE_TYPES = Map.of(
            "java.lang",
                    Set.of("String", "Boolean", "Character", "Byte", "Short", "Integer", "Long", "Float", "Double"),
            "java.math", Set.of("BigInteger", "BigDecimal"),
            "java.net", Set.of("URI", "InetAddress", "Inet4Address", "Inet6Address"),
            "java.util", Set.of("UUID", "Currency", "Locale", "OptionalInt", "OptionalLong", "OptionalDouble"),
            "java.util.regex", Set.of("Pattern"));

    private Immutability() {}

    /** Whether every object assignable to {@code type} is deeply immutable. */
    static boolean isImmutableType(Class<?> type) {
        return isImmutableType(type, new HashSet<>());
    }

    /** Whether instances of exactly this class, ignoring its subclasses, are deeply immutable. */
    static boolean isImmutableClass(Class<?> type) {
        return isScalar(type) || hasImmutableFields(type, new HashSet<>());
    }

    /** Whether {@code type} is immutable and is not traversed: a primitive, an enum or a JDK value type. */
    static boolean isScalar(Class<?> type) {
        if (type.isPrimitive() || Enum.class.isAssignableFrom(type)) {
            return true;
        }
        if (!Classes.isJdk(type) || type.isArray()) {
            return false;
        }
        String packageName = type.getPackageName();
        return JDK_VALUE_TYPES.getOrDefault(packageName, Set.of()).contains(type.getSimpleName())
                || (packageName.equals("java.time") && !type.isInterface() && !Throwable.class.isAssignableFrom(type))
                || Charset.class.isAssignableFrom(type);
    }

    /** A type in {@code visited} is assumed to be immutable, which ends the recursion on a cyclic type. */
    private static boolean isImmutableType(Class<?> type, Set<Class<?>> visited) {
        if (isScalar(type) || !visited.add(type)) {
            return true;
        }
        return (type.isSealed() || Modifier.isFinal(type.getModifiers()))
                && Classes.getPermittedSubclasses(type).stream()
                        .allMatch(subclass -> isImmutableType(subclass, visited))
                && hasImmutableFields(type, visited);
    }

    private static boolean hasImmutableFields(Class<?> type, Set<Class<?>> visited) {
        return Classes.hasOnlyUserFields(type)
                && Classes.getInstanceFields(type).stream()
                        .allMatch(field ->
                                Modifier.isFinal(field.getModifiers()) && isImmutableType(field.getType(), visited));
    }
}
