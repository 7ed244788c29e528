package io.tiercel.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Formats keys, sizes and durations for a terminal, and parses copied keys. Keys are quoted as in redis-cli. */
final class TextFormat {
    /**
     * Characters that a terminal interprets or does not display: controls, format characters such as bidi overrides,
     * and line breaks.
     */
    static final Pattern UNSAFE_CHARACTER = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}\\x{FFFD}]");

    private static final int MAX_PRINTED_KEY_BYTES = 1024;
    private static final Pattern PLAIN_KEY = Pattern.compile("[^\\p{C}\\p{Z}\"'`\u2018\u201C\\\\\\x{FFFD}]+");
    private static final Pattern LIST_INDEX = Pattern.compile("^\\d+\\) +");
    private static final Pattern PADDING = Pattern.compile("^[\\s\\p{Z}\\p{Cf}]+|[\\s\\p{Z}\\p{Cf}]+$");
    private static final Pattern QUOTED = Pattern.compile("(?s)(?:\"(.*)\"|['`\u2018\u201C](.*)['`\u2019\u201D])[,;]?");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:x(\\p{XDigit}{2})|([\\\\\"nrtab]))");

    private TextFormat() {}

    /** Replaces each unsafe character with the escapes of its UTF-8 bytes, such as {@code \x1b}. */
    static String escapeUnsafe(String text) {
        return UNSAFE_CHARACTER
                .matcher(text)
                .replaceAll(match ->
                        Matcher.quoteReplacement(formatHexEscapes(match.group().getBytes(UTF_8))));
    }

    /** Decodes UTF-8, and formats each malformed byte as {@code \xNN}. */
    static String decodeWithEscapes(byte[] bytes) {
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer input = ByteBuffer.wrap(bytes);
        CharBuffer output = CharBuffer.allocate(4 * bytes.length);
        while (decoder.decode(input, output, true).isError()) {
            output.put(formatHexEscapes(new byte[] {input.get()}));
        }
        return output.flip().toString();
    }

    private static String formatHexEscapes(byte[] bytes) {
        return HexFormat.of().withPrefix("\\x").formatHex(bytes);
    }

    /** Formats {@code key}, quoted if necessary. {@link #parseKey} is the inverse, unless the key was truncated. */
    static String formatKey(byte[] key) {
        byte[] truncated = Arrays.copyOf(key, Math.min(key.length, MAX_PRINTED_KEY_BYTES));
        String text = new String(truncated, UTF_8);
        if (!PLAIN_KEY.matcher(text).matches()) {
            ByteArrayOutputStream escaped = new ByteArrayOutputStream();
            for (byte keyByte : truncated) {
                if (keyByte == '"' || keyByte == '\\') {
                    escaped.write('\\');
                }
                escaped.write(keyByte);
            }
            text = '"' + escapeUnsafe(decodeWithEscapes(escaped.toByteArray())) + '"';
        }
        return truncated.length < key.length ? text + "..." : text;
    }

    /** Removes copy-and-paste artifacts: surrounding whitespace, quotes, and redis-cli's {@code 1)} list index. */
    static String trimInput(String input) {
        String text = stripPadding(input);
        Matcher quoted = QUOTED.matcher(text);
        return quoted.matches() ? quoted.group(quoted.group(1) != null ? 1 : 2) : text;
    }

    private static String stripPadding(String input) {
        return LIST_INDEX.matcher(PADDING.matcher(input).replaceAll("")).replaceFirst("");
    }

    /**
     * Returns the bytes of a key. Escapes apply with or without quotes, because a shell may have removed the quotes.
     */
    static byte[] parseKey(String input) {
        if (input.indexOf('\uFFFD') >= 0) {
            throw new IllegalArgumentException("the key has characters that this locale cannot decode; set"
                    + " LC_ALL=C.UTF-8, or write its bytes as \\xNN");
        }
        String text = trimInput(input);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int offset = 0;
        for (Matcher escape = ESCAPE.matcher(text); escape.find(); offset = escape.end()) {
            bytes.writeBytes(text.substring(offset, escape.start()).getBytes(UTF_8));
            bytes.write(
                    escape.group(1) != null
                            ? HexFormat.fromHexDigits(escape.group(1))
                            : "\\\"\n\r\t\007\b".charAt("\\\"nrtab".indexOf(escape.group(2))));
        }
        bytes.writeBytes(text.substring(offset).getBytes(UTF_8));
        return bytes.toByteArray();
    }

    static String formatSize(long bytes) {
        int unit = Math.min(3, (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
        return unit == 0
                ? bytes + " B"
                : String.format(Locale.ROOT, "%.1f %sB", bytes / Math.pow(1024, unit), "KMG".charAt(unit - 1));
    }

    static String formatCount(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    /** Formats a duration in its two largest units, as in {@code 2h 5m}. */
    static String formatDuration(long millis) {
        Duration time = Duration.ofMillis(millis);
        if (time.toDays() > 0) {
            return time.toDays() + "d " + time.toHoursPart() + "h";
        } else if (time.toHours() > 0) {
            return time.toHours() + "h " + time.toMinutesPart() + "m";
        } else if (time.toMinutes() > 0) {
            return time.toMinutes() + "m " + time.toSecondsPart() + "s";
        }
        return millis < 1000 ? millis + "ms" : time.toSeconds() + "s";
    }
}
