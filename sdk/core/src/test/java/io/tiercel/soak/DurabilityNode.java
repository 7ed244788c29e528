package io.tiercel.soak;

import static io.tiercel.TestSupport.awaitHealthy;
import static java.util.stream.Collectors.toMap;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import java.time.Duration;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;

/** One deploy of a node, whose values all have one of two shapes. Its methods take and return a value's version. */
final class DurabilityNode<V> {
    final CacheClient client;

    private final LongFunction<V> toValue;
    private final ToLongFunction<V> toVersion;
    final Cache<String, V> sessions;
    final Cache<String, V> registers;
    final Cache<Integer, V> queued;
    final Cache<Long, String> unrelatedCache;

    enum Kind {
        PLAIN
    }

    enum ExtendedKind {
        ADDED,
        PLAIN
    }

    record OldShape(long version, Kind kind, String removed) {}

    record NewShape(int added, ExtendedKind kind, long version) {}

    private DurabilityNode(
            String uri, QueuedTable table, Class<V> type, LongFunction<V> toValue, ToLongFunction<V> toVersion) {
        this.client = awaitHealthy(CacheClient.builder()
                .redis(uri)
                .redisTimeout(Duration.ofSeconds(1))
                .build());
        this.toValue = toValue;
        this.toVersion = toVersion;
        Duration ttl = Duration.ofHours(6);
        this.sessions = client.cache("soak:session", String.class, type)
                .ttl(ttl)
                .sliding()
                .build();
        this.registers =
                client.cache("soak:register", String.class, type).ttl(ttl).build();
        this.unrelatedCache = client.cache("soak:unrelated", Long.class, String.class)
                .ttl(ttl)
                .loader(_ -> "row")
                .build();
        // With no L1 a read must be current, whichever node has made the write.
        this.queued = client.cache("soak:queued", Integer.class, type)
                .ttl(ttl)
                .localSize(0)
                .loader(key -> toValue.apply(table.readVersion(key)))
                .writeBehind((values, _) -> table.writeVersions(values.entrySet().stream()
                        .collect(toMap(Map.Entry::getKey, row -> toVersion.applyAsLong(row.getValue())))))
                .build();
    }

    static DurabilityNode<?> start(String uri, QueuedTable table, boolean hasNewShape) {
        return hasNewShape
                ? new DurabilityNode<>(
                        uri,
                        table,
                        NewShape.class,
                        version -> new NewShape(1, ExtendedKind.PLAIN, version),
                        NewShape::version)
                : new DurabilityNode<>(
                        uri,
                        table,
                        OldShape.class,
                        version -> new OldShape(version, Kind.PLAIN, ""),
                        OldShape::version);
    }

    V createValue(long version) {
        return toValue.apply(version);
    }

    /** Returns -1 for no value. */
    long getVersion(V value) {
        return value == null ? -1 : toVersion.applyAsLong(value);
    }
}
