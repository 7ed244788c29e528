package io.tiercel.internal.l2;

import static java.util.Objects.requireNonNull;

import io.tiercel.api.CacheException;
import io.tiercel.internal.concurrent.ThrottledLog;
import io.tiercel.internal.format.ChunkRef;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.format.Envelope;
import io.tiercel.internal.l2.EntryValidator.Validation;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EntryContent;
import io.tiercel.internal.model.Lifetime;
import io.tiercel.internal.redis.RedisOp;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns Redis's replies into states. Reading chunks and validating versions each take one round trip for all keys. */
final class EntryDecoder<K, V> {
    private final RedisCacheContext<V> context;
    private final List<ReadInterceptor<K, V>> interceptors;
    private final ThrottledLog log;
    private final EntrySizeEstimate entrySize;

    /** The read or lease request of a key, once Redis has answered it. */
    record Reply<K>(CacheKey<K> key, RedisOp op) {}

    /** The bytes under an entry's own key. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Head<K>(
            CacheKey<K> key, EntryHeader header, @Nullable ChunkRef chunks, byte[] bytes) {}

    EntryDecoder(RedisCacheContext<V> context, List<ReadInterceptor<K, V>> interceptors, EntrySizeEstimate entrySize) {
        this.entrySize = entrySize;
        this.context = context;
        this.interceptors = interceptors;
        this.log = new ThrottledLog(EntryDecoder.class, context.cache().clock());
    }

    /** Leaves out the keys for which Redis did not answer. */
    Map<CacheKey<K>, RemoteEntryState<V>> decodeReplies(List<Reply<K>> replies, long requestedAt) {
        Batch batch = new Batch(replies.size(), requestedAt);
        replies.forEach(batch::parseHeader);
        batch.readChunks();
        batch.validateVersions();
        for (ReadInterceptor<K, V> interceptor : interceptors) {
            interceptor.afterRead(batch.states, requestedAt).forEach(batch.states::put);
        }
        return batch.states;
    }

    void reportUnreadable(String reason) {
        context.cache().metrics().increment(CacheEvent.UNREADABLE);
        log.warn(context.cache().checks().formatMessage("an entry in Redis counts as a miss, as " + reason), null);
    }

    private final class Batch {
        final Map<CacheKey<K>, RemoteEntryState<V>> states;
        private final long requestedAt;
        private final List<Head<K>> chunked = new ArrayList<>();
        private final List<Map.Entry<Head<K>, Envelope>> versioned = new ArrayList<>();

        Batch(int keyCount, long requestedAt) {
            this.states = LinkedHashMap.newLinkedHashMap(keyCount);
            this.requestedAt = requestedAt;
        }

        void parseHeader(Reply<K> reply) {
            if (reply.op().isFailed()) {
                return;
            }
            byte[] bytes = reply.op().getReply() instanceof byte[] stored ? stored : Bytes.EMPTY;
            EntryHeader header = EntryHeader.read(bytes);
            if (header == null) {
                // The lease request replaces a foreign value, and reports it.
                states.put(reply.key(), new RemoteEntryState.Vacant<>());
            } else if (header.kind() == EntryHeader.Kind.LEASE) {
                states.put(reply.key(), new RemoteEntryState.Leased<>(header));
            } else {
                entrySize.recordEntry(bytes.length);
                Head<K> head = new Head<>(reply.key(), header, ChunkRef.read(bytes), bytes);
                if (header.shape() != context.getShape() && !context.isOnlyCopy(header)) {
                    rejectUnreadable(head, "it was stored for another type, or another shape of this one");
                } else if (head.chunks == null) {
                    decodeEnvelope(head, bytes);
                } else {
                    chunked.add(head);
                }
            }
        }

        void readChunks() {
            if (chunked.isEmpty()) {
                return;
            }
            Map<Head<K>, List<RedisOp>> reads = new HashMap<>();
            chunked.forEach(head -> reads.put(head, context.chunkStore().createReads(requireNonNull(head.chunks))));
            context.redis()
                    .execute(reads.values().stream().flatMap(List::stream).toList());
            reads.values().removeIf(ops -> ops.stream().anyMatch(RedisOp::isFailed));
            reads.forEach((head, ops) -> {
                byte[] whole = ChunkStore.joinChunks(head.bytes, ops);
                if (whole == null) {
                    rejectUnreadable(head, "a chunk is missing");
                } else {
                    decodeEnvelope(head, whole);
                }
            });
        }

        private void decodeEnvelope(Head<K> head, byte[] whole) {
            try {
                Envelope envelope = Envelope.decode(whole);
                if (envelope.tags().isEmpty()) {
                    decodeValue(head, envelope);
                } else {
                    versioned.add(Map.entry(head, envelope));
                }
            } catch (Envelope.UnreadableException e) {
                rejectUndecodable(head, String.valueOf(e.getMessage()), null);
            }
        }

        void validateVersions() {
            if (versioned.isEmpty()) {
                return;
            }
            Map<CacheKey<K>, Envelope> envelopes = new HashMap<>();
            versioned.forEach(entry -> envelopes.put(entry.getKey().key, entry.getValue()));
            var validations = context.validator().validateAfterRead(envelopes);
            for (Map.Entry<Head<K>, Envelope> entry : versioned) {
                Head<K> head = entry.getKey();
                switch (validations.apply(head.key)) {
                    case Validation.Valid _ -> decodeValue(head, entry.getValue());
                    case Validation.Invalid _ -> rejectEntry(head);
                    case Validation.Unknown _ -> {}
                }
            }
        }

        private void decodeValue(Head<K> head, Envelope envelope) {
            EntryHeader header = head.header;
            V value;
            try {
                value = header.kind() == EntryHeader.Kind.ABSENT ? null : decodePayload(envelope);
            } catch (Exception e) {
                rejectUndecodable(head, "decoding threw " + e.getClass().getName(), e);
                return;
            }
            var server = context.redis().getServerClock(head.key.redisKey());
            if (server != null) {
                var tags = Set.copyOf(envelope.tags().keySet());
                var content =
                        new EntryContent<V>(value, tags, envelope.getValueLength(), header.hasFlag(EntryHeader.PUT));
                var lifetime = new Lifetime(
                        server.toLocalNanos(header.getCreatedAt()),
                        server.toLocalNanos(header.freshUntil()),
                        server.toLocalNanos(header.keepUntil()));
                var entry = context.cache().createEntry(content, lifetime, requestedAt);
                states.put(head.key, new RemoteEntryState.Present<>(header, head.chunks, entry));
            }
        }

        private V decodePayload(Envelope envelope) throws Exception {
            EntryHeader header = envelope.header();
            // Tags invert the stored shape, and do not change the value.
            int shape = header.hasFlag(EntryHeader.TAGGED) ? ~header.shape() : header.shape();
            return context.isOnlyCopy(header) && shape != context.values().getShape()
                    ? context.evolution()
                            .decodeValue(envelope.copyValue(), context.registration().version, header.getFormatTag())
                    : context.values().decode(envelope.bytes(), envelope.offset(), envelope.getValueLength());
        }

        private void rejectUndecodable(Head<K> head, String reason, @Nullable Exception cause) {
            if (!context.isOnlyCopy(head.header)) {
                rejectUnreadable(head, reason);
                return;
            }
            context.cache().metrics().increment(CacheEvent.UNREADABLE);
            String message = context.cache()
                    .checks()
                    .formatMessage(
                            "a value that exists only in Redis cannot be read, as " + reason + ". It stays in place");
            states.put(
                    head.key,
                    new RemoteEntryState.Undecodable<>(
                            cause instanceof CacheException described
                                    ? described
                                    : new CacheException(message, cause)));
        }

        private void rejectUnreadable(Head<K> head, String reason) {
            rejectEntry(head);
            reportUnreadable(reason);
        }

        private void rejectEntry(Head<K> head) {
            states.put(head.key, new RemoteEntryState.Unusable<>(head.header, head.chunks));
        }
    }
}
