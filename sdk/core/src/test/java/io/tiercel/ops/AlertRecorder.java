package io.tiercel.ops;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Alert;
import io.tiercel.internal.monitoring.AlertDispatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/** An alert listener that queues each alert for the test. */
final class AlertRecorder implements Consumer<Alert> {
    private static final Alert MARKER =
            new Alert(Alert.Kind.STALE_ENTRY, "marker", false, "end of the dispatched alerts");

    private final BlockingQueue<Alert> alerts = new LinkedBlockingQueue<>();

    @Override
    public void accept(Alert alert) {
        alerts.add(alert);
    }

    Alert awaitNextAlert() throws InterruptedException {
        Alert alert = alerts.poll(60, SECONDS);
        assertThat(alert).as("the next alert, within 60 s").isNotNull();
        return alert;
    }

    /** Returns the alerts since the last call, as {@code +KIND} or {@code -KIND}. Dispatch is ordered, so every earlier alert precedes {@code MARKER}. */
    List<String> drainAlerts(AlertDispatcher dispatcher) throws InterruptedException {
        dispatcher.dispatchAlert(MARKER);
        List<String> summaries = new ArrayList<>();
        for (Alert alert = awaitNextAlert(); !alert.equals(MARKER); alert = awaitNextAlert()) {
            summaries.add(formatSummary(alert));
        }
        return summaries;
    }

    static String formatSummary(Alert alert) {
        return (alert.firing() ? "+" : "-") + alert.kind();
    }
}
