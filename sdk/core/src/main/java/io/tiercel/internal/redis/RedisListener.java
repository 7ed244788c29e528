package io.tiercel.internal.redis;

import java.util.function.Consumer;

/** Receives bus messages and connection events. */
public interface RedisListener {
    /** How a server that has just been connected to relates to the one that was at its address before. */
    enum Continuity {
        /** The same process, which has been a primary throughout. */
        UNINTERRUPTED,
        OTHER_PROCESS,
        UNKNOWN
    }

    /** Called for each bus message, on the subscription's thread. */
    default void onMessage(byte[] message) {}

    /**
     * Called before new connections to {@code primary} are used; it may be a new process that has lost writes. If this
     * throws, the connections are discarded and the attempt is repeated.
     *
     * @param executor executes an operation on the new connections
     */
    default void beforeConnect(Primary primary, Continuity continuity, Consumer<RedisOp> executor) {}

    /** Called once the new connections to a primary are in use. */
    default void afterConnect() {}
}
