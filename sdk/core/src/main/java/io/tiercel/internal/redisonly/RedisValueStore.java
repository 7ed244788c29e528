package io.tiercel.internal.redisonly;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.tiercel.api.Invalidation;
import io.tiercel.api.UnavailableException;
import io.tiercel.internal.format.ChunkRef;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.l2.RedisEntryStore;
import io.tiercel.internal.l2.RemoteEntryState;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.Lifetime;
import io.tiercel.internal.model.SparedPuts;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import io.tiercel.internal.write.PutEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Put values in Redis. One script compares, writes and publishes. It is sent at most once, and refuses to run after its
 * caller may have timed out, so a write whose outcome is unknown cannot overtake a later one.
 */
public final class RedisValueStore<K, V> implements ValueStore<K, V> {
    private static final Script WRITE = new Script("entry-write");
    private static final byte[] ANY_STAMP = Bytes.of("*");
    private static final byte[] KEEP_EXPIRY = Bytes.of("keep");
    private static final Long TOO_LATE = 0L;

    private final RedisOnlyAccess<K, V> access;
    private final RedisEntryStore<K, V> store;
    private final CacheContext context;
    private final RedisRouter redis;
    private final Invalidator invalidator;
    private final byte[] limitMillis;

    /** {@code entry} is empty for a removal. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Write<K>(CacheKey<K> key, byte[] expectedStamp, byte[] entry, byte[] limit) {}

    /** {@code absoluteLimit} is that of a sliding cache, and otherwise null. */
    public RedisValueStore(RedisOnlyAccess<K, V> access, @Nullable Duration absoluteLimit) {
        this.access = access;
        this.store = access.store;
        this.context = store.context.cache();
        this.redis = store.context.redis();
        this.invalidator = access.invalidator;
        this.limitMillis = Bytes.of(absoluteLimit == null ? 0 : absoluteLimit.toMillis());
    }

    @Override
    public Invalidation storeEntries(List<PutEntry<K, V>> entries) {
        Map<CacheKey<K>, EncodedEntry<V>> encoded = LinkedHashMap.newLinkedHashMap(entries.size());
        for (PutEntry<K, V> entry : entries) {
            access.requireWritable(entry.key());
            encoded.put(entry.key(), entry.encoded());
        }
        Map<Write<K>, RedisOp> ops = new LinkedHashMap<>();
        return sendWrites(createWrites(encoded, ANY_STAMP, limitMillis), ops);
    }

    private List<Write<K>> createWrites(Map<CacheKey<K>, EncodedEntry<V>> entries, byte[] expectedStamp, byte[] limit) {
        List<Write<K>> writes = new ArrayList<>(entries.size());
        store.writer.encodeEntries(
                entries,
                null,
                context.now(),
                (key, bytes) -> writes.add(new Write<>(
                        key,
                        expectedStamp,
                        requireNonNull(bytes).length < EntryHeader.SIZE ? Bytes.EMPTY : bytes,
                        limit)));
        if (writes.size() < entries.size()) {
            writes.forEach(this::deleteChunks);
            throw newUnconfirmedWriteException();
        }
        return writes;
    }

    @Override
    public Snapshot<V> assumeVacant(CacheKey<K> key) {
        return access.mayHavePlainEntry(key) ? readSnapshot(key) : new Snapshot<>(null, Bytes.EMPTY);
    }

    @Override
    public Snapshot<V> readSnapshot(CacheKey<K> key) {
        access.protectCache();
        long deadline = context.now() + RedisRouter.MAX_STALL_NANOS;
        boolean migrated = false;
        for (byte[] unusableStamp = null; ; ) {
            RedisOp read = RedisOp.get(key.redisKey());
            RemoteEntryState<V> state = store.readEntry(key, read);
            if (state instanceof RemoteEntryState.Unreachable) {
                access.awaitRetry(key, deadline);
                continue;
            }
            Snapshot<V> snapshot = toSnapshot(state, read);
            if (state instanceof RemoteEntryState.Unusable
                    && !Arrays.equals(unusableStamp, (byte[]) snapshot.stamp())) {
                // Another write may have replaced the value, and deleted its chunks, during this read.
                unusableStamp = (byte[]) snapshot.stamp();
            } else if (snapshot.entry() == null && !migrated && access.mayHavePlainEntry(key)) {
                migrated = access.migrateEntry(key, deadline);
            } else {
                // L1 may be behind what this call is about to report.
                invalidator.dispatcher.dispatchInvalidation(createCommand(key, SparedPuts.ALL));
                return snapshot;
            }
        }
    }

    private Snapshot<V> toSnapshot(RemoteEntryState<V> state, RedisOp read) {
        return switch (state) {
            case RemoteEntryState.Undecodable<V> undecodable -> throw undecodable.error();
            case RemoteEntryState.Present<V> present ->
                new Snapshot<>(
                        present.entry().value == null || present.entry().isStale(context.now())
                                ? null
                                : present.entry(),
                        copyStamp(read));
            case RemoteEntryState.Unusable<V> _ -> new Snapshot<>(null, copyStamp(read));
            default -> new Snapshot<>(null, Bytes.EMPTY);
        };
    }

    private static byte[] copyStamp(RedisOp read) {
        return EntryHeader.copyStamp((byte[]) requireNonNull(read.getReply()));
    }

    @Override
    public @Nullable Snapshot<V> compareAndSet(
            CacheKey<K> key, Snapshot<V> expected, @Nullable EncodedEntry<V> next, boolean keepsExpiry) {
        access.requireWritable(key);
        byte[] stamp = (byte[]) expected.stamp();
        Write<K> write;
        if (next == null) {
            access.requireMigrated(key);
            write = new Write<>(key, stamp, Bytes.EMPTY, limitMillis);
        } else {
            EncodedEntry<V> entry = keepsExpiry ? coverLifetime(next, requireNonNull(expected.entry()).lifetime) : next;
            write = createWrites(Map.of(key, entry), stamp, keepsExpiry ? KEEP_EXPIRY : limitMillis)
                    .getFirst();
        }
        Map<Write<K>, RedisOp> conflicts = new HashMap<>(1);
        sendWrites(List.of(write), conflicts);
        RedisOp conflict = conflicts.get(write);
        if (conflict == null) {
            return null;
        }
        RemoteEntryState<V> state = store.decodeEntry(key, conflict);
        return state instanceof RemoteEntryState.Present ? toSnapshot(state, conflict) : readSnapshot(key);
    }

    /** Makes the entry's chunks and tags last at least as long as the expiry that it is going to keep. */
    private EncodedEntry<V> coverLifetime(EncodedEntry<V> entry, Lifetime kept) {
        long keepMillis = Math.max(entry.keepMillis(), NANOSECONDS.toMillis(kept.keepUntil() - context.now()) + 1);
        return new EncodedEntry<>(entry.content(), entry.bytes(), Math.max(1, entry.freshMillis()), keepMillis);
    }

    /** Adds the writes that found another value to {@code conflicts}, and throws if any has an unknown outcome. */
    private Invalidation sendWrites(List<Write<K>> writes, Map<Write<K>, RedisOp> conflicts) {
        List<InvalidationCommand> unsent = new ArrayList<>(0);
        boolean confirmed = true;
        long deadline = context.now() + RedisRouter.MAX_STALL_NANOS;
        for (List<Write<K>> remaining = writes; !remaining.isEmpty(); ) {
            int connectionCount = invalidator.getConnectionCount();
            Map<Write<K>, RedisOp> ops = executeWrites(remaining);
            remaining = new ArrayList<>(0);
            for (Map.Entry<Write<K>, RedisOp> sent : ops.entrySet()) {
                Write<K> write = sent.getKey();
                RedisOp op = sent.getValue();
                if (TOO_LATE.equals(op.getReply()) && context.now() < deadline) {
                    remaining.add(write);
                } else if (op.isFailed() || TOO_LATE.equals(op.getReply())) {
                    confirmed = false;
                } else if (op.getReply() instanceof Long || op.getReply() instanceof List) {
                    completeWrite(write, store.context.chunkStore().deleteOrphans(op), connectionCount, unsent);
                } else {
                    deleteChunks(write);
                    conflicts.put(write, op);
                }
                invalidator.dispatcher.dispatchInvalidation(createCommand(write.key, SparedPuts.ALL));
            }
            // The end of a large batch is late because of its start, and not of a stall.
            deadline = remaining.size() < ops.size() && !remaining.isEmpty()
                    ? context.now() + RedisRouter.MAX_STALL_NANOS
                    : deadline;
        }
        Invalidation result = invalidator.invalidateOnce(List.of(), unsent);
        if (!confirmed) {
            throw newUnconfirmedWriteException();
        }
        return result;
    }

    private Map<Write<K>, RedisOp> executeWrites(List<Write<K>> writes) {
        Map<Write<K>, RedisOp> ops = LinkedHashMap.newLinkedHashMap(writes.size());
        for (Write<K> write : writes) {
            byte[] key = write.key.redisKey();
            byte[] subject = Bytes.of(context.name() + ' ' + write.key.id());
            ops.put(
                    write,
                    RedisOp.perKey(
                            WRITE,
                            key,
                            write.expectedStamp,
                            write.entry,
                            write.limit,
                            subject,
                            redis.createWriteDeadline(key)));
        }
        RedisOp versionRead = store.registration.createListRead();
        List<RedisOp> allOps = new ArrayList<>(ops.values());
        allOps.add(versionRead);
        redis.execute(allOps);
        store.registration.mergeList(versionRead);
        return ops;
    }

    /** Journals the write, and adds its command to {@code unsent} if other versions or a new server still need it. */
    private void completeWrite(Write<K> write, long reply, int connectionCount, List<InvalidationCommand> unsent) {
        long writtenAt = Math.abs(reply);
        boolean removal = write.entry.length == 0;
        InvalidationCommand command = createCommand(write.key, removal ? SparedPuts.NONE : new SparedPuts(writtenAt));
        boolean covered = (reply < 0 && !removal) || invalidator.recordExecuted(command, writtenAt, connectionCount);
        if (!covered || !store.registration.isOnlyVersion()) {
            unsent.add(command.sparePutsSince(writtenAt));
        }
    }

    private InvalidationCommand createCommand(CacheKey<K> key, SparedPuts spared) {
        return new InvalidationCommand(InvalidationCommand.Kind.KEY, context.name(), key.id(), spared);
    }

    private void deleteChunks(Write<K> write) {
        store.context.chunkStore().deleteChunks(ChunkRef.read(write.entry));
    }

    private UnavailableException newUnconfirmedWriteException() {
        return context.checks()
                .newUnavailableException(
                        "Redis did not confirm a write, and the cache has no writer to keep the value");
    }
}
