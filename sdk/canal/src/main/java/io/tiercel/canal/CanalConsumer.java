package io.tiercel.canal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.alibaba.otter.canal.client.CanalConnector;
import com.alibaba.otter.canal.protocol.CanalEntry;
import com.alibaba.otter.canal.protocol.Message;
import com.alibaba.otter.canal.protocol.exception.CanalClientException;
import io.tiercel.binlog.ChangeFeed;
import io.tiercel.binlog.TableMappings;
import io.tiercel.binlog.internal.cdc.LeaderElection;
import io.tiercel.binlog.internal.cdc.LeaderTerm;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The leader's task: fetch, invalidate, and acknowledge. Any failure ends the term. The next leader, which may be this
 * node again, first rolls back every unacknowledged batch, which also covers a leader that crashed.
 */
record CanalConsumer(TableMappings mappings, CanalSource source, int batchSize, Duration acknowledgeAfter)
        implements LeaderElection.LeaderTask {

    /** Canal responds only when it has a full batch, or after this timeout. */
    private static final long FETCH_TIMEOUT_MILLIS = 25;

    private static final long EMPTY_BATCH_ID = -1;
    private static final int MAX_UNACKNOWLEDGED_BATCHES = 100_000;

    private record FlushedBatch(long batchId, long flushedAtNanos) {}

    @Override
    public void runAsLeader(LeaderTerm term) throws IOException {
        CanalConnector connector = source.subscribe(term::registerConnection);
        try {
            connector.rollback();
            consumeBatches(connector, term);
        } catch (CanalClientException e) {
            throw CanalSource.toIoException(e);
        }
    }

    private void consumeBatches(CanalConnector connector, LeaderTerm term) {
        ChangeFeed feed = mappings.feed(reason -> term.getMetrics().recordClear());
        Deque<FlushedBatch> unacknowledged = new ArrayDeque<>();
        while (true) {
            term.requireLeadership();
            Message message = connector.getWithoutAck(batchSize, FETCH_TIMEOUT_MILLIS, MILLISECONDS);
            term.markReading();
            List<CanalEntry.Entry> entries = message.getEntries();
            entries.forEach(entry -> EntryDecoder.addEntry(entry, feed));
            term.awaitFlush(feed::flush);
            if (message.getId() != EMPTY_BATCH_ID) {
                unacknowledged.add(new FlushedBatch(message.getId(), System.nanoTime()));
            }
            if (!entries.isEmpty()) {
                long latestTimestampMillis = entries.getLast().getHeader().getExecuteTime();
                term.getMetrics().recordEventAge(System.currentTimeMillis() - latestTimestampMillis);
            } else {
                term.getMetrics().resetLag();
            }
            acknowledgeDueBatches(connector, unacknowledged);
        }
    }

    /** Acknowledges a batch only after its second deletes, which exist only in this process until they reach Redis. */
    private void acknowledgeDueBatches(CanalConnector connector, Deque<FlushedBatch> batches) {
        boolean noRetryPending = mappings.client().health().pendingInvalidations() == 0;
        while (batches.size() > MAX_UNACKNOWLEDGED_BATCHES
                || (noRetryPending
                        && !batches.isEmpty()
                        && System.nanoTime() - batches.element().flushedAtNanos >= acknowledgeAfter.toNanos())) {
            connector.ack(batches.remove().batchId);
        }
    }
}
