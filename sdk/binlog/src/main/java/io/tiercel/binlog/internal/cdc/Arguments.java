package io.tiercel.binlog.internal.cdc;

import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Validates and sanitizes external input. */
public final class Arguments {
    private static final Pattern READER_NAME_PATTERN = Pattern.compile("[A-Za-z0-9_.-]{1,64}");
    private static final Pattern CONTROL_CHARACTERS = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");
    private static final int MAX_TEXT_LENGTH = 300;
    private static final Duration MAX_DURATION = Duration.ofHours(1);

    private Arguments() {}

    public static <T> T requireArgument(String option, @Nullable T value) {
        if (value == null) {
            throw new NullPointerException(option + " must not be null");
        }
        return value;
    }

    public static Duration requireDuration(String option, Duration value, Duration minimum) {
        if (requireArgument(option, value).compareTo(minimum) < 0 || value.compareTo(MAX_DURATION) > 0) {
            throw new IllegalArgumentException(
                    option + " must be from " + minimum.toMillis() + " ms to 1 hour, not " + value);
        }
        return value;
    }

    public static String requireReaderName(String name) {
        String stripped = requireArgument("name", name).strip();
        if (!READER_NAME_PATTERN.matcher(stripped).matches()) {
            throw new IllegalArgumentException(
                    "name \"" + sanitizeText(name) + "\": use 1 to 64 letters, digits and _.-, such as \"shop\"");
        }
        return stripped;
    }

    /** Truncates external text and replaces its control characters, for one line of a log or an error message. */
    public static String sanitizeText(@Nullable String text) {
        String fullText = String.valueOf(text);
        return CONTROL_CHARACTERS
                .matcher(fullText.substring(0, Math.min(fullText.length(), MAX_TEXT_LENGTH)))
                .replaceAll("?");
    }
}
