package io.tiercel.internal.monitoring;

import static io.tiercel.internal.monitoring.Thresholds.SLOW_COMMAND_MICROS;

import io.tiercel.internal.model.Bytes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/**
 * The newest entries of a server's slow log. The server's settings are read, and never changed.
 *
 * @param entries newest first
 * @param recentSlowCount how many entries were slower than 1 ms and ran in the last minute
 * @param incompleteReason why {@code recent} may be too low, or null
 * @param readable false if the server rejected {@code SLOWLOG GET}
 */
public record SlowLog(
        List<Entry> entries, int recentSlowCount, @Nullable String incompleteReason, boolean readable) {
    /** Redis's default {@code slowlog-max-len}. */
    public static final int DEFAULT_MAX_LENGTH = 128;

    /**
     * One logged command.
     *
     * @param epochSeconds in seconds since 1970, on the server's clock
     * @param arguments the command and its arguments, which may be cached values
     */
    public record Entry(long epochSeconds, long durationMicros, List<byte[]> arguments, String client) {
        private static Entry parse(Object reply) {
            List<?> fields = (List<?>) reply;
            return new Entry(
                    (Long) fields.get(1),
                    (Long) fields.get(2),
                    ((List<?>) fields.get(3)).stream().map(byte[].class::cast).toList(),
                    fields.size() > 4 ? Bytes.toText(fields.get(4)) : "");
        }
    }

    /** Reads up to {@code maxEntries} entries. */
    public static SlowLog read(ServerProbe server, int maxEntries) {
        if (!(server.execute(Command.SLOWLOG, "GET", Integer.toString(maxEntries)) instanceof List<?> log)) {
            return new SlowLog(List.of(), 0, "slow commands cannot be read: the server refuses SLOWLOG GET", false);
        }
        List<Entry> entries = log.stream().map(Entry::parse).toList();
        if (!(server.execute(Command.TIME) instanceof List<?> time)) {
            return new SlowLog(entries, 0, "the age of slow commands is unknown: the server refuses TIME", true);
        }
        long windowStart = Long.parseLong(Bytes.toText(time.getFirst())) - Thresholds.RATE_WINDOW.toSeconds();
        List<Entry> inWindow = entries.stream()
                .filter(entry -> entry.epochSeconds > windowStart)
                .toList();
        int slowCount = (int) inWindow.stream()
                .filter(entry -> entry.durationMicros > SLOW_COMMAND_MICROS)
                .count();
        return new SlowLog(entries, slowCount, findCoverageGap(server, maxEntries, inWindow.size(), slowCount), true);
    }

    /** Returns why the log may omit slow commands of the last minute, or null. */
    private static @Nullable String findCoverageGap(
            ServerProbe server, int maxEntries, int inWindowCount, int slowCount) {
        List<?> pairs = server.execute(Command.CONFIG, "GET", "slowlog-*") instanceof List<?> reply ? reply : List.of();
        Map<String, String> config = new HashMap<>();
        for (int i = 0; i + 1 < pairs.size(); i += 2) {
            config.put(Bytes.toText(pairs.get(i)), Bytes.toText(pairs.get(i + 1)));
        }
        String threshold = config.get("slowlog-log-slower-than");
        String maxLength = config.get("slowlog-max-len");
        if (threshold == null || maxLength == null) {
            return "the slow log may omit commands: the server refuses CONFIG GET, so its threshold is unknown";
        }
        long micros = Long.parseLong(threshold);
        if (micros < 0 || micros > SLOW_COMMAND_MICROS) {
            return "the slow log " + (micros < 0 ? "is off" : "starts at " + micros + " microseconds")
                    + ", so it cannot show all commands slower than 1 ms; set slowlog-log-slower-than to 1000";
        }
        boolean overflowed = inWindowCount >= Math.min(maxEntries, Long.parseLong(maxLength));
        return overflowed && slowCount <= Thresholds.MAX_SLOW_COMMANDS
                ? "the slow log covers less than a minute; set slowlog-log-slower-than to 1000 and slowlog-max-len to "
                        + DEFAULT_MAX_LENGTH + " or more"
                : null;
    }
}
