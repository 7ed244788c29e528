package io.tiercel.testkit;

/** What a server says about its part in replication. */
final class Replication {
    private Replication() {}

    static boolean isPrimary(RedisServer server) {
        return field(server, "role").equals("master");
    }

    static boolean follows(RedisServer replica, RedisServer primary) {
        return field(replica, "master_port").equals(String.valueOf(primary.port()));
    }

    /** Waits until the replica is linked to the primary and holds all that was written before this call. */
    static void awaitCopy(RedisServer replica, RedisServer primary) {
        long written = offset(primary);
        Waits.until(
                replica + " to catch up with " + primary,
                () -> follows(replica, primary)
                        && field(replica, "master_link_status").equals("up")
                        && offset(replica) >= written);
    }

    private static long offset(RedisServer server) {
        return Long.parseLong(field(server, "master_repl_offset"));
    }

    private static String field(RedisServer server, String name) {
        return server.call(jedis -> jedis.info("replication"))
                .lines()
                .filter(line -> line.startsWith(name + ":"))
                .map(line -> line.substring(name.length() + 1))
                .findFirst()
                .orElse("");
    }
}
