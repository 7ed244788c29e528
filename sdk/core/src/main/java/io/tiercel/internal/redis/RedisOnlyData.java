package io.tiercel.internal.redis;

import io.tiercel.api.Alert;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/** Whether this client keeps data that exists only in Redis, and the losses of it that have been detected. */
public final class RedisOnlyData {
    private final LongAdder lossCount = new LongAdder();
    private final Consumer<Alert> alertSink;
    private volatile boolean present;

    public RedisOnlyData(Consumer<Alert> alertSink) {
        this.alertSink = alertSink;
    }

    /** Notes a session, a cache-only put, a counter, a ranking or a write-behind queue. */
    public void markPresent() {
        if (!present) {
            present = true;
        }
    }

    public boolean isPresent() {
        return present;
    }

    /** Reports a restart or a failover. Unless the loss is {@code confirmed}, only the last second is in doubt. */
    public void reportLoss(Primary primary, boolean confirmed) {
        if (present) {
            lossCount.increment();
            String message = (confirmed
                            ? "the server has lost acknowledged writes"
                            : "the server was replaced, and may lack the last writes")
                    + "; sessions, counters, rankings and queued writes may be missing or older";
            alertSink.accept(new Alert(Alert.Kind.DATA_LOSS, primary.address().toString(), true, message));
        }
    }

    public long getLossCount() {
        return lossCount.sum();
    }
}
