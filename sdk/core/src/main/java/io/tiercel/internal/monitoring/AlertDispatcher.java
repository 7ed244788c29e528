package io.tiercel.internal.monitoring;

import io.tiercel.api.Alert;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.concurrent.ThrottledLog;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns threshold results into alerts that fire and resolve, and sends them to the log and the listener. Each subject is
 * updated by one monitor.
 */
public final class AlertDispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(AlertDispatcher.class);
    private static final int MAX_QUEUED_ALERTS = 1024;

    private final @Nullable Consumer<? super Alert> listener;
    private final Executor listenerExecutor;
    final Clock clock;
    private final Map<AlertKey, Breach> breaches = new ConcurrentHashMap<>();
    private final ThrottledLog listenerLog;

    private record AlertKey(Alert.Kind kind, String subject) {}

    private record Breach(long startedAt, boolean fired) {}

    public AlertDispatcher(@Nullable Consumer<? super Alert> listener, Scheduler scheduler) {
        this.listener = listener;
        this.listenerExecutor = scheduler.newQueuedPool("alerts", 1, MAX_QUEUED_ALERTS);
        this.clock = scheduler.clock;
        this.listenerLog = new ThrottledLog(AlertDispatcher.class, clock);
    }

    void updateAlert(String subject, ThresholdResult result) {
        AlertKey key = new AlertKey(result.kind(), subject);
        if (!result.breached()) {
            resolveAlert(key, result.message());
            return;
        }
        long now = clock.now();
        Breach breach = breaches.computeIfAbsent(key, _ -> new Breach(now, false));
        if (!breach.fired
                && now - breach.startedAt >= Thresholds.getFiringDelay(key.kind).toNanos()) {
            breaches.put(key, new Breach(breach.startedAt, true));
            dispatchAlert(new Alert(key.kind, subject, true, result.message()));
        }
    }

    /** Resolves all alerts of a subject that no longer exists. */
    void resolveAlerts(String subject, String message) {
        breaches.keySet().stream()
                .filter(key -> key.subject.equals(subject))
                .forEach(key -> resolveAlert(key, message));
    }

    private void resolveAlert(AlertKey key, String message) {
        Breach breach = breaches.remove(key);
        if (breach != null && breach.fired) {
            dispatchAlert(new Alert(key.kind, key.subject, false, message));
        }
    }

    /** Logs {@code alert} and queues it for the listener. Call it directly for an event, which is never resolved. */
    public void dispatchAlert(Alert alert) {
        if (alert.firing()) {
            LOG.warn("{} at {}: {}", alert.kind(), alert.subject(), alert.message());
        } else {
            LOG.info("{} at {} is resolved: {}", alert.kind(), alert.subject(), alert.message());
        }
        if (listener != null) {
            try {
                listenerExecutor.execute(() -> notifyListener(listener, alert));
            } catch (RejectedExecutionException _) {
                listenerLog.warn("The alert listener's queue is full or closed, so an alert was only logged", null);
            }
        }
    }

    private void notifyListener(Consumer<? super Alert> target, Alert alert) {
        try {
            target.accept(alert);
        } catch (RuntimeException e) {
            listenerLog.warn("The alert listener threw an exception", e);
        }
    }
}
