package io.tiercel.internal.monitoring;

import static java.util.stream.Collectors.toMap;

import io.tiercel.internal.model.Bytes;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/** One server's reply to {@code INFO}. A missing field, as on managed services, reads as zero or empty. */
public record ServerInfo(Map<String, String> fields) {
    private static final Pattern DATABASE = Pattern.compile("db\\d+");
    private static final Pattern KEYS = Pattern.compile("keys=(\\d{1,18})");
    private static final Pattern NUMBER = Pattern.compile("\\d{1,18}");

    /** Returns null if the server rejects {@code INFO}. */
    public static @Nullable ServerInfo read(ServerProbe server) {
        Object reply = server.execute(Command.INFO);
        return reply == null ? null : parseReply(reply);
    }

    static ServerInfo parseReply(Object reply) {
        return new ServerInfo(Bytes.toText(reply)
                .lines()
                .map(line -> line.split(":", 2))
                .filter(field -> field.length == 2)
                .collect(toMap(field -> field[0], field -> field[1], (_, last) -> last)));
    }

    public String getText(String field) {
        return fields.getOrDefault(field, "");
    }

    public long getLong(String field) {
        return NUMBER.matcher(getText(field)).matches() ? Long.parseLong(getText(field)) : 0;
    }

    /** Returns the key count of all databases, because they share the server's memory. */
    public long getKeyCount() {
        return fields.keySet().stream()
                .filter(DATABASE.asMatchPredicate())
                .map(database -> KEYS.matcher(getText(database)))
                .filter(Matcher::lookingAt)
                .mapToLong(keys -> Long.parseLong(keys.group(1)))
                .sum();
    }

    public long getUsedMemory() {
        return getLong("used_memory");
    }

    /** Returns 0 if there is no limit. */
    public long getMaxMemory() {
        return getLong("maxmemory");
    }

    public long getConnectionCount() {
        return getLong("connected_clients");
    }

    public long getMaxConnections() {
        return getLong("maxclients");
    }

    public long getCommandCount() {
        return getLong("total_commands_processed");
    }

    /** Returns whether the counters continue from {@code previous}, with no restart or reset in between. */
    public boolean isContinuationOf(ServerInfo previous) {
        return getText("run_id").equals(previous.getText("run_id")) && getCommandCount() >= previous.getCommandCount();
    }
}
