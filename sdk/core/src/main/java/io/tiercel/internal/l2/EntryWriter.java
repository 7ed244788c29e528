package io.tiercel.internal.l2;

import static java.util.Objects.requireNonNull;

import io.tiercel.internal.format.ChunkRef;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.format.Envelope;
import io.tiercel.internal.l2.EntryValidator.Validation;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.StorageMode;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.Script;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Writes one cache's entries to Redis. */
public final class EntryWriter<K, V> {
    private static final Script FILL = new Script("fill");
    private static final byte[] RELEASE = Bytes.of("release");
    private static final byte[] DROP = Bytes.of("drop");
    private static final byte[] ANNOUNCE = Bytes.of("1");

    private final RedisCacheContext<V> context;
    private final EntrySizeEstimate entrySize;

    @SuppressWarnings("ArrayRecordComponent")
    private record Fill<K>(CacheKey<K> key, byte[] entry, RedisOp op) {}

    EntryWriter(RedisCacheContext<V> context, EntrySizeEstimate entrySize) {
        this.entrySize = entrySize;
        this.context = context;
    }

    /**
     * Stores the entries and ends their lease. A key that has no result has failed.
     *
     * @param lease null to store them unconditionally
     * @param now when the entries' lifetimes begin
     * @param announce whether other nodes must drop their copies
     */
    public Map<CacheKey<K>, FillResult> writeEntries(
            Map<CacheKey<K>, EncodedEntry<V>> entries, @Nullable Lease lease, long now, boolean announce) {
        Map<CacheKey<K>, FillResult> results = HashMap.newHashMap(entries.size());
        List<Fill<K>> fills = new ArrayList<>(entries.size());
        List<RedisOp> ops = new ArrayList<>(entries.size());
        encodeEntries(entries, lease, now, (key, bytes) -> {
            if (bytes == null) {
                results.put(key, FillResult.REFUSED);
            } else {
                ops.add(createFill(
                        key, lease, bytes, requireNonNull(entries.get(key)).keepMillis(), announce));
                fills.add(new Fill<>(key, bytes, ops.getLast()));
            }
        });
        context.redis().execute(ops);
        fills.forEach(fill -> results.put(fill.key, finishFill(fill)));
        return results;
    }

    /**
     * Writes any chunks, and passes what to store under each key to {@code sink}: null if the entry has been invalidated,
     * and less than a header if it must not be cached. A key for which Redis fails is left out.
     */
    public void encodeEntries(
            Map<CacheKey<K>, EncodedEntry<V>> entries,
            @Nullable Lease lease,
            long now,
            BiConsumer<CacheKey<K>, byte @Nullable []> sink) {
        long maxKeepMillis = 0;
        for (EncodedEntry<V> entry : entries.values()) {
            maxKeepMillis = Math.max(maxKeepMillis, entry.keepMillis());
        }
        if (!context.registration().ensureListed(maxKeepMillis)) {
            return;
        }
        var validations = context.validator().validateBeforeStore(entries, lease);
        entries.forEach((key, entry) -> {
            Validation validation = validations.apply(key);
            if (validation instanceof Validation.Invalid) {
                sink.accept(key, null);
            } else if (validation instanceof Validation.Valid valid) {
                byte[] bytes = entry.isCacheable() ? encodeEntry(key, entry, valid.versions(), lease, now) : DROP;
                if (bytes != null) {
                    sink.accept(key, bytes);
                }
            }
        });
    }

    private FillResult finishFill(Fill<K> fill) {
        if (fill.op.isFailed()) {
            return FillResult.FAILED;
        }
        long reply = context.chunkStore().deleteOrphans(fill.op);
        if (reply == 0) {
            context.chunkStore().deleteChunks(ChunkRef.read(fill.entry));
            return FillResult.REFUSED;
        }
        return new FillResult(FillResult.Status.STORED, reply);
    }

    /** Releases the leases, and wakes the callers that wait for them. */
    void releaseLeases(Collection<CacheKey<K>> keys, Lease lease) {
        var releases = keys.stream().map(key -> createFill(key, lease, RELEASE, 0, false));
        context.redis().execute(releases.toList());
    }

    private RedisOp createFill(
            CacheKey<K> key, @Nullable Lease lease, byte[] entry, long keepMillis, boolean announce) {
        byte[] token = lease == null ? Bytes.EMPTY : EntryHeader.encodeToken(lease.token());
        byte[] subject = Bytes.of(context.cache().name() + ' ' + key.id());
        return RedisOp.perKey(
                FILL, key.redisKey(), token, entry, Bytes.of(keepMillis), subject, announce ? ANNOUNCE : Bytes.EMPTY);
    }

    /** Returns what to store under the key, after writing any chunks; null if Redis is unreachable or refuses one. */
    private byte @Nullable [] encodeEntry(
            CacheKey<K> key, EncodedEntry<V> entry, Map<String, Long> versions, @Nullable Lease lease, long now) {
        Long time = context.redis().toServerMillis(key.redisKey(), now);
        if (time == null) {
            return null;
        }
        EntryHeader.Kind kind = entry.content().value() == null ? EntryHeader.Kind.ABSENT : EntryHeader.Kind.VALUE;
        int flags = entry.content().put() ? EntryHeader.PUT : 0;
        long token = lease == null ? ThreadLocalRandom.current().nextLong() : lease.token();
        if (entry.content().put() && context.cache().storageMode() == StorageMode.REDIS_ONLY) {
            flags |= EntryHeader.ONLY_COPY;
            token = context.evolution().getFormatTag(); // The script adds the creation time.
        }
        EntryHeader header = new EntryHeader(
                kind, flags, token, 0, time, time + entry.freshMillis(), time + entry.keepMillis(), context.getShape());
        byte[] bytes = Envelope.encode(header, versions, entry.bytes());
        context.cache().metrics().valueSizes.accept(bytes.length);
        entrySize.recordEntry(Math.min(bytes.length, context.chunkSize()));
        return bytes.length - EntryHeader.SIZE <= context.chunkSize()
                ? bytes
                : context.chunkStore().writeChunks(bytes, context.chunkSize(), entry.keepMillis());
    }
}
