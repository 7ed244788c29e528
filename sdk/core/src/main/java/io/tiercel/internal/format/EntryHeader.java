package io.tiercel.internal.format;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The fixed-size header of everything stored under an entry's key. Times are milliseconds on the Redis server's clock.
 * The scripts read and change these fields in place, so the offsets are part of the format:
 *
 * <pre>
 *  0 magic C7   1 format   2 kind      3 flags       4 token (8)  12 leaseRenewedAt (6)  18 watched
 * 19 writtenAt (6)        25 freshUntil (6)         31 keepUntil (6)  37 shape (4)  41 checksum (4)
 * </pre>
 *
 * @param token identifies the last lease; a fill must present it
 * @param leaseRenewedAt when the lease was last acquired or renewed; 0 if no load is in progress
 */
public record EntryHeader(
        Kind kind,
        int flags,
        long token,
        long leaseRenewedAt,
        long writtenAt,
        long freshUntil,
        long keepUntil,
        int shape) {
    public static final int FORMAT = 1;
    public static final int SIZE = 45;

    public static final int COMPRESSED = 1;
    public static final int CHUNKED = 2;
    public static final int TAGGED = 4;
    /** Stored by a put, so that no delayed delete treats it as a stale load. */
    public static final int PUT = 8;
    /** A lease that preempted another because of a tag. It cannot itself be preempted for that reason. */
    public static final int SUCCESSOR = 16;

    /** A put value with no other copy. Its token is its creation time (6 bytes) and its format tag (2 bytes). */
    public static final int ONLY_COPY = 32;

    static final int CHECKSUM_OFFSET = 41;
    private static final byte MAGIC = (byte) 0xC7;
    private static final List<Kind> KINDS = List.of(Kind.LEASE, Kind.VALUE, Kind.ABSENT);

    public enum Kind {
        LEASE,
        VALUE,
        ABSENT
    }

    public static EntryHeader createLease(long token, long now, int flags) {
        return new EntryHeader(Kind.LEASE, flags, token, now, now, 0, 0, 0);
    }

    /** Returns null if {@code bytes} is not of this format. An unknown kind is read as a lease, which soon expires. */
    public static @Nullable EntryHeader read(byte[] bytes) {
        if (bytes.length < SIZE || bytes[0] != MAGIC || bytes[1] != FORMAT) {
            return null;
        }
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        int kind = bytes[2] & 0xFF;
        return new EntryHeader(
                kind < KINDS.size() ? KINDS.get(kind) : Kind.LEASE,
                bytes[3] & 0xFF,
                buffer.getLong(4),
                readTime(buffer, 12),
                readTime(buffer, 19),
                readTime(buffer, 25),
                readTime(buffer, 31),
                buffer.getInt(37));
    }

    // Masked to 43 bits (the year 2248), so that a corrupt time cannot overflow as nanoseconds.
    private static long readTime(ByteBuffer buffer, int offset) {
        return buffer.getLong(offset - 2) & ((1L << 43) - 1);
    }

    /** Writes every field, with {@code additionalFlags} set and 0 for the checksum. */
    ByteBuffer writeTo(ByteBuffer buffer, int additionalFlags) {
        buffer.put(MAGIC).put((byte) FORMAT).put((byte) KINDS.indexOf(kind)).put((byte) (flags | additionalFlags));
        putTime(buffer.putLong(token), leaseRenewedAt).put((byte) 0);
        putTime(putTime(putTime(buffer, writtenAt), freshUntil), keepUntil);
        return buffer.putInt(shape).putInt(0);
    }

    private static ByteBuffer putTime(ByteBuffer buffer, long millis) {
        return buffer.putShort((short) (millis >>> 32)).putInt((int) millis);
    }

    public byte[] toBytes() {
        return writeTo(ByteBuffer.allocate(SIZE), 0).array();
    }

    public static byte[] encodeToken(long token) {
        return ByteBuffer.allocate(Long.BYTES).putLong(token).array();
    }

    public static byte[] encodeTimes(long... times) {
        ByteBuffer buffer = ByteBuffer.allocate(6 * times.length);
        for (long time : times) {
            putTime(buffer, time);
        }
        return buffer.array();
    }

    /** When the value was first put. Later writes over the live value keep this time. */
    public long getCreatedAt() {
        return hasFlag(ONLY_COPY) ? Math.min(writtenAt, token >>> Short.SIZE) : writtenAt;
    }

    /** The hash of the codec's format, or 0 if the entry does not record it. */
    public int getFormatTag() {
        return hasFlag(ONLY_COPY) ? Short.toUnsignedInt((short) token) : 0;
    }

    /** Identifies one write of an entry: its token, write time and checksum. Extending the entry does not change it. */
    public static byte[] copyStamp(byte[] entry) {
        return ByteBuffer.allocate(18)
                .put(entry, 4, 8)
                .put(entry, 19, 6)
                .put(entry, CHECKSUM_OFFSET, 4)
                .array();
    }

    public boolean hasFlag(int flag) {
        return (flags & flag) != 0;
    }

    public boolean isLeased() {
        return kind == Kind.LEASE || leaseRenewedAt != 0;
    }
}
