package io.tiercel.api;

/** A load, a lock acquisition or a flush exceeded its timeout. A loader that timed out may still be running. */
public final class DeadlineException extends CacheException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception. */
    public DeadlineException(String message) {
        super(message);
    }
}
