package io.tiercel.binlog.internal.cdc;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A column's type, from its definition: {@code int(10) unsigned}, {@code binary(16)} or {@code enum('a','b')}. */
public record SqlType(String name, int length, boolean unsigned, List<String> enumLabels) {
    private static final Pattern NAME_AND_LENGTH = Pattern.compile("\\s*(\\w*)\\s*(?:\\((\\d{1,9}))?");
    private static final Pattern ENUM_LABEL = Pattern.compile("'((?:[^']++|'')*+)'");

    public static SqlType parse(String definition) {
        Matcher matcher = NAME_AND_LENGTH.matcher(definition);
        String name = matcher.lookingAt() ? matcher.group(1).toLowerCase(Locale.ROOT) : "";
        return new SqlType(
                name,
                matcher.group(2) == null ? 1 : Integer.parseInt(matcher.group(2)),
                definition.toLowerCase(Locale.ROOT).contains("unsigned"),
                ENUM_LABEL
                        .matcher(definition)
                        .results()
                        .map(label -> label.group(1).replace("''", "'"))
                        .toList());
    }

    /** Restores the trailing zero bytes of a {@code BINARY(n)}, which the binlog omits. */
    public byte[] padBinary(byte[] bytes) {
        return name.equals("binary") && bytes.length < length ? Arrays.copyOf(bytes, length) : bytes;
    }

    /** Returns the label for an enum's 1-based index, which is what the binlog stores. */
    public String getEnumLabel(String column, int enumIndex) {
        String label = enumIndex == 0 ? "" : enumIndex <= enumLabels.size() ? enumLabels.get(enumIndex - 1) : "?";
        // A column definition shows a character outside utf8mb3 as ?, and escapes some others.
        if (label.contains("?") || label.contains("\\")) {
            throw new UnreadableColumnException(
                    column, "has an enum label that cannot be recovered from the column definition");
        }
        return label;
    }

    public UnreadableColumnException createUnsupportedException(String column) {
        return new UnreadableColumnException(column, "has type " + name + ", which rules cannot read");
    }
}
