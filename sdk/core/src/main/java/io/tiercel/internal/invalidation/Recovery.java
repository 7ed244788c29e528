package io.tiercel.internal.invalidation;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.HOURS;

import io.tiercel.internal.concurrent.Backoff;
import io.tiercel.internal.format.CommandFormat;
import io.tiercel.internal.invalidation.Backlog.Ticket;
import io.tiercel.internal.l2.VersionRegistry;
import io.tiercel.internal.model.Batches;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.SparedPuts;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/**
 * Sends the replays and the queued clears, once for the fleet. All nodes see the same commands, so after a loss they all
 * have much the same work. They take turns under a claim in Redis, and each skips what another has recorded as done.
 *
 * <p>A replay is cut into chunks at boundaries that depend only on the commands, so nodes with overlapping journals
 * arrive at the same chunks. A chunk's record is named by its digest. A clear's record says when it ran.
 * A record is written after its work and on the same primary, so a later loss that takes the
 * work takes the record too. The claim and the records only save work: where they cannot be used, the work is done.
 */
public final class Recovery {
    public static final Duration INTERVAL = Duration.ofMillis(100);

    private static final int MEAN_CHUNK_SIZE = 64;
    private static final int CHUNKS_PER_BATCH = 32;
    private static final long CLAIM_MILLIS = 2000;
    private static final long RECORD_MILLIS = HOURS.toMillis(1);
    private static final Pattern CLEAR_RECORD = Pattern.compile("(\\d{1,15}) (\\d{1,15}) (\\d{1,19})");

    private final RedisRouter redis;
    private final Invalidator invalidator;
    private final InvalidationSender sender;
    private final PendingInvalidations pending;
    private final byte[] claimKey;
    private final Queue<Chunk> chunks = new ConcurrentLinkedQueue<>();
    private final Backoff retryBackoff;
    private volatile boolean claimed;

    @SuppressWarnings("ArrayRecordComponent")
    private record Chunk(byte[] recordKey, List<Ticket> tickets) {}

    /** A queued clear, with the command that it comes to for its cache's storage mode. */
    private record Clear(Backlog backlog, Ticket ticket, InvalidationCommand command) {}

    Recovery(Invalidator invalidator, InvalidationSender sender) {
        this.redis = sender.redis;
        this.invalidator = invalidator;
        this.sender = sender;
        this.pending = invalidator.pending;
        this.claimKey = redis.keys.getInternalKey("recovery");
        this.retryBackoff = new Backoff(redis.clock, INTERVAL, Duration.ofSeconds(2));
    }

    /** Queues the journal's commands after the loss, with a clear for each cache of which some were dropped. */
    void addLoss(JournalCheckpoints.Loss loss) {
        List<Journal.Item> items = sender.journal.listItemsAfter(loss.position());
        addChunks(items, loss.slot(), "");
        List<Journal.Gap> gaps = sender.journal.listGapsAfter(loss.position());
        for (Journal.Gap gap : gaps) {
            InvalidationCommand dropped = gap.lastDropped().command();
            // A removed session must not return, but only a confirmed loss justifies ending the older ones.
            SparedPuts spared = loss.confirmed() && gap.hasRemovals() ? dropped.sparedPuts() : SparedPuts.ALL;
            Ticket clear = pending.lost.addTicket(
                    Ticket.forAutomaticClear(dropped, spared, gap.lastDropped().executedAt()));
            if (!clear.isClear()) {
                chunks.add(createChunk(loss.slot(), List.of(clear), CommandFormat.formatLine(dropped)));
            }
            invalidator.automaticClears.recordClear(
                    dropped.cacheName(), "Redis may have lost invalidations that are no longer in the journal");
        }
        if (!items.isEmpty() || !gaps.isEmpty()) {
            pending.replayCount.incrementAndGet();
        }
    }

    /** Queues commands whose senders may not have known this node's versions. Nodes that know the same ones share them. */
    void addMissedCommands(VersionRegistry registry, List<Journal.Item> items) {
        addChunks(items, 0, new TreeSet<>(registry.getKnownVersions()).toString());
    }

    /** Only chunks with the same {@code qualifier} count as the same work. */
    private void addChunks(List<Journal.Item> items, int slot, String qualifier) {
        Backlog distinct = new Backlog();
        items.forEach(item -> distinct.addTicket(Ticket.forCommand(item.command(), item.executedAt())));
        List<Ticket> replays = distinct.listTickets();
        Comparator<InvalidationCommand> order = Comparator.comparingLong(
                        (InvalidationCommand command) -> command.sparedPuts().minWrittenAt())
                .thenComparing(InvalidationCommand::cacheName)
                .thenComparing(InvalidationCommand::id);
        List<Ticket> tickets = new ArrayList<>();
        for (var sorted = replays.stream()
                        .sorted(Comparator.comparing(ticket -> ticket.command, order))
                        .iterator();
                sorted.hasNext(); ) {
            Ticket next = sorted.next();
            tickets.add(pending.lost.addTicket(next));
            if (Bytes.computeChecksum(CommandFormat.formatLine(next.command)) % MEAN_CHUNK_SIZE == 0
                    || !sorted.hasNext()) {
                chunks.add(createChunk(slot, List.copyOf(tickets), qualifier));
                tickets.clear();
            }
        }
    }

    private Chunk createChunk(int slot, List<Ticket> tickets, String qualifier) {
        String lines = CommandFormat.formatLines(listCommands(tickets.stream())) + '\n' + qualifier;
        String digest = HexFormat.of().formatHex(Bytes.computeDigest("SHA-256", Bytes.of(lines)), 0, 16);
        return new Chunk(redis.getKeyInSlot(slot, "replayed", digest), tickets);
    }

    private static List<InvalidationCommand> listCommands(Stream<Ticket> tickets) {
        return tickets.map(ticket -> ticket.command).toList();
    }

    /** Does what is queued, if no other node has the claim. */
    public synchronized void runIfClaimed() {
        if (!hasWork() || !retryBackoff.isDue() || !invalidator.canSend()) {
            return;
        }
        byte[][] args = {claimKey, Bytes.of(redis.getNodeId()), Bytes.of("NX"), Bytes.of("PX"), Bytes.of(CLAIM_MILLIS)};
        RedisOp claim = redis.execute(RedisOp.command(Command.SET, args));
        claimed = claim.getReply() != null;
        if (!claimed && !claim.isFailed()) {
            return;
        }
        try {
            runQueuedWork();
        } finally {
            if (claimed) {
                claimed = false;
                redis.execute(RedisOp.command(Command.UNLINK, claimKey));
            }
        }
    }

    /** Keeps the claim through a long clear. */
    void renewClaim() {
        if (claimed) {
            redis.execute(RedisOp.command(Command.PEXPIRE, claimKey, Bytes.of(CLAIM_MILLIS)));
        }
    }

    void resetBackoff() {
        retryBackoff.reset();
    }

    private boolean hasWork() {
        return !chunks.isEmpty()
                || (pending.failed.getSize() > 0 && !pending.failed.listClears().isEmpty())
                || pending.lost.getSize() > 0;
    }

    synchronized void runQueuedWork() {
        Set<Chunk> finished = Collections.newSetFromMap(new IdentityHashMap<>());
        Batches.partition(List.copyOf(chunks), CHUNKS_PER_BATCH).forEach(batch -> finished.addAll(replayChunks(batch)));
        chunks.removeIf(finished::contains);
        sendClears();
        if (hasWork()) {
            retryBackoff.postponeAttempt();
        } else {
            retryBackoff.reset();
        }
    }

    /** Returns the chunks that are done. */
    private List<Chunk> replayChunks(List<Chunk> batch) {
        var reads = new IdentityHashMap<Chunk, RedisOp>();
        batch.forEach(chunk -> reads.put(chunk, RedisOp.get(chunk.recordKey)));
        redis.execute(List.copyOf(reads.values()));
        List<Chunk> unrecorded = batch.stream()
                .filter(chunk -> requireNonNull(reads.get(chunk)).getReply() == null)
                .toList();
        // Clears are sent together, by sendClears.
        Set<InvalidationCommand> failed = sender.sendCommands(
                List.of(),
                listCommands(unrecorded.stream()
                        .flatMap(chunk -> chunk.tickets.stream())
                        .filter(ticket -> !ticket.isClear())));
        batch.stream()
                .flatMap(chunk -> chunk.tickets.stream())
                .filter(ticket -> !ticket.isClear() && !failed.contains(ticket.command))
                .forEach(ticket -> invalidator.completeTicket(pending.lost, ticket));
        Predicate<Chunk> isDone = chunk -> chunk.tickets.stream().noneMatch(ticket -> failed.contains(ticket.command));
        redis.execute(unrecorded.stream()
                .filter(isDone)
                .map(chunk -> RedisOp.set(chunk.recordKey, Bytes.EMPTY, RECORD_MILLIS))
                .toList());
        return batch.stream().filter(isDone).toList();
    }

    private void sendClears() {
        // The estimate of a server's clock may be ahead by a round trip. The clear begins at least one later.
        long startedAt = redis.clock.now();
        List<Clear> unrecorded = new ArrayList<>();
        for (Backlog backlog : List.of(pending.failed, pending.lost)) {
            for (Ticket ticket : backlog.listClears()) {
                Clear clear = resolveClear(backlog, ticket);
                if (clear != null && isRecorded(clear)) {
                    invalidator.completeTicket(backlog, ticket);
                } else if (clear != null) {
                    unrecorded.add(clear);
                }
            }
        }
        Set<InvalidationCommand> failed = sender.sendCommands(
                List.of(), unrecorded.stream().map(Clear::command).toList());
        unrecorded.removeIf(clear -> failed.contains(clear.command));
        for (Clear clear : unrecorded) {
            invalidator.completeTicket(clear.backlog, clear.ticket);
            for (byte[] key : listRecordKeys(clear)) {

                String text = redis.toServerMillis(key, startedAt) + " " + redis.toServerMillis(key, redis.clock.now())
                        + " " + clear.command.sparedPuts().minWrittenAt();
                redis.execute(RedisOp.set(key, Bytes.of(text), RECORD_MILLIS));
            }
        }
    }

    /** Returns null if the cache's storage mode matters, and cannot be read. */
    private @Nullable Clear resolveClear(Backlog backlog, Ticket ticket) {
        InvalidationCommand command = ticket.command;
        boolean redisOnly = pending.isRedisOnly(command.cacheName());
        if (!redisOnly && !ticket.sparedIfRedisOnly.equals(command.sparedPuts())) {
            RedisOp mode = redis.execute(
                    sender.versions.getRegistry(command.cacheName()).createStorageModeRead());
            if (mode.isFailed()) {
                return null;
            }
            redisOnly = mode.getReply() != null;
        }
        return new Clear(backlog, ticket, redisOnly ? command.withSparedPuts(ticket.sparedIfRedisOnly) : command);
    }

    /**
     * Whether every primary has the record of a clear that spared no more, and that began after the last failed command.
     * For a lost command it need only have ended after it: had the command been lost, the record would have been too.
     */
    private boolean isRecorded(Clear clear) {
        List<byte[]> keys = listRecordKeys(clear);
        boolean lost = clear.backlog.equals(pending.lost);
        return !keys.isEmpty()
                && keys.stream().allMatch(key -> {
                    Object reply = redis.execute(RedisOp.get(key)).getReply();
                    var record = CLEAR_RECORD.matcher(reply == null ? "" : Bytes.toText(reply));
                    long failedAt =
                            requireNonNullElse(redis.toServerMillis(key, clear.ticket.changedBefore), Long.MAX_VALUE);
                    return record.matches()
                            && (lost
                                    ? Long.parseLong(record.group(2)) >= clear.ticket.changedBefore
                                    : Long.parseLong(record.group(1)) > failedAt)
                            && Long.parseUnsignedLong(record.group(3))
                                    >= clear.command.sparedPuts().minWrittenAt();
                });
    }

    private List<byte[]> listRecordKeys(Clear clear) {
        return redis.getPrimaries().stream()
                .filter(primary -> !primary.slots().isEmpty())
                .map(primary -> redis.getKeyInSlot(primary.slots().getFirst(), "cleared", clear.command.cacheName()))
                .toList();
    }
}
