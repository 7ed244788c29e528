package io.tiercel.internal.concurrent;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a recurring problem at most once a minute. */
public final class ThrottledLog {
    private static final Duration INTERVAL = Duration.ofMinutes(1);

    private final Logger log;
    private final Backoff backoff;

    public ThrottledLog(Class<?> owner, Clock clock) {
        this.log = LoggerFactory.getLogger(owner);
        this.backoff = new Backoff(clock, INTERVAL, INTERVAL);
    }

    public void warn(String message, @Nullable Throwable cause) {
        if (backoff.isDue() && backoff.tryBeginAttempt()) {
            log.warn(message, cause);
        }
    }
}
