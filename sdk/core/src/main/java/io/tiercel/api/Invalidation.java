package io.tiercel.api;

/** The progress of an invalidation when its call returned. */
public enum Invalidation {
    /**
     * It has been applied on this node and in Redis, which has published it to the other nodes; they apply it
     * asynchronously. Also the result on a client without Redis.
     */
    DONE,
    /**
     * It has been applied on this node, but Redis was unavailable. It is retried until the client is closed, and other
     * nodes may serve the old value in the meantime.
     */
    QUEUED,
    /** It has not been applied yet, and waits for the end of this thread's {@linkplain Cache##scopes write scope}. */
    DEFERRED
}
