package io.tiercel.internal.writebehind;

import static java.util.Objects.requireNonNull;

import io.tiercel.api.SequencedWriter;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.concurrent.ThrottledLog;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.Checks;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes batches to the database, and distinguishes a bad row from an outage. A batch that fails is halved until the rows
 * that fail alone are found. Such a failure counts only with evidence against the row: the database reported a data
 * error, or accepted other rows between two of its failures. A transient error never counts. So an outage of any
 * length, even of one shard, creates no dead letter.
 */
final class BatchWriter<K, V> {
    private static final int MAX_ROW_FAILURES = 3;
    private static final int CONSECUTIVE_FAILURES_OF_OUTAGE = 24;

    private final Checks checks;
    private final SequencedWriter<K, V> writer;
    private final Scheduler scheduler;
    private final ThrottledLog log;

    /** The rows that have been in a failed write, by position in the queue. */
    private final Map<String, FailureHistory> histories = new HashMap<>();

    private long successCount;
    private int consecutiveFailures;

    private final class FailureHistory {
        long successCountAtFailure = successCount;
        int failureCount;
    }

    /** A row whose {@code value} is null is a removal. */
    record Row<K, V>(QueueStore.Item item, K key, @Nullable V value) {}

    BatchWriter(CacheContext context, SequencedWriter<K, V> writer, Scheduler scheduler) {
        this.checks = context.checks();
        this.writer = writer;
        this.scheduler = scheduler;
        this.log = new ThrottledLog(BatchWriter.class, context.clock());
    }

    /** One attempt at one batch. */
    final class Attempt {
        final List<QueueStore.Outcome> outcomes = new ArrayList<>();
        boolean outage;

        private void writeRows(List<Row<K, V>> rows) {
            Exception failure = callWriter(rows);
            if (failure == null) {
                successCount++;
                consecutiveFailures = 0;
                rows.forEach(row -> addOutcome(row.item, ""));
                return;
            }
            consecutiveFailures = isDataError(failure) ? 0 : (consecutiveFailures + 1) % CONSECUTIVE_FAILURES_OF_OUTAGE;
            outage = consecutiveFailures == 0 && !isDataError(failure);
            rows.forEach(row -> histories.computeIfAbsent(row.item.position(), _ -> new FailureHistory()));
            if (rows.size() == 1) {
                recordRowFailure(rows.getFirst().item, failure);
                return;
            }
            // Either half may go first, so that a run of bad rows cannot hide the good ones for ever.
            var halves = Arrays.asList(rows.subList(0, rows.size() / 2), rows.subList(rows.size() / 2, rows.size()));
            Collections.shuffle(halves);
            for (List<Row<K, V>> half : halves) {
                if (!outage) {
                    writeRows(half);
                }
            }
        }

        /** After the first counted failure, one that is not from I/O needs no new evidence. */
        private void recordRowFailure(QueueStore.Item item, Exception failure) {
            FailureHistory history = requireNonNull(histories.get(item.position()));
            boolean evidence = isDataError(failure) || successCount > history.successCountAtFailure;
            history.successCountAtFailure = successCount;
            boolean counted = !isTransientError(failure)
                    && (evidence
                            || (history.failureCount > 0
                                    && streamCauses(failure).noneMatch(IOException.class::isInstance)));
            if (counted && ++history.failureCount >= MAX_ROW_FAILURES) {
                // The exception's message is left out: it may quote the row, or credentials.
                String state = findSqlState(failure);
                addOutcome(item, failure.getClass().getName() + (state.isEmpty() ? "" : ", SQL state " + state));
            }
        }

        private void addOutcome(QueueStore.Item item, String failure) {
            outcomes.add(new QueueStore.Outcome(item, failure));
            histories.remove(item.position());
        }
    }

    Attempt writeBatch(List<Row<K, V>> rows) {
        Attempt attempt = new Attempt();
        if (!rows.isEmpty()) {
            attempt.writeRows(rows);
        }
        return attempt;
    }

    /** For when the queue is empty: another node has written the rows that failed here. */
    void clearFailures() {
        histories.clear();
    }

    private @Nullable Exception callWriter(List<Row<K, V>> rows) {
        try {
            writer.write(rows.stream()
                    .map(row -> new SequencedWriter.Write<K, V>(
                            row.key, row.value, QueueCodec.getSequence(row.item.entry())))
                    .toList());
            return null;
        } catch (Exception e) {
            String message = checks.formatMessage("a write-behind batch failed, and stays queued");
            log.warn(message, checks.wrapFailure("the writer", e));
            return e;
        } finally {
            scheduler.clearInterruptUnlessClosed();
        }
    }

    private static Stream<Throwable> streamCauses(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(20);
    }

    private static String findSqlState(Throwable failure) {
        return streamCauses(failure)
                .map(cause -> cause instanceof SQLException sql && sql.getSQLState() != null ? sql.getSQLState() : "")
                .filter(state -> state.matches("\\w{5}"))
                .findFirst()
                .orElse("");
    }

    /** SQL's classes for bad data, violated constraints and triggers' errors, and MySQL's warning for a bad ENUM. */
    private static boolean isDataError(Throwable failure) {
        return findSqlState(failure).matches("2[23].*|45000|P0001|01000");
    }

    /** Any database error that does not blame the row, and a failure of the network or of a wait. */
    private static boolean isTransientError(Throwable failure) {
        return !isDataError(failure)
                && streamCauses(failure)
                        .anyMatch(cause -> cause instanceof SQLException
                                || cause instanceof SocketException
                                || cause instanceof UnknownHostException
                                || cause instanceof InterruptedIOException
                                || cause instanceof ClosedChannelException
                                || cause instanceof TimeoutException
                                || cause instanceof InterruptedException);
    }
}
