package io.tiercel.internal.writebehind;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;

import io.tiercel.api.CacheException;
import io.tiercel.api.DistributedLock;
import io.tiercel.api.Invalidation;
import io.tiercel.api.UnavailableException;
import io.tiercel.internal.concurrent.Backoff;
import io.tiercel.internal.concurrent.ThrottledLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves queued writes into the database. A write leaves the queue only after its commit and its invalidation, so after a
 * crash at any point it is written again.
 *
 * <p>Nodes take turns under a Redisson lock. A full server grants none, or evicts it, so each batch is also locked in the
 * queue itself.
 */
final class QueueDrainer<K, V> {
    private static final Logger LOG = LoggerFactory.getLogger(QueueDrainer.class);

    private final RedisWriteQueue<K, V> queue;
    private final QueueStore store;
    private final BatchWriter<K, V> writer;
    private final DistributedLock lock;
    private final Backoff backoff;
    private final ThrottledLog log;

    /** The position after which the next batch starts; null for the start of the queue. */
    private @Nullable String cursor;

    /** Kept until Redis has them: only then can a late write, over a newer one, be repaired. Null between batches. */
    private @Nullable List<QueueStore.Outcome> unacknowledged;

    private volatile boolean writing;

    QueueDrainer(RedisWriteQueue<K, V> queue, BatchWriter<K, V> writer, DistributedLock lock) {
        this.queue = queue;
        this.store = queue.store;
        this.writer = writer;
        this.lock = lock;
        this.backoff = new Backoff(queue.context.clock(), Duration.ofMillis(100), Duration.ofSeconds(5));
        this.log = new ThrottledLog(QueueDrainer.class, queue.context.clock());
    }

    boolean isWriting() {
        return writing;
    }

    /** Returns false if there was nothing to do. */
    boolean drainQueue() {
        if (!backoff.isDue() || !store.isReachable()) {
            return true;
        }
        if (unacknowledged != null) {
            acknowledgeOutcomes(unacknowledged, null);
        }
        if (store.countWrites() == 0) {
            writer.clearFailures();
            cursor = null;
            return false;
        }
        Optional<DistributedLock.Held> locked;
        try {
            locked = lock.tryAcquire(Duration.ZERO);
        } catch (UnavailableException _) {
            // A full server may stay full until the queue is drained.
            runPassWithBackoff(() -> true);
            return true;
        }
        locked.ifPresent(held -> {
            try (held) {
                runPassWithBackoff(held::isHeld);
            }
        });
        return true;
    }

    private void runPassWithBackoff(BooleanSupplier mayContinue) {
        boolean succeeded = false;
        try {
            succeeded = runPass(mayContinue);
        } finally {
            if (!succeeded) {
                backoff.postponeAttempt();
            }
        }
    }

    /**
     * Goes through about as many writes as are queued, skipping those that stay. A pass that seems to meet an outage ends,
     * and the next starts after that batch, in case its rows were at fault. Returns false if it had only failures.
     */
    private boolean runPass(BooleanSupplier mayContinue) {
        boolean anyRemoved = false;
        boolean anyFailed = false;
        long startedAt = queue.context.now();
        for (long remaining = store.countWrites();
                remaining > 0 && !Thread.currentThread().isInterrupted() && mayContinue.getAsBoolean(); ) {
            List<QueueStore.Item> items = store.takeBatch(queue.drainerId, cursor, queue.settings.batchSize());
            if (items.isEmpty()) {
                if (cursor == null) {
                    break;
                }
                cursor = null;
                continue;
            }
            List<BatchWriter.Row<K, V>> rows = decodeRows(items);
            BatchWriter<K, V>.Attempt attempt = writeRows(items, rows);
            anyRemoved |= !attempt.outcomes.isEmpty();
            anyFailed |= attempt.outcomes.size() < rows.size();
            if (cursor != null || attempt.outcomes.size() < items.size()) {
                cursor = items.getLast().position();
            }
            if (attempt.outage) {
                break;
            }
            remaining -= items.size();
            cursor = remaining > 0 ? cursor : null;
        }
        if (anyRemoved || !anyFailed) {
            backoff.reset();
            // A long queue of other nodes' writes must not be read again and again.
            backoff.extendDelay(anyRemoved ? 0 : 2 * (queue.context.now() - startedAt));
        }
        return anyRemoved || !anyFailed;
    }

    /** Leaves out the writes that are superseded, that a live node of their own shape will take, or that are undecodable. */
    private List<BatchWriter.Row<K, V>> decodeRows(List<QueueStore.Item> items) {
        Map<String, byte[]> entries = new HashMap<>();
        items.forEach(item -> entries.put(item.id(), item.entry()));
        Set<String> skippedIds = new HashSet<>(queue.dropSuperseded(entries));
        String ownReaderId = queue.codec.getReaderId();
        Set<String> liveReaders = null;
        List<BatchWriter.Row<K, V>> rows = new ArrayList<>();
        for (QueueStore.Item item : items) {
            String readerId = queue.codec.getReaderId(item.entry());
            if (!readerId.equals(ownReaderId)) {
                liveReaders = liveReaders != null
                        ? liveReaders
                        : queue.monitor.refreshStatus().liveReaders();
                if (liveReaders.contains(readerId)) {
                    continue;
                }
            }
            // A key that was dropped and queued again has two items.
            if (skippedIds.add(item.id())) {
                decodeRow(item).ifPresent(rows::add);
            }
        }
        return rows;
    }

    private Optional<BatchWriter.Row<K, V>> decodeRow(QueueStore.Item item) {
        try {
            K key = queue.codec.parseKey(item.id());
            if (key == null) {
                throw queue.context.checks().newCacheException("a queued write's id is not one of this key type");
            }
            return Optional.of(new BatchWriter.Row<>(item, key, queue.codec.decodeWrite(item.entry())));
        } catch (CacheException e) {
            log.warn(queue.context.checks().formatMessage("a write stays queued for a node that can decode it"), e);
            return Optional.empty();
        }
    }

    private BatchWriter<K, V>.Attempt writeRows(List<QueueStore.Item> items, List<BatchWriter.Row<K, V>> rows) {
        BatchWriter<K, V>.Attempt attempt;
        writing = true;
        try {
            attempt = writer.writeBatch(rows);
        } finally {
            writing = false;
        }
        for (QueueStore.Outcome outcome : attempt.outcomes) {
            if (outcome.failure().isEmpty()) {
                queue.history.recordWritten(
                        outcome.item().id(),
                        QueueCodec.getSequence(outcome.item().entry()));
            }
        }
        boolean isQueuePrefix = cursor == null && attempt.outcomes.size() == items.size();
        try {
            acknowledgeOutcomes(
                    attempt.outcomes, isQueuePrefix ? items.getLast().position() : null);
        } catch (CacheException e) {
            queue.acknowledgeIfClosed(attempt.outcomes);
            throw e;
        }
        return attempt;
    }

    private void acknowledgeOutcomes(List<QueueStore.Outcome> outcomes, @Nullable String trimUpTo) {
        unacknowledged = outcomes;
        var byWritten = outcomes.stream()
                .collect(partitioningBy(outcome -> outcome.failure().isEmpty()));
        // This covers a caller that died before its own invalidation.
        invalidateKeys(requireNonNull(byWritten.get(true)));
        queue.reportReplacedDeadLetters(store.acknowledge(queue.drainerId, outcomes, trimUpTo));
        unacknowledged = null;
        List<QueueStore.Outcome> dead = requireNonNull(byWritten.get(false));
        if (!dead.isEmpty()) {
            String reason = dead.getFirst().failure();
            LOG.error("cache \"{}\": {} writes became dead letters ({})", queue.context.name(), dead.size(), reason);
            invalidateKeys(dead);
        }
    }

    private void invalidateKeys(List<QueueStore.Outcome> outcomes) {
        if (queue.invalidateIds(
                        outcomes.stream().map(outcome -> outcome.item().id()).toList())
                != Invalidation.DONE) {
            throw queue.context
                    .checks()
                    .newUnavailableException("written keys could not be invalidated, so they stay queued");
        }
    }
}
