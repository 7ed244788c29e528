package io.tiercel.binlog.internal.cdc;

import static io.tiercel.binlog.internal.cdc.Arguments.sanitizeText;

import io.tiercel.CacheClient;
import io.tiercel.binlog.Row;
import io.tiercel.binlog.RowChange;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Converts row changes and statements to batches of invalidations. It implements the public {@code ChangeFeed}, and
 * adds what a source that knows the schema needs. Not thread-safe.
 */
public final class InvalidationFeed {
    private static final int MAX_BATCH_SIZE = 2000;
    private static final int MAX_TRANSACTION_SIZE = 10_000;
    private static final Duration POLL_INTERVAL = Duration.ofMillis(10);

    private final MappingSet mappings;
    private final CacheClient client;
    private final Consumer<String> onClear;
    private final PreparedTransactions preparedTransactions = new PreparedTransactions();
    private ChangeRouter router;

    private InvalidationBatch pendingBatch = new InvalidationBatch();
    /** The invalidations of the open transaction, kept in case it is prepared as an XA transaction. */
    private InvalidationBatch transactionBatch = new InvalidationBatch();

    private boolean retryPending;

    public InvalidationFeed(MappingSet mappings, Consumer<String> onClear) {
        this.mappings = mappings;
        this.client = mappings.client();
        this.onClear = ((Consumer<String>) new ClearLogger()::logClear).andThen(onClear);
        this.router = new ChangeRouter(mappings.mappings(), List.of());
    }

    /** Returns whether a change to this table can invalidate an entry, through a rule or a cascade. */
    public boolean isRelevant(TableName table) {
        return !router.getRoute(table).caches().isEmpty();
    }

    /** Adds a changed row. At {@link #MAX_BATCH_SIZE} invalidations, the batch is sent without waiting for a flush. */
    public void addChange(RowChange change) {
        ChangeRouter.Route route = router.getRoute(getTableName(change));
        Row before = change.before();
        Row after = change.after();
        InvalidationBatch batch = new InvalidationBatch();
        for (InvalidationRule rule : route.rules()) {
            try {
                if (before != null) {
                    rule.action().accept(before, batch);
                }
                if (after != null) {
                    rule.action().accept(before == null ? after : new UpdatedRow(before, after), batch);
                }
            } catch (RuntimeException | AssertionError | LinkageError | StackOverflowError e) {
                batch.addClear(rule.caches(), "in a row of " + getTableName(change) + ", " + describeFailure(e));
            }
        }
        for (ChangeRouter.Cascade cascade : route.cascades()) {
            if (before != null
                    && (after == null
                            ? cascade.cascadesOnDelete()
                            : isAnyColumnChanged(before, after, cascade.updateColumns()))) {
                batch.addClear(
                        cascade.caches(),
                        "a change of " + getTableName(change)
                                + " may have cascaded to child rows, which the binlog omits");
            }
        }
        enqueueBatch(batch);
    }

    private static TableName getTableName(RowChange change) {
        return new TableName(change.schema(), change.table());
    }

    /** Omits the message of any other exception type, which may contain column values. */
    private static String describeFailure(Throwable failure) {
        if (failure instanceof UnreadableColumnException columnException) {
            return columnException.getMessage()
                    + (columnException.isColumnMissing() ? " (is binlog_row_image FULL?)" : "");
        }
        StackTraceElement[] frames = failure.getStackTrace();
        return "the rule threw " + failure.getClass().getName() + (frames.length == 0 ? "" : " at " + frames[0]);
    }

    private static boolean isAnyColumnChanged(Row before, Row after, List<String> columns) {
        try {
            Row updated = new UpdatedRow(before, after);
            return columns.stream().anyMatch(column -> !Objects.deepEquals(before.get(column), updated.get(column)));
        } catch (IllegalArgumentException e) {
            return true;
        }
    }

    private record UpdatedRow(Row before, Row after) implements Row {
        @Override
        public boolean has(String column) {
            return after.has(column) || before.has(column);
        }

        @Override
        public @Nullable Object get(String column) {
            return (after.has(column) ? after : before).get(column);
        }
    }

    /** Clears the caches that this table's rows can invalidate, and logs {@code reason}. */
    public void clearTableCaches(TableName table, String reason) {
        InvalidationBatch batch = new InvalidationBatch();
        batch.addClear(router.getRoute(table).caches(), table + ": " + sanitizeText(reason));
        enqueueBatch(batch);
    }

    /** Clears every mapped cache, and logs {@code reason}. */
    public void clearAllCaches(String reason) {
        InvalidationBatch batch = new InvalidationBatch();
        batch.addClear(router.findCaches(mapping -> true), sanitizeText(reason));
        enqueueBatch(batch);
    }

    /** Adds a statement, and returns whether it may have changed the definition of a relevant table. */
    public boolean addStatement(SqlStatement statement) {
        String verb = statement.verb();
        List<TableName> relevantTables =
                statement.tableNames().stream().filter(this::isRelevant).toList();
        switch (statement.kind()) {
            case NO_EFFECT, CREATES_TABLE -> {}
            case TRANSACTION_END -> endTransaction();
            case XA_END -> {
                preparedTransactions.putBatch(statement.argument(), transactionBatch);
                transactionBatch = new InvalidationBatch();
            }
            case XA_COMMIT -> commitPreparedTransaction(statement.argument());
            case XA_ROLLBACK -> preparedTransactions.removeBatch(statement.argument());
            case CHANGES_TABLES ->
                relevantTables.forEach(table -> clearTableCaches(table, verb + " does not identify the changed rows"));
            case DROPS_SCHEMA -> {
                InvalidationBatch batch = new InvalidationBatch();
                batch.addClear(
                        router.findCaches(mapping -> mapping.tablePattern().matchesSchema(statement.argument())),
                        "the schema " + sanitizeText(statement.argument()) + " was dropped");
                enqueueBatch(batch);
                return batch.size() > 0;
            }
            case WRITES_ROWS -> {
                if (!relevantTables.isEmpty() || !isIgnoredWrite(statement)) {
                    clearAllCaches(verb + " was logged as a statement (is that session's binlog_format ROW?)");
                }
                return false;
            }
            case UNKNOWN -> {
                clearAllCaches("a statement that starts with " + verb + " may have changed any row");
                return true;
            }
        }
        return !relevantTables.isEmpty();
    }

    private boolean isIgnoredWrite(SqlStatement write) {
        return write.tableNames().stream().limit(1).anyMatch(mappings::ignoresStatementsOn);
    }

    private void commitPreparedTransaction(String xid) {
        InvalidationBatch batch = preparedTransactions.removeBatch(xid);
        if (batch == null) {
            clearAllCaches("XA COMMIT of a transaction whose prepared rows are unknown to this reader");
        } else {
            enqueueBatch(batch);
        }
    }

    public void endTransaction() {
        if (transactionBatch.size() > 0) {
            transactionBatch = new InvalidationBatch();
        }
    }

    public void setForeignKeys(List<ForeignKey> foreignKeys) {
        router = new ChangeRouter(mappings.mappings(), foreignKeys);
    }

    private void enqueueBatch(InvalidationBatch batch) {
        transactionBatch.addAll(batch);
        if (transactionBatch.size() > MAX_TRANSACTION_SIZE) {
            transactionBatch.replaceWithClears("an XA transaction exceeded " + MAX_TRANSACTION_SIZE + " invalidations");
        }
        pendingBatch.addAll(batch);
        if (pendingBatch.size() >= MAX_BATCH_SIZE) {
            sendPendingBatch();
        }
    }

    private void sendPendingBatch() {
        if (pendingBatch.size() > 0) {
            retryPending |= !pendingBatch.sendInvalidations(client, onClear);
            pendingBatch = new InvalidationBatch();
        }
    }

    /** Returns whether the client is retrying a batch of this feed. Adding more would only fill its retry queue. */
    public boolean isRetryPending() {
        return retryPending;
    }

    /**
     * Sends the pending batch, and returns whether every invalidation so far has reached Redis. Waits for the client's
     * retries until {@code timeout} or an interrupt.
     */
    public boolean flush(Duration timeout) {
        long deadlineNanos = System.nanoTime() + timeout.toNanos();
        sendPendingBatch();
        while (retryPending && client.health().pendingInvalidations() > 0) {
            if (System.nanoTime() - deadlineNanos >= 0 || Thread.currentThread().isInterrupted()) {
                return false;
            }
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
        }
        retryPending = false;
        return true;
    }
}
