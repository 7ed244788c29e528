package io.tiercel.api;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;

/**
 * Captures a generic type, which a {@code Class} cannot: {@code new TypeToken<List<User>>() {}}. Immutable.
 *
 * @param <T> the captured type
 */
public abstract class TypeToken<T> {
    private final Type type;

    /**
     * Captures the type argument of the direct subclass.
     *
     * @throws IllegalArgumentException if the subclass gives none
     */
    protected TypeToken() {
        if (!(getClass().getGenericSuperclass() instanceof ParameterizedType parent)
                || !parent.getRawType().equals(TypeToken.class)) {
            throw new IllegalArgumentException(
                    "a TypeToken needs its type argument, as in new TypeToken<List<User>>() {}");
        }
        this.type = parent.getActualTypeArguments()[0];
    }

    /** Returns the captured type. */
    public final Type type() {
        return type;
    }

    @Override
    public String toString() {
        return type.getTypeName();
    }
}
