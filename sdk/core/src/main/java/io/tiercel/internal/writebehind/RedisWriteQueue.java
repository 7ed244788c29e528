package io.tiercel.internal.writebehind;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.tiercel.api.Alert;
import io.tiercel.api.CacheException;
import io.tiercel.api.DeadlineException;
import io.tiercel.api.Invalidation;
import io.tiercel.api.OverloadException;
import io.tiercel.api.SequencedWriter;
import io.tiercel.api.UnavailableException;
import io.tiercel.api.WriteQueue;
import io.tiercel.internal.concurrent.Backoff;
import io.tiercel.internal.concurrent.ByteBudget;
import io.tiercel.internal.concurrent.IdleTasks;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.lock.LockBarrier;
import io.tiercel.internal.lock.LockFactory;
import io.tiercel.internal.metrics.Meters;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One cache's write-behind queue, as its callers see it. */
public final class RedisWriteQueue<K, V> implements WriteQueue<K, V> {
    private static final Logger LOG = LoggerFactory.getLogger(RedisWriteQueue.class);
    private static final long POLL_NANOS = MILLISECONDS.toNanos(10);
    private static final Duration POLICY_CHECK_INTERVAL = Duration.ofSeconds(10);

    final CacheContext context;
    final Settings settings;
    final QueueStore store;
    final QueueCodec<K, V> codec;
    final Invalidator invalidator;
    final WriteHistory history;
    final QueueMonitor monitor;

    /** A client may drain one queue for two versions. */
    final String drainerId;

    private final Checks checks;
    private final Services services;
    private final QueueDrainer<K, V> drainer;
    private final Scheduler.RepeatingTask monitorTask;
    private volatile boolean closed;
    private final Backoff policyCheckBackoff;
    private final Scheduler.RepeatingTask drainTask;

    /** The size of a batch, the pause between passes, the most keys queued, and a put's wait for capacity. */
    public record Settings(int batchSize, Duration pause, int capacity, Duration capacityWait) {}

    /**
     * What a queue uses of its client.
     *
     * @param callerWritesAwaiter waits for this thread's asynchronous writes to the cache, for up to that many nanoseconds
     * @param detachedConnector passes a connection of its own to its argument, and works after the client has closed
     */
    public record Services(
            Invalidator invalidator,
            LockFactory locks,
            Scheduler scheduler,
            IdleTasks idleTasks,
            ByteBudget historyBudget,
            LongConsumer callerWritesAwaiter,
            Consumer<Alert> alertSink,
            Consumer<Consumer<RedisRouter>> detachedConnector) {}

    /** Refuses a server that may evict the queue, and starts draining. If Redis is down, the first put checks instead. */
    public RedisWriteQueue(
            CacheContext context,
            Settings settings,
            QueueStore store,
            QueueCodec<K, V> codec,
            SequencedWriter<K, V> writer,
            Services services) {
        this.services = services;
        this.checks = context.checks();
        this.context = context;
        this.settings = settings;
        this.store = store;
        this.codec = codec;
        this.invalidator = services.invalidator;
        this.policyCheckBackoff = new Backoff(context.clock(), POLICY_CHECK_INTERVAL, POLICY_CHECK_INTERVAL);
        if (store.isReachable()) {
            checkEvictionPolicy();
        }
        this.drainerId = store.getNodeId() + 'v' + codec.keyFactory().version();
        this.history = new WriteHistory(services.historyBudget);
        this.monitor = new QueueMonitor(this, services.alertSink);
        services.locks.startRedisson();
        var lock = services.locks.createLock("queue:" + context.name(), LockFactory.Kind.EXCLUSIVE, LockBarrier.NONE);
        this.drainer = new QueueDrainer<>(this, new BatchWriter<>(context, writer, services.scheduler), lock);
        this.monitorTask =
                services.scheduler.createCacheTask("write-behind monitor", QueueMonitor.INTERVAL, monitor::checkQueue);
        this.drainTask = services.scheduler.createCacheTask("write-behind", settings.pause, drainer::drainQueue);
        // Every queued write is announced by an invalidation of its key.
        invalidator.dispatcher.addListener(context.name(), command -> {
            history.observeCommand(command);
            monitorTask.wake();
            drainTask.wake();
        });
        services.idleTasks.addTask(monitorTask);
        monitorTask.triggerRun();
        drainTask.triggerRun();
    }

    private void checkEvictionPolicy() {
        if (policyCheckBackoff.isDue()) {
            String policy = store.readEvictionPolicy();
            if (!policy.equals("noeviction") && !policy.startsWith("volatile-")) {
                throw checks.newCacheException("Redis's maxmemory-policy is " + policy
                        + ", which could drop queued writes; write-behind needs noeviction or a volatile-* policy");
            }
            policyCheckBackoff.postponeAttempt();
        }
    }

    /** Queues encoded writes by id, and invalidates their keys in the same round trip. The drainer repeats that. */
    Invalidation enqueueWrites(Map<String, byte[]> writes) {
        store.requireReachable();
        checkEvictionPolicy();
        long deadline = context.now() + settings.capacityWait.toNanos();
        Map<String, byte[]> remaining = new LinkedHashMap<>(writes);
        Invalidation result = Invalidation.DONE;
        while (true) {
            Map<String, RedisOp> adds = LinkedHashMap.newLinkedHashMap(remaining.size());
            String serverId = store.getServerId();
            long highestSequence = history.getHighestSequence();
            String readerId = codec.getReaderId();
            remaining.forEach((id, entry) ->
                    adds.put(id, store.createAdd(id, entry, settings.capacity, highestSequence, readerId, serverId)));
            if (invalidator.invalidateOnce(new ArrayList<>(adds.values()), store.createCommands(adds.keySet()))
                    != Invalidation.DONE) {
                result = Invalidation.QUEUED;
            }
            boolean full = false;
            for (Map.Entry<String, RedisOp> add : adds.entrySet()) {
                long sequence = add.getValue().requireLong();
                full |= sequence == 0;
                if (sequence > 0) {
                    history.recordQueued(new WriteHistory.OwnWrite(
                            add.getKey(), requireNonNull(remaining.remove(add.getKey())), sequence, serverId));
                }
            }
            if (remaining.isEmpty()) {
                return result;
            }
            if (!full && context.now() > deadline + RedisRouter.MAX_STALL_NANOS) {
                throw checks.newUnavailableException(
                        remaining.size() + " writes kept reaching Redis after redisTimeout, and were not queued");
            }
            if (full && !awaitDraining(deadline)) {
                throw new OverloadException(
                        checks.formatMessage("the write-behind queue is full at " + settings.capacity
                                + " keys, dead letters included (writeBehindCapacity); " + remaining.size() + " of "
                                + writes.size() + " writes were not queued"));
            }
        }
    }

    /** Triggers the drainer and waits one poll interval. Returns false once {@code deadline} has passed. */
    boolean awaitDraining(long deadline) {
        drainTask.triggerRun();
        long nanos = Math.min(POLL_NANOS, deadline - context.now());
        checks.runUserCode("the wait for the write-behind queue", () -> NANOSECONDS.sleep(nanos));
        return context.now() < deadline;
    }

    /** Waits until the key's queued write has left the queue, or has been replaced by another caller's. */
    void awaitWritten(CacheKey<K> key) {
        long deadline = context.now() + context.loadTimeoutNanos();
        monitor.restoreLostWrites();
        byte[] queued = store.readLatest(List.of(key)).get(key);
        for (byte[] current = queued;
                current != null && QueueCodec.getSequence(current) == QueueCodec.getSequence(requireNonNull(queued));
                current = store.readLatest(List.of(key)).get(key)) {
            if (!awaitDraining(deadline)) {
                throw new DeadlineException(
                        checks.formatMessage(
                                "the key's queued write did not reach the database within loadTimeout; the update has not run"));
            }
        }
    }

    /** After an update, so that neither a dead letter nor a repair brings an earlier value back. */
    void supersedeWrites(CacheKey<K> key) {
        if (store.supersedeWrites(key.id()).getReply() instanceof List<?> reply) {
            history.recordWritten(key.id(), (Long) reply.get(0));
            reportReplacedDeadLetters((Long) reply.get(1));
        }
    }

    /** Drops those of these queued writes that are older than the database, and returns their ids. */
    Set<String> dropSuperseded(Map<String, byte[]> entriesById) {
        Map<String, Long> writtenById = new HashMap<>();
        entriesById.forEach((id, entry) -> {
            if (history.isSuperseded(id, entry)) {
                writtenById.put(id, history.getWrittenSequence(id));
            }
        });
        if (!writtenById.isEmpty()) {
            store.dropOlderWrites(writtenById);
            invalidateIds(writtenById.keySet());
            LOG.warn(
                    "cache \"{}\": dropped {} queued writes that are older than their rows",
                    context.name(),
                    writtenById.size());
        }
        return writtenById.keySet();
    }

    Invalidation invalidateIds(Collection<String> ids) {
        return invalidator.invalidate(store.createCommands(ids));
    }

    void reportReplacedDeadLetters(long count) {
        if (count > 0) {
            LOG.warn(
                    "cache \"{}\": {} dead letters were replaced by later writes of their keys", context.name(), count);
        }
    }

    /** A writer that outlived its client may have overwritten newer rows. Its acknowledgement queues those again. */
    void acknowledgeIfClosed(List<QueueStore.Outcome> outcomes) {
        if (closed && !outcomes.isEmpty()) {
            Thread.interrupted();
            try {
                services.detachedConnector.accept(
                        redis -> new QueueStore(context.name(), redis).acknowledge(drainerId, outcomes, null));
            } catch (RuntimeException e) {
                LOG.error(
                        "cache \"{}\": {} writes were committed after close(), and may have overwritten newer rows",
                        context.name(),
                        outcomes.size(),
                        e);
            }
            Thread.currentThread().interrupt();
        }
    }

    void wakeDrainer() {
        drainTask.wake();
    }

    /** As of the last check, which needs no I/O. */
    public long getDeadLetterCount() {
        return monitor.getDeadLetterCount();
    }

    /** Describes a stalled queue; null if it is moving. */
    public @Nullable String getStall() {
        return monitor.getStall();
    }

    @Override
    public long depth() {
        return store.countWrites();
    }

    /** Two rounds: a key that is written again while its batch is in the database moves to the end of the stream. */
    @Override
    public void flush(Duration timeout) {
        checks.requireNonNegative("timeout", timeout);
        long deadline = context.now() + timeout.toNanos();
        services.callerWritesAwaiter.accept(timeout.toNanos());
        monitor.restoreLostWrites();
        for (int round = 0; round < 2; round++) {
            String last = store.readLastPosition();
            while (last != null && store.hasWritesUpTo(last) && depth() > 0) {
                if (!awaitDraining(deadline)) {
                    throw new DeadlineException(checks.formatMessage(depth() + " writes were still queued after "
                            + timeout.toMillis() + " ms, and stay queued"));
                }
            }
        }
    }

    @Override
    public List<DeadLetter<K, V>> deadLetters(int limit) {
        checks.requireAtLeast("limit", limit, 1);
        Map<String, DeadLetter<K, V>> letters = new LinkedHashMap<>();
        store.scanDeadLetters(page -> {
            page.forEach((id, letter) -> letters.put(id, decodeDeadLetter(id, letter)));
            return letters.size() < limit;
        });
        return letters.values().stream().limit(limit).toList();
    }

    private DeadLetter<K, V> decodeDeadLetter(String id, byte[] letter) {
        int end = 0;
        while (end < letter.length - 1 && letter[end] != '\n') {
            end++;
        }
        V value;
        try {
            value = codec.decodeWrite(Arrays.copyOfRange(letter, end + 1, letter.length));
        } catch (CacheException _) {
            value = null;
        }
        return new DeadLetter<>(codec.parseKey(id), value, new String(letter, 0, end, UTF_8));
    }

    @Override
    public long replayDeadLetters() {
        LongAdder replayed = new LongAdder();
        store.scanDeadLetters(page -> {
            replayed.add(store.replayDeadLetters(page.keySet()));
            invalidator.invalidateOnce(List.of(), store.createCommands(page.keySet()));
            return true;
        });
        return replayed.sum();
    }

    @Override
    public boolean discardDeadLetter(K key) {
        monitorTask.wake();
        return store.discardDeadLetter(codec.keyFactory().ids().formatId(key));
    }

    public void registerMeters(Meters meters) {
        meters.registerTimeGauge("tiercel.write.behind.lag", monitor::getOldestAgeNanos);
        meters.registerGauge("tiercel.write.behind.depth", () -> readOrNaN(store::countWrites));
        meters.registerGauge("tiercel.write.behind.dead.letters", () -> readOrNaN(store::countDeadLetters));
    }

    private static Number readOrNaN(LongSupplier count) {
        try {
            return count.getAsLong();
        } catch (UnavailableException _) {
            return Double.NaN;
        }
    }

    /** Starts a pass now, so that the queues of a closing client drain at the same time. */
    public void triggerDrain() {
        drainTask.triggerRun();
    }

    /** Drains what it can until {@code deadline}. What is left stays in Redis for another node. */
    public void close(long deadline) {
        try {
            flush(Duration.ofNanos(Math.max(0, deadline - context.now())));
        } catch (CacheException e) {
            LOG.warn("{}. Another node, or the next start, writes what is queued.", e.getMessage());
        }
        closed = true;
        drainTask.stop();
        monitorTask.stop();
        store.removeReader(codec.getReaderId());
        if (drainer.isWriting()) {
            LOG.warn(
                    "cache \"{}\": its writer is still running. If it commits after another node has taken over, and this process ends before it returns, only a sequence check in the database keeps the newer rows.",
                    context.name());
        }
    }
}
