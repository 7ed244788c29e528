package io.tiercel.api;

/**
 * A call that requires Redis could not reach it, or was rejected by it. A write that throws this may still have been
 * applied. Of a cache's reads, only those require Redis for which it may hold the only current value.
 */
public final class UnavailableException extends CacheException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception. */
    public UnavailableException(String message) {
        super(message);
    }
}
