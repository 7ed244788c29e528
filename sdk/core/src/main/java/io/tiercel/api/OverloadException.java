package io.tiercel.api;

/**
 * A call was rejected to protect the database or this process, by a concurrency limit, a rate limit, a circuit breaker
 * or a full queue. It can be retried later.
 */
public final class OverloadException extends CacheException {
    private static final long serialVersionUID = 1L;

    /** Creates the exception. */
    public OverloadException(String message) {
        super(message);
    }
}
