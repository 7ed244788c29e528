package io.tiercel.binlog.internal.mysql;

import io.tiercel.binlog.RowChange;
import io.tiercel.binlog.internal.cdc.InvalidationFeed;
import io.tiercel.binlog.internal.cdc.LeaderTerm;
import io.tiercel.binlog.internal.cdc.SqlStatement;
import io.tiercel.binlog.internal.cdc.TableName;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The leader's task for one replication connection. One thread reads, decodes and invalidates: an isolated change is
 * sent immediately, and the events that arrive during a Redis round trip form the next batch.
 */
public final class ReplicationSession implements BinlogListener {
    /** Bounds the delay of a mapped row that is followed by many events of unmapped tables. */
    private static final Duration MAX_BATCH_DURATION = Duration.ofMillis(5);

    private final ReaderSettings settings;
    private final CheckpointStore checkpoints;
    private final LeaderTerm term;
    private final InvalidationFeed feed;
    private final ServerStatus serverStatus;
    private final SchemaTracker schemaTracker;
    private long lastHeartbeatMillis;

    private ReplicationSession(ReaderSettings settings, CheckpointStore checkpoints, LeaderTerm term)
            throws IOException {
        this.settings = settings;
        this.checkpoints = checkpoints;
        this.term = term;
        this.feed = new InvalidationFeed(
                settings.mappings(), reason -> term.getMetrics().recordClear());
        try (MysqlConnection connection = MysqlConnection.open(settings.endpoint(), term::registerConnection)) {
            // Read the position before the catalog, so that an ALTER between the two is still ahead in the stream.
            this.serverStatus = new ServerStatus(connection);
            SchemaCatalog catalog = SchemaCatalog.load(connection, settings.mappings()::isMapped);
            serverStatus.requireTablesLogged(catalog.tables().keySet());
            this.schemaTracker = new SchemaTracker(settings.endpoint(), settings.mappings(), feed, catalog);
        }
    }

    public static void runAsLeader(ReaderSettings settings, CheckpointStore checkpoints, LeaderTerm term)
            throws IOException {
        Optional<BinlogPosition> checkpoint = checkpoints.loadCheckpoint();
        try {
            ReplicationSession session = new ReplicationSession(settings, checkpoints, term);
            if (checkpoint.isEmpty()) {
                session.clearAndStreamFromLatest(
                        "there is no checkpoint, as at the first start or after Redis lost it");
            } else if (!session.serverStatus.containsPosition(checkpoint.get())) {
                session.clearAndStreamFromLatest(
                        "the checkpoint is not in this server's history, as after a failover or a restore");
            } else {
                session.streamFrom(checkpoint.get());
            }
        } catch (BinlogStream.PositionLostException e) {
            new ReplicationSession(settings, checkpoints, term)
                    .clearAndStreamFromLatest(
                            "the binlog position was purged or cannot be read (" + e.getMessage() + ")");
        }
    }

    /** The position was captured before the clear, so every change is covered by the clear or by the stream. */
    private void clearAndStreamFromLatest(String reason) throws IOException {
        feed.clearAllCaches(reason);
        term.awaitFlush(feed::flush);
        checkpoints.saveCheckpoint(serverStatus.getLatestPosition());
        streamFrom(serverStatus.getLatestPosition());
    }

    /**
     * Each checkpoint is the position of one {@code checkpointInterval} earlier. The second deletes of later changes
     * exist only in this process's memory, so the next leader must replay those changes.
     */
    private void streamFrom(BinlogPosition startPosition) throws IOException {
        try (MysqlConnection connection = MysqlConnection.open(settings.endpoint(), term::registerConnection)) {
            BinlogStream stream = new BinlogStream(
                    connection,
                    settings.serverId(),
                    startPosition,
                    settings.endpoint().timeout(),
                    this);
            BinlogPosition nextCheckpoint = startPosition;
            long capturedAtNanos = System.nanoTime();
            while (true) {
                term.requireLeadership();
                readBatch(stream);
                schemaTracker.recheckIfDue();
                term.awaitFlush(feed::flush);
                if (stream.isStreaming()) {
                    term.markReading();
                    term.getMetrics()
                            .recordEventAge(serverStatus.estimateServerTimeMillis()
                                    - Math.max(stream.getLatestTimestampMillis(), lastHeartbeatMillis));
                }
                if (System.nanoTime() - capturedAtNanos
                        >= settings.checkpointInterval().toNanos()) {
                    checkpoints.saveCheckpoint(nextCheckpoint);
                    nextCheckpoint = stream.getPosition();
                    capturedAtNanos = System.nanoTime();
                }
            }
        }
    }

    private void readBatch(BinlogStream stream) throws IOException {
        stream.readEvent();
        long deadlineNanos = System.nanoTime() + MAX_BATCH_DURATION.toNanos();
        while (stream.hasBufferedInput() && System.nanoTime() - deadlineNanos < 0) {
            stream.readEvent();
        }
    }

    @Override
    public boolean onTableMap(TableName table, long tableId) {
        boolean relevant = feed.isRelevant(table);
        if (relevant) {
            schemaTracker.recordTableId(table, tableId);
        }
        return relevant;
    }

    @Override
    public void onRowChange(TableName table, @Nullable RowImage before, @Nullable RowImage after) {
        feed.addChange(new RowChange(
                table.schema(), table.table(), schemaTracker.toRow(table, before), schemaTracker.toRow(table, after)));
        if (feed.isRetryPending()) {
            term.awaitFlush(feed::flush);
        }
    }

    @Override
    public void onStatement(String schema, String sql) throws IOException {
        if (feed.addStatement(SqlStatement.parse(schema, sql))) {
            schemaTracker.reloadAfterDdl();
        }
    }

    @Override
    public void onUnknownRows(@Nullable TableName table, String reason) {
        if (table == null) {
            feed.clearAllCaches(reason);
        } else {
            feed.clearTableCaches(table, reason);
        }
    }

    @Override
    public void onTransactionEnd() {
        feed.endTransaction();
    }

    @Override
    public void onHeartbeat() {
        lastHeartbeatMillis = serverStatus.estimateServerTimeMillis();
    }
}
