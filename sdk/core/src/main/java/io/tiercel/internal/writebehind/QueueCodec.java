package io.tiercel.internal.writebehind;

import io.tiercel.api.CacheException;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.format.Envelope;
import io.tiercel.internal.key.CacheKeyFactory;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.value.SchemaEvolution;
import io.tiercel.internal.value.ValueType;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A queued write as bytes: an envelope, whose random token distinguishes one write of a key from the next. It has no
 * lease and no expiry, so those fields of the header hold its sequence number, its cache's version and its format tag.
 */
public record QueueCodec<K, V>(
        CacheKeyFactory<K> keyFactory, ValueType<V> values, SchemaEvolution<V> evolution, Checks checks) {
    private static final int MICROS_PER_MILLI = 1000;

    /** Encodes a removal if {@code value} is null. The queue's script assigns the sequence number. */
    byte[] encodeWrite(byte @Nullable [] value) {
        EntryHeader.Kind kind = value == null ? EntryHeader.Kind.ABSENT : EntryHeader.Kind.VALUE;
        var header = new EntryHeader(
                kind,
                0,
                ThreadLocalRandom.current().nextLong(),
                0,
                0,
                keyFactory.version(),
                evolution.getFormatTag(),
                values.getShape());
        return Envelope.encode(header, Map.of(), value == null ? Bytes.EMPTY : value);
    }

    /** Returns 0 if the entry is corrupt. */
    static long getSequence(byte[] entry) {
        EntryHeader header = EntryHeader.read(entry);
        return header == null ? 0 : header.writtenAt() * MICROS_PER_MILLI + header.leaseRenewedAt();
    }

    /** A copy of the entry as the queue's script stores it. */
    static byte[] withSequence(byte[] entry, long sequence) {
        return ByteBuffer.wrap(entry.clone())
                .put(12, EntryHeader.encodeTimes(sequence % MICROS_PER_MILLI))
                .put(19, EntryHeader.encodeTimes(sequence / MICROS_PER_MILLI))
                .array();
    }

    /** Names the nodes that read a write exactly as this one does. */
    String getReaderId() {
        return keyFactory.version() + ":" + values.getShape();
    }

    /** The {@link #getReaderId} of the node that queued the write. */
    String getReaderId(byte[] entry) {
        EntryHeader header = EntryHeader.read(entry);
        return header == null ? "" : getVersion(header) + ":" + header.shape();
    }

    /** An entry that records no version was queued for any. */
    private int getVersion(EntryHeader header) {
        return header.freshUntil() == 0 ? keyFactory.version() : (int) header.freshUntil();
    }

    /**
     * Returns a value that the caller may modify, or null for a removal.
     *
     * @throws CacheException if the write is corrupt, or of a version or shape that cannot be converted
     */
    @Nullable
    V decodeWrite(byte[] entry) {
        try {
            Envelope envelope = Envelope.decode(entry);
            EntryHeader header = envelope.header();
            if (header.kind() == EntryHeader.Kind.ABSENT) {
                return null;
            }
            return values.copyForCaller(
                    getReaderId(entry).equals(getReaderId())
                            ? values.decode(envelope.bytes(), envelope.offset(), envelope.getValueLength())
                            : evolution.decodeValue(
                                    envelope.copyValue(), getVersion(header), (int) header.keepUntil()));
        } catch (CacheException e) {
            throw e;
        } catch (Exception e) {
            throw new CacheException(
                    checks.formatMessage(
                            "a queued write cannot be decoded, and stays queued until its key is written again"),
                    e);
        }
    }

    @SuppressWarnings("unchecked") // Write-behind is refused with a key mapper, so the local key is the key.
    @Nullable
    K parseKey(String id) {
        return (K) keyFactory.ids().parseLocalKey(id);
    }
}
