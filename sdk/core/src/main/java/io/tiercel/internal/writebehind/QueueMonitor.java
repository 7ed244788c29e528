package io.tiercel.internal.writebehind;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tiercel.api.Alert;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches a queue beside its drainer, which may be blocked in the writer. It renews the drainer's batch, reports a stall,
 * and repairs the queue from the {@link WriteHistory} after Redis has restarted or failed over.
 */
final class QueueMonitor {
    static final Duration INTERVAL = Duration.ofMillis(250);

    private static final Logger LOG = LoggerFactory.getLogger(QueueMonitor.class);
    private static final Duration STALL_THRESHOLD = Duration.ofSeconds(10);

    private final RedisWriteQueue<?, ?> queue;
    private final QueueStore store;
    private final WriteHistory history;
    private final Consumer<Alert> alertSink;
    private String restoredServerId;
    private long handledQuarantine;
    private volatile QueueStore.Status status = QueueStore.Status.EMPTY;
    private volatile @Nullable String stall;
    private volatile long deadLetterCount;

    QueueMonitor(RedisWriteQueue<?, ?> queue, Consumer<Alert> alertSink) {
        this.queue = queue;
        this.store = queue.store;
        this.history = queue.history;
        this.alertSink = alertSink;
        this.restoredServerId = store.getServerId();
    }

    /** Returns whether the queue needs watching. */
    boolean checkQueue() {
        if (!store.isReachable()) {
            return true;
        }
        restoreLostWrites();
        long highestSequence = history.getHighestSequence();
        QueueStore.Counts counts = store.readCounts();
        deadLetterCount = counts.deadLetterCount();
        if (counts.writeCount() > 0) {
            refreshStatus();
            queue.wakeDrainer();
        } else {
            status = QueueStore.Status.EMPTY;
            if (restoredServerId.equals(store.getServerId())) {
                history.forgetUnwritten(highestSequence);
            }
        }
        if (status.quarantinedUntil() != handledQuarantine && status.quarantinedUntil() != 0) {
            store.scanWrites(queue::dropSuperseded);
            handledQuarantine = status.quarantinedUntil();
        }
        reportStall();
        return counts.writeCount() > 0;
    }

    QueueStore.Status refreshStatus() {
        status = store.pollStatus(queue.drainerId, queue.codec.getReaderId(), history.getHighestSequence());
        return status;
    }

    /** Redis stores each node's last sequence number with its writes, so the ones above that are exactly the lost. */
    synchronized void restoreLostWrites() {
        String serverId = store.getServerId();
        if (serverId.equals(restoredServerId)) {
            return;
        }
        Map<String, Long> storedByServer = new HashMap<>();
        List<WriteHistory.OwnWrite> lost = history.listUnwritten().stream()
                .filter(write ->
                        write.sequence() > storedByServer.computeIfAbsent(write.serverId(), store::readLastOwnSequence))
                .toList();
        long restoredCount = store.restoreWrites(lost);
        if (restoredCount > 0) {
            queue.invalidateIds(lost.stream().map(WriteHistory.OwnWrite::id).toList());
            LOG.warn(
                    "cache \"{}\": Redis lost {} acknowledged writes of this node, which are queued again",
                    queue.context.name(),
                    restoredCount);
        }
        restoredServerId = serverId;
    }

    private void reportStall() {
        boolean stalled = status.oldestAgeMillis()
                > STALL_THRESHOLD.plus(queue.settings.pause()).toMillis();
        String message = "its oldest queued write has waited " + status.oldestAgeMillis() / 1000 + " s";
        if (stalled) {
            message += ": the writer is blocked, failing or too slow, or no node can decode the write";
        }
        if (stalled != (stall != null)) {
            alertSink.accept(new Alert(Alert.Kind.QUEUE_STALLED, queue.context.name(), stalled, message));
        }
        stall = stalled ? queue.context.checks().formatMessage(message) : null;
    }

    long getDeadLetterCount() {
        return deadLetterCount;
    }

    @Nullable
    String getStall() {
        return stall;
    }

    long getOldestAgeNanos() {
        return MILLISECONDS.toNanos(status.oldestAgeMillis());
    }
}
