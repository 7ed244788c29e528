package io.tiercel.cli;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/**
 * The nodes subscribed to a server's bus channels. Redis reports no error for a wrong prefix or database, but these
 * counts reveal one.
 *
 * @param countsByOptions the node counts, by the {@code --prefix} and {@code -n} options that select those nodes
 */
record BusSubscribers(Map<String, Long> countsByOptions) {
    private static final Pattern BUS_CHANNEL = Pattern.compile("(.*)tiercel#bus:(\\d{1,5})(:\\w+)?");
    private static final int MAX_CHANNELS = 100;

    /** Returns null if the server denies {@code PUBSUB}. Call it before joining the bus, or this process is counted. */
    static @Nullable BusSubscribers readSubscribers(PrimaryServer server) {
        if (!(server.execute(Command.PUBSUB, "CHANNELS", "*tiercel#bus:*") instanceof List<?> channels)) {
            return null;
        }
        Map<String, Long> countsByOptions = new TreeMap<>();
        for (Object channel : channels.subList(0, Math.min(channels.size(), MAX_CHANNELS))) {
            Matcher bus = BUS_CHANNEL.matcher(Utf8.decode(channel));
            if (bus.matches() && server.execute(Command.PUBSUB, "NUMSUB", bus.group()) instanceof List<?> count) {
                countsByOptions.merge(
                        formatOptions(bus.group(1), Integer.parseInt(bus.group(2))), (Long) count.get(1), Long::sum);
            }
        }
        return new BusSubscribers(countsByOptions);
    }

    private static String formatOptions(String prefix, int database) {
        return (prefix.isEmpty() ? "no --prefix" : "--prefix " + prefix) + " and -n " + database;
    }

    long countNodes(KeySpace keys, int database) {
        return countsByOptions.getOrDefault(formatOptions(keys.prefix(), database), 0L);
    }

    String describeCounts() {
        return countsByOptions.isEmpty()
                ? "no node is subscribed on this server"
                : countsByOptions.entrySet().stream()
                        .map(group -> group.getValue() + " with " + group.getKey())
                        .collect(joining("; ", "subscribed nodes: ", ""));
    }
}
