package io.tiercel.internal.model;

import io.tiercel.api.Action;
import io.tiercel.api.CacheException;
import io.tiercel.api.UnavailableException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Argument checks whose errors name the owner, the option, its value and the allowed range. */
public record Checks(String owner) {
    /** Far above real use, and far below where nanoseconds overflow. */
    public static final Duration MAX_DURATION = Duration.ofDays(3650);

    private static final Pattern CACHE_NAME =
            Pattern.compile("(?=.{0,48}$)[a-z0-9][a-z0-9_.-]*:(?!v\\d+$)[a-z0-9][a-z0-9_.-]*");

    public static boolean isCacheName(String name) {
        return CACHE_NAME.matcher(name).matches();
    }

    /** Checks the name of a cache, a ranking or a counter, as {@code kind} says. */
    public static void requireCacheName(String kind, String name) {
        if (!isCacheName(name)) {
            throw new Checks(kind + " " + quoteText(name))
                    .rejectArgument(
                            "a name is lower-case \"domain:entity\", such as \"user:profile\", of up to 48 characters, with no version in it");
        }
    }

    public static Checks ofCache(String name) {
        return new Checks("cache \"" + name + "\"");
    }

    /** Quotes user input for an error message: truncated, and with no control character. */
    public static String quoteText(String text) {
        return '"' + text.substring(0, Math.min(text.length(), 80)).replaceAll("\\p{C}", "?") + '"';
    }

    public String formatMessage(String problem) {
        return owner + ": " + problem;
    }

    public IllegalArgumentException rejectArgument(String problem) {
        return new IllegalArgumentException(formatMessage(problem));
    }

    public CacheException newCacheException(String problem) {
        return new CacheException(formatMessage(problem));
    }

    public IllegalStateException rejectCall(String problem) {
        return new IllegalStateException(formatMessage(problem));
    }

    public UnavailableException newUnavailableException(String problem) {
        return new UnavailableException(formatMessage(problem));
    }

    public <T> T requireNonNull(String parameter, @Nullable T value) {
        if (value == null) {
            throw new NullPointerException(formatMessage(parameter + " must not be null"));
        }
        return value;
    }

    public Duration requirePositive(String option, Duration value) {
        return requireInRange(option, value, Duration.ofMillis(1), "1 ms");
    }

    public Duration requireNonNegative(String option, Duration value) {
        return requireInRange(option, value, Duration.ZERO, "zero");
    }

    private Duration requireInRange(String option, Duration value, Duration min, String minText) {
        if (requireNonNull(option, value).compareTo(min) < 0 || value.compareTo(MAX_DURATION) > 0) {
            throw rejectArgument(option + " is " + value + "; give from " + minText + " to 3650 days");
        }
        return value;
    }

    public long requireAtLeast(String option, long value, long min) {
        if (value < min) {
            throw rejectArgument(option + " is " + value + "; give " + min + " or more");
        }
        return value;
    }

    public int requireAtLeast(String option, int value, int min) {
        return (int) requireAtLeast(option, (long) value, min);
    }

    /** A checked exception becomes the cause of a {@link CacheException}; others propagate unchanged. */
    public <T> T callUserCode(String description, Callable<T> code) {
        try {
            return code.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw wrapFailure(description, e);
        }
    }

    public void runUserCode(String description, Action code) {
        callUserCode(description, () -> {
            code.run();
            return true;
        });
    }

    /** Calls a function that was given to a builder. Any exception, or a null result, becomes a {@link CacheException}. */
    public <T> T callOptionFunction(String option, Supplier<T> function) {
        try {
            return Objects.requireNonNull(function.get(), "it returned null");
        } catch (RuntimeException e) {
            throw wrapFailure("the function given to " + option + "(...)", e);
        }
    }

    /** Wraps what user code threw. Its message stays in the cause, as it may hold SQL or credentials. */
    public CacheException wrapFailure(String description, Throwable cause) {
        if (cause instanceof InterruptedException) {
            Thread.currentThread().interrupt();
            return new CacheException(formatMessage(description + " was interrupted"), cause);
        }
        return new CacheException(
                formatMessage(description + " threw " + cause.getClass().getName()), cause);
    }
}
