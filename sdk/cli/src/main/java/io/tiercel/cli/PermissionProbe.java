package io.tiercel.cli;

import java.util.ArrayList;
import java.util.List;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Sends the commands that each feature uses, in forms that cannot modify data: each is a read, names a nonexistent key,
 * or has an argument that Redis rejects. Redis checks the ACL first in all three cases.
 */
enum PermissionProbe {
    CACHING(
            "caching",
            "TIME, MGET @key, GET @key, GETRANGE @key 0 0, EXISTS @key, PTTL @key, SET @key x XX, SETRANGE @key -1 x,"
                    + " PEXPIRE @key 1, DEL @key, UNLINK @key, SCAN 0 COUNT 1, EVAL return 0, EVALSHA 0 0,"
                    + " ZADD @key XX 0 x, ZREM @key x, ZRANGEBYSCORE @key 0 0, PUBLISH @bus x, PING, SUBSCRIBE @bus"),
    LOCKS(
            "locks",
            "HINCRBY @key x x, HEXISTS @key x, HGET @key x, HDEL @key x, HSET @key x x x, HKEYS @key, SCRIPT LOAD ("),
    TAGS("tags", "ZSCORE @key x, ZREVRANGE @key 0 0, ZREVRANGEBYSCORE @key 0 0, ZREMRANGEBYSCORE @key 0 0"),
    BLOOM_FILTERS("Bloom filters", "GETBIT @key 0, SETBIT @key x x, HGETALL @key"),
    WRITE_BEHIND(
            "write-behind",
            "XADD @key NOMKSTREAM * x x, XDEL @key 0, XRANGE @key - +, XREVRANGE @key + -, HLEN @key, HMGET @key x,"
                    + " XTRIM @key MINID 0, HSCAN @key 0, HGETALL @key, INFO memory"),
    RANKINGS("rankings", "ZINCRBY @key x x, ZSCORE @key x, ZREVRANK @key x, ZREVRANGE @key 0 0"),
    COUNTERS("counters", "INCRBY @key x");

    final String feature;

    private final String commandLines;

    PermissionProbe(String feature, String commandLines) {
        this.feature = feature;
        this.commandLines = commandLines;
    }

    /** Returns the commands that are denied, by a command rule or by a rule for Tiercel's keys or channels. */
    List<Command> findDeniedCommands(PrimaryServer server, KeySpace keys, int database) {
        String key = Utf8.decode(keys.getInternalKey("doctor"));
        String busChannel = keys.getNamespace() + "bus:" + database
                + (server.primary.id().isEmpty() ? "" : ":" + server.primary.id());
        List<Command> deniedCommands = new ArrayList<>();
        // A dedicated connection, because a subscribed one accepts no other commands.
        try (Jedis jedis = server.openConnection()) {
            for (String commandLine : commandLines.split(", ", -1)) {
                List<String> tokens = List.of(commandLine
                        .replace("@key", key)
                        .replace("@bus", busChannel)
                        .split(" ", -1));
                Command command = Command.valueOf(tokens.getFirst());
                try {
                    jedis.sendCommand(command, tokens.stream().skip(1).toArray(String[]::new));
                } catch (JedisDataException e) {
                    if (PrimaryServer.isCommandDenied(e)) {
                        deniedCommands.add(command);
                    }
                }
            }
        }
        return deniedCommands;
    }
}
