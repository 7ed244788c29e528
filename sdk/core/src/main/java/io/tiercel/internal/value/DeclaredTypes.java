package io.tiercel.internal.value;

import static java.lang.invoke.MethodType.methodType;

import java.io.Serializable;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.List;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.type.TypeFactory;

/** Resolves a cache's declared value type, and rejects one that does not determine the class to decode. */
final class DeclaredTypes {
    private DeclaredTypes() {}

    static JavaType resolveForJson(Type type, TypeFactory typeFactory) {
        if (type.equals(Object.class) || type.equals(Serializable.class)) {
            throw new UnsupportedTypeException(
                    "other nodes cannot determine which class to instantiate. Declare a concrete class");
        }
        requireComplete(type);
        return resolveType(type, typeFactory);
    }

    /** A codec determines the class to instantiate, so the type may be incomplete. */
    static JavaType resolveForCodec(Type type) {
        return resolveType(type, TypeFactory.createDefaultInstance());
    }

    private static JavaType resolveType(Type type, TypeFactory typeFactory) {
        if (type.equals(void.class) || type.equals(Void.class)) {
            throw new UnsupportedTypeException("it has no values. Declare the class that the loader returns");
        }
        return typeFactory.constructType(
                type instanceof Class<?> rawClass ? methodType(rawClass).wrap().returnType() : type);
    }

    private static void requireComplete(Type type) {
        switch (type) {
            case TypeVariable<?> _ ->
                throw new UnsupportedTypeException("the type variable " + type
                        + " is unknown at run time. Create the TypeToken where the actual type is known");
            case Class<?> rawClass when rawClass.isArray() -> requireComplete(rawClass.getComponentType());
            case Class<?> rawClass
            when rawClass.getTypeParameters().length > 0 ->
                throw new UnsupportedTypeException(rawClass.getName()
                        + " lacks its type arguments. Pass a TypeToken, such as new TypeToken<List<User>>() {}");
            case GenericArrayType array -> requireComplete(array.getGenericComponentType());
            case WildcardType wildcard -> requireComplete(wildcard.getUpperBounds()[0]);
            case ParameterizedType generic ->
                List.of(generic.getActualTypeArguments()).forEach(DeclaredTypes::requireComplete);
            default -> {}
        }
    }
}
