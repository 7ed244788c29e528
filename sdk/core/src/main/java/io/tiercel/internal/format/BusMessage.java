package io.tiercel.internal.format;

import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.InvalidationCommand;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A message on the bus: the line {@code 1 sender time}, then a line for each {@link InvalidationCommand}.
 *
 * @param publishedAt the time of publication, on the Redis server's clock
 */
public record BusMessage(String senderId, long publishedAt, List<InvalidationCommand> commands) {
    private static final Pattern HEADER = Pattern.compile("1 ([0-9a-f]{16}) (\\d{1,15})\n");

    /** Returns null if {@code bytes} is not a message of this format. */
    public static @Nullable BusMessage parse(byte[] bytes) {
        String text = Bytes.toText(bytes);
        var header = HEADER.matcher(text);
        if (!header.lookingAt()) {
            return null;
        }
        List<InvalidationCommand> commands = CommandFormat.parseLines(text.substring(header.end()));
        return new BusMessage(header.group(1), Long.parseLong(header.group(2)), commands);
    }
}
