package io.tiercel.internal.writebehind;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import io.tiercel.api.UnavailableException;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.model.Batches;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/**
 * One cache's write-behind queue in Redis, for all of its versions. A hash holds each key's latest write, so writes to a
 * key coalesce and cannot be reordered; a stream holds the order of the keys. None of it has a TTL, which protects it
 * from eviction under every policy but the {@code allkeys} ones.
 */
public final class QueueStore {
    private static final String PRELUDE = "queue-prelude";
    private static final Script ADD = new Script(PRELUDE, "queue-add");
    private static final Script TAKE = new Script(PRELUDE, "queue-take");
    private static final Script ACKNOWLEDGE = new Script(PRELUDE, "queue-acknowledge");
    private static final Script POLL = new Script(PRELUDE, "queue-poll");
    private static final Script RESTORE = new Script(PRELUDE, "queue-restore");
    private static final Script DROP = new Script(PRELUDE, "queue-drop");
    private static final Script SUPERSEDE = new Script(PRELUDE, "queue-supersede");
    private static final Script REPLAY = new Script("queue-replay");
    private static final byte[] BATCH_LOCK_MILLIS = Bytes.of(4000);
    private static final int RESTORE_BATCH_SIZE = 200;
    private static final int READ_BATCH_SIZE = 128;
    private static final byte[] COUNT = Bytes.of("COUNT");
    private static final byte[] MAX_BATCH_BYTES = Bytes.of(8 << 20);
    private static final Pattern POLICY = Pattern.compile("maxmemory_policy:(\\S+)");

    private final String cacheName;
    private final RedisRouter redis;
    private final byte[] streamKey;
    private final byte[] writesKey;
    private final byte[] deadLettersKey;
    private final byte[] stateKey;
    private final List<byte[]> addKeys;
    private final List<byte[]> drainKeys;

    /** A queued write, at its position in the stream. */
    @SuppressWarnings("ArrayRecordComponent")
    record Item(String position, String id, byte[] entry) {}

    /** An item that leaves the queue: as written if {@code failure} is empty, and otherwise as a dead letter. */
    record Outcome(Item item, String failure) {}

    /**
     * A queue's state.
     *
     * @param quarantinedUntil 0 unless draining is suspended after a restart or a failover
     * @param liveReaders the {@link QueueCodec#getReaderId} of each node that is running
     */
    record Status(long quarantinedUntil, long oldestAgeMillis, Set<String> liveReaders) {
        static final Status EMPTY = new Status(0, 0, Set.of());
    }

    public QueueStore(String cacheName, RedisRouter redis) {
        this.cacheName = cacheName;
        this.redis = redis;
        Function<String, byte[]> key = part -> redis.keys.getInternalKey("queue:{" + cacheName + "}:" + part);
        this.streamKey = key.apply("order");
        this.writesKey = key.apply("writes");
        this.deadLettersKey = key.apply("dead");
        this.stateKey = key.apply("state");
        this.addKeys = List.of(streamKey, writesKey, deadLettersKey, stateKey);
        this.drainKeys = Stream.concat(
                        addKeys.stream(),
                        Stream.of("batch", "watched", "batch-lock").map(key))
                .toList();
    }

    boolean isReachable() {
        return redis.isReachable(streamKey);
    }

    /** Waits out a short stall. */
    void requireReachable() {
        if (!redis.awaitReachable(streamKey)) {
            throw Checks.ofCache(cacheName)
                    .newUnavailableException("its write-behind queue is in Redis, which cannot be reached ("
                            + redis.getConnectionError() + ")");
        }
    }

    String getServerId() {
        return redis.getServerId(streamKey);
    }

    String getNodeId() {
        return redis.getNodeId();
    }

    String readEvictionPolicy() {
        var primary = redis.getPrimary(streamKey);
        if (primary == null) {
            throw new UnavailableException("Redis cannot be reached (" + redis.getConnectionError() + ")");
        }
        RedisOp info = redis.executeOn(primary, RedisOp.keyless(Command.INFO, Bytes.of("memory")));
        var policy = POLICY.matcher(Bytes.toText(requireNonNull(info.requireReply())));
        return policy.find() ? policy.group(1) : "unknown";
    }

    /** The reply is the write's sequence number, 0 if the queue is full, and -1 if it reached Redis too late. */
    RedisOp createAdd(String id, byte[] entry, int capacity, long highestSequence, String readerId, String serverId) {
        byte[] deadline = redis.createWriteDeadline(streamKey);
        return RedisOp.perKeys(
                ADD,
                addKeys,
                Bytes.of(id),
                entry,
                Bytes.of(capacity),
                deadline,
                Bytes.of(highestSequence),
                Bytes.of(readerId),
                Bytes.of(serverId));
    }

    List<InvalidationCommand> createCommands(Collection<String> ids) {
        return ids.stream().map(id -> InvalidationCommand.forKey(cacheName, id)).toList();
    }

    /** The queued entries of these keys. It waits out a short stall, and then throws. */
    <K> Map<CacheKey<K>, byte[]> readLatest(List<CacheKey<K>> keys) {
        Map<CacheKey<K>, byte[]> entries = new HashMap<>();
        Batches.partition(keys, READ_BATCH_SIZE).forEach(batch -> readBatch(batch, entries));
        return entries;
    }

    private <K> void readBatch(List<CacheKey<K>> keys, Map<CacheKey<K>, byte[]> entries) {
        Stream<byte[]> args = Stream.concat(Stream.of(writesKey), keys.stream().map(key -> Bytes.of(key.id())));
        RedisOp read = RedisOp.command(Command.HMGET, args.toArray(byte[][]::new));
        if (redis.execute(read).isFailed()) {
            requireReachable();
            redis.execute(read);
        }
        List<?> replies = read.requireList();
        for (int i = 0; i < keys.size(); i++) {
            if (replies.get(i) instanceof byte[] entry) {
                entries.put(keys.get(i), entry);
            }
        }
    }

    /** The oldest writes after {@code cursor}, or from the start; none while the queue may not be drained. */
    List<Item> takeBatch(String drainerId, @Nullable String cursor, int count) {
        byte[] start = Bytes.of(cursor == null ? "-" : "(" + cursor);
        RedisOp take = RedisOp.script(
                TAKE,
                drainKeys,
                Bytes.of(drainerId),
                Bytes.of(getServerId()),
                start,
                Bytes.of(count),
                MAX_BATCH_BYTES,
                BATCH_LOCK_MILLIS);
        return redis.execute(take).requireList().stream()
                .map(reply -> (List<?>) reply)
                .map(item -> new Item(Bytes.toText(item.get(0)), Bytes.toText(item.get(1)), (byte[]) item.get(2)))
                .toList();
    }

    /**
     * Removes writes from the queue, and returns how many dead letters they replaced. {@code trimUpTo} is the position of
     * the last, if no other write lies before it.
     */
    long acknowledge(String drainerId, List<Outcome> outcomes, @Nullable String trimUpTo) {
        List<byte[]> args = new ArrayList<>(
                List.of(Bytes.of(drainerId), Bytes.of(cacheName), Bytes.of(requireNonNullElse(trimUpTo, ""))));
        for (Outcome outcome : outcomes) {
            Item item = outcome.item;
            byte[] header = Arrays.copyOf(item.entry, EntryHeader.SIZE);
            args.addAll(List.of(Bytes.of(item.position), Bytes.of(item.id), header, Bytes.of(outcome.failure)));
        }
        return redis.execute(RedisOp.script(ACKNOWLEDGE, drainKeys, args.toArray(byte[][]::new)))
                .requireLong();
    }

    Status pollStatus(String drainerId, String readerId, long highestSequence) {
        RedisOp poll = RedisOp.script(
                POLL,
                drainKeys,
                Bytes.of(drainerId),
                Bytes.of(getServerId()),
                Bytes.of(readerId),
                Bytes.of(highestSequence),
                BATCH_LOCK_MILLIS);
        List<?> reply = redis.execute(poll).requireList();
        return new Status(
                (Long) reply.get(0),
                (Long) reply.get(1),
                reply.stream().skip(2).map(Bytes::toText).collect(toSet()));
    }

    /** Lets nodes of other shapes take this one's writes at once, unless another node of the same shape is running. */
    void removeReader(String readerId) {
        redis.execute(RedisOp.command(Command.HDEL, stateKey, Bytes.of("reader:" + readerId)));
    }

    /** The last sequence number that Redis still has of those that {@code serverId} gave this node. */
    long readLastOwnSequence(String serverId) {
        RedisOp read = RedisOp.command(Command.HGET, stateKey, Bytes.of("node:" + redis.getNodeId() + ':' + serverId));
        return redis.execute(read).requireReply() instanceof byte[] sequence
                ? Long.parseLong(Bytes.toText(sequence))
                : 0;
    }

    long restoreWrites(List<WriteHistory.OwnWrite> writes) {
        long count = 0;
        for (List<WriteHistory.OwnWrite> batch : Batches.partition(writes, RESTORE_BATCH_SIZE)) {
            byte[][] args = batch.stream()
                    .flatMap(write ->
                            Stream.of(Bytes.of(write.id()), QueueCodec.withSequence(write.entry(), write.sequence())))
                    .toArray(byte[][]::new);
            count += redis.execute(RedisOp.script(RESTORE, addKeys, args)).requireLong();
        }
        return count;
    }

    /** Drops the queued write of each id if it is older than the given sequence number. */
    void dropOlderWrites(Map<String, Long> sequencesById) {
        List<RedisOp> drops = sequencesById.entrySet().stream()
                .map(each -> RedisOp.perKey(DROP, writesKey, Bytes.of(each.getKey()), Bytes.of(each.getValue())))
                .toList();
        redis.execute(drops);
        drops.forEach(RedisOp::requireLong);
    }

    /** The reply is that of the script queue-supersede. */
    RedisOp supersedeWrites(String id) {
        return redis.execute(RedisOp.script(SUPERSEDE, drainKeys, Bytes.of(cacheName), Bytes.of(id)));
    }

    public long countWrites() {
        return redis.execute(RedisOp.command(Command.HLEN, writesKey)).requireLong();
    }

    record Counts(long writeCount, long deadLetterCount) {}

    Counts readCounts() {
        RedisOp writes = RedisOp.command(Command.HLEN, writesKey);
        RedisOp deadLetters = RedisOp.command(Command.HLEN, deadLettersKey);
        redis.execute(List.of(writes, deadLetters));
        return new Counts(writes.requireLong(), deadLetters.requireLong());
    }

    public long countDeadLetters() {
        return redis.execute(RedisOp.command(Command.HLEN, deadLettersKey)).requireLong();
    }

    /** The newest position in the stream; null if it is empty. */
    @Nullable
    String readLastPosition() {
        List<?> items = readOne(Command.XREVRANGE, "+", "-");
        return items.isEmpty() ? null : Bytes.toText(((List<?>) items.getFirst()).getFirst());
    }

    boolean hasWritesUpTo(String position) {
        return !readOne(Command.XRANGE, "-", position).isEmpty();
    }

    private List<?> readOne(Command range, String from, String to) {
        RedisOp read = RedisOp.command(range, streamKey, Bytes.of(from), Bytes.of(to), COUNT, Bytes.of(1));
        return redis.execute(read).requireList();
    }

    /** Passes pages of dead letters by id to {@code visitor} while it returns true. Each is a reason line and an entry. */
    void scanDeadLetters(Predicate<Map<String, byte[]>> visitor) {
        scanHash(deadLettersKey, visitor);
    }

    void scanWrites(Consumer<Map<String, byte[]>> visitor) {
        scanHash(writesKey, page -> {
            visitor.accept(page);
            return true;
        });
    }

    private void scanHash(byte[] key, Predicate<Map<String, byte[]>> visitor) {
        byte[] cursor = Bytes.of(0);
        Map<String, byte[]> page;
        do {
            RedisOp scan = redis.execute(RedisOp.command(Command.HSCAN, key, cursor, COUNT, Bytes.of(200)));
            cursor = (byte[]) scan.requireList().getFirst();
            page = new LinkedHashMap<>();
            for (var field = ((List<?>) scan.requireList().get(1)).iterator(); field.hasNext(); ) {
                page.put(Bytes.toText(field.next()), (byte[]) field.next());
            }
        } while (visitor.test(page) && !Bytes.toText(cursor).equals("0"));
    }

    long replayDeadLetters(Collection<String> ids) {
        byte[][] args = ids.stream().map(Bytes::of).toArray(byte[][]::new);
        return redis.execute(RedisOp.script(REPLAY, addKeys, args)).requireLong();
    }

    boolean discardDeadLetter(String id) {
        RedisOp delete = RedisOp.command(Command.HDEL, deadLettersKey, Bytes.of(id));
        return redis.execute(delete).requireLong() == 1;
    }
}
