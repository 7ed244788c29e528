package io.tiercel.contract;

import static io.tiercel.TestSupport.newPoller;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.RedisNamespace;
import io.tiercel.internal.format.EntryHeader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.UnifiedJedis;

/** Finds resources that remain although no call is running. */
final class InvariantChecker {
    /** Allows for background work, such as an unlock. A leaked lease lasts 40 s, so it cannot expire meanwhile. */
    private static final Duration QUIESCENCE_TIMEOUT = Duration.ofSeconds(10);

    private static final long NO_TTL = -1;

    /** The exceptions in docs/format.md. */
    private static final Pattern PERSISTENT_KEY =
            Pattern.compile("tiercel#queue:\\{[^}]+}:(order|writes|dead|state|batch|batch-lock|watched)");

    /** The lock of a slow load, and the lock of a key in strong mode. */
    private static final Pattern ENTRY_LOCK_KEY = Pattern.compile("tiercel#(lock:load|rwlock):.*");

    enum LeakKind {
        IN_FLIGHT_LOAD,
        PERMIT,
        LEASE,
        LOCK,
        KEY_WITHOUT_TTL
    }

    /** @param location a node's name, or a Redis key without the namespace's prefix */
    record Leak(LeakKind kind, String location) {}

    private final List<CacheNode> nodes;
    private final @Nullable RedisNamespace namespace;

    InvariantChecker(List<CacheNode> nodes, @Nullable RedisNamespace namespace) {
        this.nodes = nodes;
        this.namespace = namespace;
    }

    void assertNoLeaks() {
        assertNoLeaks(QUIESCENCE_TIMEOUT);
    }

    void assertNoLeaks(Duration timeout) {
        newPoller()
                .pollInSameThread()
                .atMost(timeout)
                .untilAsserted(() -> assertThat(findLeaks()).as("leaks").isEmpty());
    }

    List<Leak> findLeaks() {
        List<Leak> leaks = new ArrayList<>();
        for (CacheNode node : nodes) {
            if (CacheInternals.countInFlightLoads(node.cache()) != 0) {
                leaks.add(new Leak(LeakKind.IN_FLIGHT_LOAD, node.name()));
            }
            if (CacheInternals.countPermitsInUse(node.client(), node.cache()) != 0
                    || CacheInternals.countLeaseSlotsInUse(node.client()) != 0) {
                leaks.add(new Leak(LeakKind.PERMIT, node.name()));
            }
        }
        if (namespace != null) {
            namespace.findKeys("*").forEach(key -> leaks.addAll(findKeyLeaks(namespace, key)));
        }
        return leaks;
    }

    private static List<Leak> findKeyLeaks(RedisNamespace namespace, String key) {
        List<Leak> leaks = new ArrayList<>();
        UnifiedJedis jedis = namespace.getJedis();
        String name = key.substring(namespace.getKey("").length());
        if (jedis.pttl(key) == NO_TTL && !PERSISTENT_KEY.matcher(name).matches()) {
            leaks.add(new Leak(LeakKind.KEY_WITHOUT_TTL, name));
        }
        if (ENTRY_LOCK_KEY.matcher(name).matches()) {
            leaks.add(new Leak(LeakKind.LOCK, name));
        }
        if (!name.startsWith("tiercel#")) {
            EntryHeader header = EntryHeader.read(jedis.getrange(key.getBytes(UTF_8), 0, EntryHeader.SIZE - 1));
            if (header != null && header.isLeased()) {
                leaks.add(new Leak(LeakKind.LEASE, name));
            }
        }
        return leaks;
    }
}
