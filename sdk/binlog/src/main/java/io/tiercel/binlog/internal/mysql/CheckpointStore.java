package io.tiercel.binlog.internal.mysql;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.Health;
import io.tiercel.api.UnavailableException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores a reader's position in the same Redis as the entries, so that restoring a snapshot rolls back both. */
public final class CheckpointStore {
    private static final Logger LOG = LoggerFactory.getLogger(CheckpointStore.class);
    private static final Duration TTL = Duration.ofDays(30);

    /** A client can build each cache name only once, and may have any number of readers during its lifetime. */
    private static final Map<CacheClient, Cache<String, String>> CACHES = new WeakHashMap<>();

    private final CacheClient client;
    private final String readerName;
    private @Nullable BinlogPosition localCheckpoint;
    private boolean saveFailureLogged;

    public CheckpointStore(CacheClient client, String readerName) {
        this.client = client;
        this.readerName = readerName;
    }

    public static Cache<String, String> getCache(CacheClient client) {
        synchronized (CACHES) {
            return CACHES.computeIfAbsent(
                    client,
                    _ -> client.cache("tiercel:binlog", String.class, String.class)
                            .ttl(TTL)
                            .localSize(0)
                            .build());
        }
    }

    /** Returns empty if there is no checkpoint, or this version cannot parse it. */
    Optional<BinlogPosition> loadCheckpoint() {
        if (client.health().primaries() == 0) {
            return Optional.ofNullable(localCheckpoint);
        }
        boolean inSyncBeforeRead = isRedisInSync();
        String stored = getCache(client).getIfPresent(readerName);
        // getIfPresent also returns null during an outage, which must not be treated as a lost checkpoint.
        if (stored == null && !(inSyncBeforeRead && isRedisInSync())) {
            throw new UnavailableException("cannot load the checkpoint of reader " + readerName
                    + ": Redis is unavailable, or invalidations are pending");
        }
        return Optional.ofNullable(stored).flatMap(BinlogPosition::parse);
    }

    private boolean isRedisInSync() {
        Health health = client.health();
        return health.primariesUp() == health.primaries() && health.pendingInvalidations() == 0;
    }

    /** Skips the save while the client is retrying invalidations, which may include a second delete. */
    void saveCheckpoint(BinlogPosition position) {
        if (client.health().primaries() == 0) {
            localCheckpoint = position;
        } else if (isRedisInSync()) {
            try {
                getCache(client).put(readerName, position.toString());
                saveFailureLogged = false;
            } catch (UnavailableException e) {
                if (!saveFailureLogged) {
                    LOG.warn(
                            "Reader {} cannot save its checkpoint, and continues reading: {}",
                            readerName,
                            e.getMessage());
                }
                saveFailureLogged = true;
            }
        }
    }
}
