package io.tiercel.internal.invalidation;

import static java.util.Objects.requireNonNull;

import io.tiercel.api.Invalidation;
import io.tiercel.internal.concurrent.Backoff;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.invalidation.Backlog.Ticket;
import io.tiercel.internal.model.Batches;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.SparedPuts;
import io.tiercel.internal.redis.RedisOp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one invalidation path. A command is sent to Redis, which deletes and publishes in one script; it joins the backlog
 * if that fails; it is applied on this node; and it is repeated after the {@code secondDelete} delay.
 */
public final class Invalidator {
    private static final Logger LOG = LoggerFactory.getLogger(Invalidator.class);
    private static final int BATCH_SIZE = 2000;

    public final InvalidationDispatcher dispatcher = new InvalidationDispatcher();
    public final AutomaticClears automaticClears = new AutomaticClears();
    public final PendingInvalidations pending;

    /** Null without Redis. */
    public final @Nullable Recovery recovery;

    private final DelayedInvalidations delayed;
    private final @Nullable InvalidationSender sender;
    final Backoff retryBackoff;

    /** A client without Redis has no {@code sender}. */
    public Invalidator(@Nullable InvalidationSender sender, int maxBacklogSize, Duration secondDelete, Clock clock) {
        this.sender = sender;
        this.pending = new PendingInvalidations(maxBacklogSize, clock, automaticClears);
        this.delayed = new DelayedInvalidations(secondDelete, clock, automaticClears);
        this.retryBackoff = new Backoff(clock, Duration.ofMillis(50), Duration.ofSeconds(2));
        this.recovery = sender == null ? null : new Recovery(this, sender);
    }

    public Invalidation invalidate(List<InvalidationCommand> commands) {
        return invalidate(commands, List.of());
    }

    /** Invalidates now and again after the delay. The marks stay until then, so that a crash loses neither. */
    public Invalidation invalidate(List<InvalidationCommand> commands, List<CrashMarks.Mark> marks) {
        Invalidation result = invalidateOnce(List.of(), commands);
        List<InvalidationCommand> secondDeletes = new ArrayList<>(commands.size());
        for (InvalidationCommand command : commands) {
            if (delayed.hasDelay() && !command.sparesPuts()) {
                secondDeletes.add(command.withSparedPuts(SparedPuts.ALL));
            }
        }
        marks.forEach(CrashMarks.Mark::stopRenewing);
        // If this node cannot reach Redis, another one sweeps the marks.
        delayed.addCommands(secondDeletes, result == Invalidation.DONE ? marks : List.of());
        return result;
    }

    /**
     * Invalidates with no second delete. This node applies them last: until Redis has deleted the key, or the backlog covers
     * it, a reader here could fetch the old value again.
     *
     * @param writes changes to the keys of {@code commands}, all of one cache, that go first in the same round trip
     */
    public Invalidation invalidateOnce(List<RedisOp> writes, List<InvalidationCommand> commands) {
        try {
            Invalidation result = Invalidation.DONE;
            List<RedisOp> unsentWrites = writes;
            for (List<InvalidationCommand> batch : Batches.partition(commands, BATCH_SIZE)) {
                Set<InvalidationCommand> failed = sender == null ? Set.of() : sender.sendCommands(unsentWrites, batch);
                unsentWrites = List.of();
                if (!failed.isEmpty()) {
                    pending.addToBacklog(failed);
                    result = Invalidation.QUEUED;
                }
            }
            return result;
        } finally {
            commands.forEach(dispatcher::dispatchInvalidation);
        }
    }

    /** The value to pass to {@link #recordExecuted}, read before the script is sent. */
    public int getConnectionCount() {
        return requireNonNull(sender).journal.connectionCount.get();
    }

    /**
     * Journals a command that the caller's own script executed and published at {@code serverMillis}. Returns false if a
     * server has connected since {@code connectionCount} was read: it may lack the command, which must be sent again.
     */
    public boolean recordExecuted(InvalidationCommand command, long serverMillis, int connectionCount) {
        requireNonNull(sender).journal.addCommand(command, serverMillis);
        return getConnectionCount() == connectionCount;
    }

    /** Invalidates only after the delay, for a write that failed and most likely changed nothing. */
    public void invalidateLater(List<InvalidationCommand> commands, List<CrashMarks.Mark> marks) {
        marks.forEach(CrashMarks.Mark::stopRenewing);
        delayed.addCommands(commands, marks);
    }

    /** Records what a write is about to change, so that another node invalidates it if this process dies. */
    public List<CrashMarks.Mark> createMark(Collection<InvalidationCommand> commands) {
        return sender == null || commands.isEmpty() ? List.of() : List.of(sender.crashMarks.createMark(commands));
    }

    /** Sends the second deletes and retries that are due, and sweeps the marks of dead writers. */
    public synchronized void runMaintenance() {
        sendDelayed(false);
        if (pending.failed.getSize() > 0 && retryBackoff.tryBeginAttempt()) {
            retryBacklog();
        }
        if (sender != null) {
            sender.crashMarks.sweepIfDue(commands -> invalidate(commands) == Invalidation.DONE);
        }
    }

    private void sendDelayed(boolean ignoreDelay) {
        DelayedInvalidations.Batch due = delayed.takeDue(ignoreDelay);
        if (invalidateOnce(List.of(), List.copyOf(due.commands())) == Invalidation.DONE && sender != null) {
            sender.crashMarks.removeMarks(due.marks());
        }
    }

    /** Whether any command can succeed now. */
    public boolean canSend() {
        return sender == null || sender.redis.countConnectedPrimaries() > 0;
    }

    /** Sends the failed commands again, except for the clears, which {@link Recovery} sends. */
    private void retryBacklog() {
        if (sender == null || !canSend()) {
            return;
        }
        List<Ticket> tickets = pending.failed.listTickets().stream()
                .filter(ticket -> !ticket.isClear())
                .toList();
        boolean allSent = true;
        for (List<Ticket> batch : Batches.partition(tickets, BATCH_SIZE)) {
            Set<InvalidationCommand> failed = sender.sendCommands(
                    List.of(), batch.stream().map(ticket -> ticket.command).toList());
            allSent &= failed.isEmpty();
            batch.stream()
                    .filter(ticket -> !failed.contains(ticket.command))
                    .forEach(ticket -> completeTicket(pending.failed, ticket));
        }
        if (allSent && !tickets.isEmpty()) {
            retryBackoff.reset();
        }
    }

    /** Applies a command that Redis has executed on this node, and only then lets readers use Redis for its keys. */
    void completeTicket(Backlog backlog, Ticket ticket) {
        dispatcher.dispatchInvalidation(ticket.command);
        backlog.removeTicket(ticket);
    }

    /** Sends all that is pending, without its delay, and logs what is left. */
    public synchronized void close() {
        sendDelayed(true);
        retryBacklog();
        if (recovery != null && canSend()) {
            recovery.runQueuedWork();
        }
        if (pending.getBacklogSize() > 0) {
            Map<String, Integer> counts = new TreeMap<>();
            for (Backlog backlog : List.of(pending.failed, pending.lost)) {
                backlog.listTickets()
                        .forEach(ticket -> counts.merge(
                                ticket.command.cacheName().isEmpty() ? "tags" : ticket.command.cacheName(),
                                1,
                                Integer::sum));
            }
            String message =
                    "Closed with {} invalidations that never reached Redis: {}. Their entries may be stale until they expire; clear those caches.";
            LOG.error(message, pending.getBacklogSize(), counts);
        }
    }
}
