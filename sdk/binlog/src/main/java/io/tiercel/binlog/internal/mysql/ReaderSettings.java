package io.tiercel.binlog.internal.mysql;

import io.tiercel.binlog.internal.cdc.MappingSet;
import java.security.SecureRandom;
import java.time.Duration;

/** An immutable copy of a binlog reader's options. */
public record ReaderSettings(MappingSet mappings, Endpoint endpoint, long serverId, Duration checkpointInterval) {
    /** A replica's server id is an unsigned 32-bit integer. */
    public static final long MAX_SERVER_ID = 0xFFFF_FFFFL;

    /** Returns a random id in the upper half of the range, where manually assigned ids are rare. */
    public static long generateServerId() {
        return new SecureRandom().nextLong(MAX_SERVER_ID / 2, MAX_SERVER_ID);
    }
}
