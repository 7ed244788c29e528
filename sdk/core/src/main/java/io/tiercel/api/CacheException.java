package io.tiercel.api;

import org.jspecify.annotations.Nullable;

/**
 * A call could not be completed. If a loader, a writer or other user code failed, its exception is the cause. The
 * throwing method specifies the resulting state.
 */
public class CacheException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Creates an exception with no cause. */
    public CacheException(String message) {
        super(message);
    }

    /** Creates an exception with a cause. */
    public CacheException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
