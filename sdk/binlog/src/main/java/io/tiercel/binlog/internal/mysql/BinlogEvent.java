package io.tiercel.binlog.internal.mysql;

import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.InflaterInputStream;

/** One raw binlog event. Row events are decoded only for relevant tables. */
final class BinlogEvent {
    static final int HEADER_BYTES = 19;

    static final int QUERY = 2;
    static final int ROTATE = 4;
    static final int FORMAT_DESCRIPTION = 15;
    static final int XID = 16;
    static final int EXECUTE_LOAD_QUERY = 18;
    static final int TABLE_MAP = 19;
    static final int WRITE_ROWS_V1 = 23;
    static final int UPDATE_ROWS_V1 = 24;
    static final int DELETE_ROWS_V1 = 25;
    static final int HEARTBEAT = 27;
    static final int WRITE_ROWS = 30;
    static final int UPDATE_ROWS = 31;
    static final int DELETE_ROWS = 32;
    static final int GTID = 33;
    static final int ANONYMOUS_GTID = 34;
    static final int PARTIAL_UPDATE_ROWS = 39;
    static final int TRANSACTION_PAYLOAD = 40;
    static final int HEARTBEAT_V2 = 41;
    static final int GTID_TAGGED = 42;
    static final int MARIADB_GTID = 162;
    static final int QUERY_COMPRESSED = 165;
    static final int WRITE_ROWS_COMPRESSED = 166;
    static final int UPDATE_ROWS_COMPRESSED = 167;
    static final int DELETE_ROWS_COMPRESSED = 168;

    private static final int IGNORABLE_FLAG = 0x80;

    private final ByteBuffer bytes;

    /** {@code length} excludes the checksum. */
    BinlogEvent(byte[] array, int offset, int length) {
        bytes = ByteBuffer.wrap(array, offset, length).slice().order(ByteOrder.LITTLE_ENDIAN);
    }

    long getTimestampMillis() {
        return Integer.toUnsignedLong(bytes.getInt(0)) * 1000;
    }

    int getType() {
        return Byte.toUnsignedInt(bytes.get(4));
    }

    long getServerId() {
        return Integer.toUnsignedLong(bytes.getInt(5));
    }

    int getDeclaredLength() {
        return bytes.getInt(9);
    }

    /** Returns the file offset of the next event, or 0 if this event is not stored in a file. */
    long getNextOffset() {
        return Integer.toUnsignedLong(bytes.getInt(13));
    }

    /** Returns whether the server flagged the event as safe to skip for a reader that does not know its type. */
    boolean isIgnorable() {
        return (bytes.getShort(17) & IGNORABLE_FLAG) != 0;
    }

    ByteArrayInputStream openBody() {
        return new ByteArrayInputStream(new java.io.ByteArrayInputStream(
                bytes.array(), bytes.arrayOffset() + HEADER_BYTES, bytes.limit() - HEADER_BYTES));
    }

    /**
     * Decompresses the rest of a MariaDB compressed event: a byte with the size of the length field, that field, and
     * zlib data.
     */
    static byte[] inflateRemaining(ByteArrayInputStream input) throws IOException {
        input.read(input.read() & 7);
        try (InflaterInputStream zlib =
                new InflaterInputStream(new java.io.ByteArrayInputStream(input.read(input.available())))) {
            return zlib.readAllBytes();
        }
    }
}
