package io.tiercel.binlog.internal.cdc;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs why caches were cleared. Each distinct message is logged at most once per {@link #WINDOW}. */
final class ClearLogger {
    /** Named after the public type, because logging configurations refer to it. */
    private static final Logger LOG = LoggerFactory.getLogger("io.tiercel.binlog.ChangeFeed");

    private static final Duration WINDOW = Duration.ofSeconds(10);
    private static final int MAX_MESSAGES_PER_WINDOW = 100;

    private final Set<String> loggedReasons = new HashSet<>();
    private long windowStartNanos = System.nanoTime();

    void logClear(String reason) {
        if (System.nanoTime() - windowStartNanos > WINDOW.toNanos()) {
            windowStartNanos = System.nanoTime();
            loggedReasons.clear();
        }
        if (loggedReasons.size() < MAX_MESSAGES_PER_WINDOW && loggedReasons.add(reason)) {
            LOG.warn("Tiercel {}", reason);
        }
    }
}
