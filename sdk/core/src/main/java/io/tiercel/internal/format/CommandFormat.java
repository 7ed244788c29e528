package io.tiercel.internal.format;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.InvalidationCommand.Kind;
import io.tiercel.internal.model.SparedPuts;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An invalidation command as a line of text, {@code kind cacheName id [minWrittenAt]}, for the bus, marks and outbox. */
public final class CommandFormat {
    private static final int MAX_TIME_DIGITS = 15;
    private static final List<Kind> KINDS =
            List.of(Kind.KEY, Kind.CACHE, Kind.TAG, Kind.REPLACED, Kind.LEASE_ENDED, Kind.WRITTEN);

    /** The code of each of {@link #KINDS}. */
    private static final String CODES = "kctrwq";

    private CommandFormat() {}

    public static String formatLine(InvalidationCommand command) {
        String line = CODES.charAt(KINDS.indexOf(command.kind())) + " " + command.cacheName() + ' ' + command.id();
        return command.sparesPuts() ? line + ' ' + command.sparedPuts().minWrittenAt() : line;
    }

    public static String formatLines(Collection<InvalidationCommand> commands) {
        return commands.stream().map(CommandFormat::formatLine).collect(joining("\n"));
    }

    /** Skips malformed lines, and those of an unknown kind. */
    public static List<InvalidationCommand> parseLines(String lines) {
        List<InvalidationCommand> commands = new ArrayList<>();
        // Every node parses every line, and the lines of a message usually name one cache: validate it once.
        String validName = null;
        for (int start = 0, end; start < lines.length(); start = end + 1) {
            end = findEnd(lines, '\n', start, lines.length());
            int kindIndex = CODES.indexOf(lines.charAt(start));
            int nameEnd = findEnd(lines, ' ', Math.min(start + 2, end), end);
            if (kindIndex < 0 || nameEnd == end || lines.charAt(start + 1) != ' ') {
                continue;
            }
            int idEnd = findEnd(lines, ' ', nameEnd + 1, end);
            boolean sameName = validName != null
                    && nameEnd - start - 2 == validName.length()
                    && lines.startsWith(validName, start + 2);
            String name = sameName ? requireNonNull(validName) : lines.substring(start + 2, nameEnd);
            if (!sameName && Checks.isCacheName(name)) {
                validName = name;
            }
            Kind kind = KINDS.get(kindIndex);
            SparedPuts sparedPuts = idEnd == end ? SparedPuts.NONE : parseSparedPuts(lines, idEnd + 1, end);
            if (sparedPuts != null && name.equals(kind == Kind.TAG ? "" : validName)) {
                commands.add(new InvalidationCommand(kind, name, lines.substring(nameEnd + 1, idEnd), sparedPuts));
            }
        }
        return commands;
    }

    private static int findEnd(String text, char separator, int start, int limit) {
        int index = text.indexOf(separator, start, limit);
        return index < 0 ? limit : index;
    }

    /** Returns null unless the range has 1 to 15 digits. */
    private static @Nullable SparedPuts parseSparedPuts(String text, int start, int end) {
        for (int index = start; index < end; index++) {
            if (text.charAt(index) < '0' || text.charAt(index) > '9') {
                return null;
            }
        }
        return end == start || end - start > MAX_TIME_DIGITS
                ? null
                : new SparedPuts(Long.parseLong(text, start, end, 10));
    }
}
