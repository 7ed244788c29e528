package io.tiercel.internal.value;

import io.tiercel.internal.model.Checks;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** Reports why a type cannot be stored, and the remedy. {@link ValueType} adds the cache's name for the user. */
final class UnsupportedTypeException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    UnsupportedTypeException(String message) {
        this(message, null);
    }

    UnsupportedTypeException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    IllegalArgumentException toIllegalArgument(String cacheName, Type type) {
        String problem = "values of type " + type.getTypeName() + " cannot be stored: " + getMessage();
        return new IllegalArgumentException(Checks.ofCache(cacheName).formatMessage(problem), getCause());
    }
}
