package io.tiercel.cli;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.params.ScanParams;
import redis.clients.jedis.resps.ScanResult;

/**
 * The kinds of data with no other copy that a deployment holds, under any key prefix. It covers all primaries together,
 * because on Cluster one of them records a cache's storage mode, and all of them hold its entries.
 *
 * @param complete false if a scan failed or reached its limit, so that other kinds may exist
 */
record RedisOnlyInventory(Set<Kind> kinds, boolean complete) {
    private static final int PAGE_SIZE = 1000;
    private static final int MAX_PAGES_PER_PRIMARY = 2000;

    enum Kind {
        PUT_VALUES("storage:", "sessions and other put values"),
        COUNTERS("counter:", "counters"),
        RANKINGS("ranking:", "rankings"),
        QUEUED_WRITES("queue:", "queued writes");

        final String description;

        private final String keyInfix;

        Kind(String path, String description) {
            this.keyInfix = KeySpace.UNPREFIXED.getNamespace() + path;
            this.description = description;
        }
    }

    /** Never throws: other checks report a server that is unreachable or denies {@code SCAN}. */
    static RedisOnlyInventory scanPrimaries(List<PrimaryServer> servers) {
        Set<Kind> kinds = EnumSet.noneOf(Kind.class);
        boolean complete = true;
        for (PrimaryServer server : servers) {
            try (Jedis jedis = server.openConnection()) {
                complete &= scanPrimary(jedis, kinds);
            } catch (JedisException _) {
                complete = false;
            }
        }
        return new RedisOnlyInventory(kinds, complete);
    }

    /** Adds to {@code kinds}, and returns whether the scan reached its end. */
    private static boolean scanPrimary(Jedis jedis, Set<Kind> kinds) {
        ScanParams params = new ScanParams().count(PAGE_SIZE).match("*" + KeySpace.UNPREFIXED.getNamespace() + "*");
        String cursor = ScanParams.SCAN_POINTER_START;
        for (int pageCount = 0; pageCount < MAX_PAGES_PER_PRIMARY; pageCount++) {
            ScanResult<String> page = jedis.scan(cursor, params);
            for (Kind kind : Kind.values()) {
                if (page.getResult().stream().anyMatch(key -> key.contains(kind.keyInfix))) {
                    kinds.add(kind);
                }
            }
            if (page.isCompleteIteration()) {
                return true;
            }
            cursor = page.getCursor();
        }
        return false;
    }
}
