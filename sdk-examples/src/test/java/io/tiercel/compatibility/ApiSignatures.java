package io.tiercel.compatibility;

import static java.util.stream.Collectors.joining;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.Collection;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Lists what a program can compile and link against, one fact a line. A release is compatible with an earlier one if it
 * has all of its lines. Run {@link #main} to record a new release.
 */
final class ApiSignatures {
    private static final Set<String> EXPORTED_PACKAGES =
            Set.of("io.tiercel", "io.tiercel.api", "io.tiercel.binlog", "io.tiercel.canal", "io.tiercel.testkit");

    /** Users implement these, so a new abstract method is a break. */
    private static final Set<String> EXTENSION_POINTS = Set.of("io.tiercel.api.Codec", "io.tiercel.api.TypeToken");

    private ApiSignatures() {}

    public static void main(String[] args) {
        listCurrentSignatures().forEach(System.out::println);
    }

    static SortedSet<String> listCurrentSignatures() {
        return listSignatures(new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests()).importPackages("io.tiercel").stream()
                        .filter(type -> EXPORTED_PACKAGES.contains(type.getPackageName()))
                        .<Class<?>>map(JavaClass::reflect)
                        .filter(ApiSignatures::isAccessible)
                        .toList());
    }

    static SortedSet<String> listSignatures(Collection<Class<?>> types) {
        SortedSet<String> signatures = new TreeSet<>();
        for (Class<?> type : types) {
            Stream.concat(describeType(type), describeMembers(type))
                    .forEach(fact -> signatures.add(type.getName() + " " + fact));
        }
        return signatures;
    }

    private static boolean isAccessible(Class<?> type) {
        return isAccessible(type.getModifiers())
                && (type.getEnclosingClass() == null || isAccessible(type.getEnclosingClass()));
    }

    private static boolean isAccessible(int modifiers) {
        return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
    }

    private static Stream<String> describeType(Class<?> type) {
        String kind = type.isInterface() ? "interface" : type.isEnum() ? "enum" : type.isRecord() ? "record" : "class";
        Stream.Builder<String> facts = Stream.builder();
        facts.add("is " + kind + describeTypeParameters(type.getTypeParameters()));
        if (!Modifier.isFinal(type.getModifiers()) && !type.isSealed()) {
            facts.add("is extensible");
        }
        if (type.isAnnotationPresent(FunctionalInterface.class) || EXTENSION_POINTS.contains(type.getName())) {
            facts.add("has abstract methods "
                    + Stream.of(type.getMethods())
                            .filter(method -> Modifier.isAbstract(method.getModifiers()))
                            .map(Method::getName)
                            .sorted()
                            .toList());
        }
        Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .filter(supertype -> supertype != Object.class && isAccessible(supertype))
                .forEach(supertype -> facts.add("extends " + supertype.getName()));
        return facts.build();
    }

    private static Stream<String> describeMembers(Class<?> type) {
        Stream<String> executables = Stream.<Executable[]>of(
                        type.getDeclaredConstructors(), type.getDeclaredMethods(), type.getMethods())
                .flatMap(Stream::of)
                .filter(member -> isAccessible(member.getModifiers()) && !member.isSynthetic())
                .filter(member -> member.getDeclaringClass().getName().startsWith("io.tiercel"))
                .map(ApiSignatures::describeExecutable);
        return Stream.concat(executables, Stream.of(type.getFields()).map(ApiSignatures::describeField));
    }

    private static String describeField(Field field) {
        return describeModifiers(field.getModifiers()) + field.getGenericType().getTypeName() + " " + field.getName();
    }

    private static String describeExecutable(Executable member) {
        String name = member instanceof Method method
                ? method.getGenericReturnType().getTypeName() + " " + method.getName()
                : "new";
        Type[] exceptions = member.getGenericExceptionTypes();
        return describeModifiers(member.getModifiers())
                + (describeTypeParameters(member.getTypeParameters()) + " " + name).strip()
                + "(" + joinNames(member.getGenericParameterTypes()) + (member.isVarArgs() ? "..." : "") + ")"
                + (exceptions.length == 0 ? "" : " throws " + joinNames(exceptions));
    }

    private static String describeModifiers(int modifiers) {
        return Modifier.toString(modifiers & (Modifier.PUBLIC | Modifier.PROTECTED | Modifier.STATIC)) + " ";
    }

    private static String describeTypeParameters(TypeVariable<?>[] parameters) {
        return parameters.length == 0
                ? ""
                : Stream.of(parameters)
                        .map(parameter -> parameter.getName() + " extends " + joinNames(parameter.getBounds()))
                        .collect(joining(", ", " <", ">"));
    }

    private static String joinNames(Type[] types) {
        return Stream.of(types).map(Type::getTypeName).collect(joining(", "));
    }
}
