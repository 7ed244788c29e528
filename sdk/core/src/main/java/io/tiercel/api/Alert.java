package io.tiercel.api;

/**
 * A condition that needs an operator's attention, or the end of one. A condition is reported once when it begins and
 * once when it ends. {@link Kind#STALE_ENTRY}, {@link Kind#DATA_LOSS} and {@link Kind#BINLOG_CLEARED} are events, and have no end.
 *
 * @param subject a cache, a server's address, the client's name, a binlog reader or an entry's Redis key
 * @param firing false if the condition has ended
 * @param message the measurement, as one line with no secret and no cached value
 */
public record Alert(Kind kind, String subject, boolean firing, String message) {
    /** The condition. The kinds from {@link #KEY_SURGE} to {@link #MONITOR_BLIND} require {@code monitorRedis()}. */
    public enum Kind {
        /** Under 80% of a busy cache's reads are hits. */
        LOW_HIT_RATE,
        /** A server's key count is up by over 50%. */
        KEY_SURGE,
        /** A server runs over twice as many commands a second as before. */
        COMMAND_SURGE,
        /** A server uses over 80% of {@code maxmemory}. */
        MEMORY_HIGH,
        /** A server has over 80% of {@code maxclients} connected. */
        CONNECTIONS_HIGH,
        /** A server ran over 10 commands slower than 1 ms in a minute. */
        SLOW_COMMANDS,
        /** A server's settings prevent a measurement, as when its slow log threshold is above 1 ms. */
        MONITOR_BLIND,
        /** A primary cannot be reached, or the bus is silent. */
        REDIS_DOWN,
        /** Invalidations wait to reach Redis. */
        INVALIDATIONS_PENDING,
        /** A write-behind queue has dead letters. */
        DEAD_LETTERS,
        /** A binlog reader that shares the client's registry is over 10 s behind. */
        BINLOG_LAG,
        /** Such a reader could not determine which rows changed, and cleared caches. */
        BINLOG_CLEARED,
        /** The auditor found an entry that differs from the database. */
        STALE_ENTRY,
        /** A server that holds data with no other copy has restarted or failed over, and has or may have lost writes. */
        DATA_LOSS,
        /** A write-behind queue's oldest write has waited for over 10 s. */
        QUEUE_STALLED,
        /** A server has evicted keys in the last 5 minutes, while this client keeps data with no other copy. */
        KEYS_EVICTED
    }
}
