package io.tiercel.binlog.internal.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.ZstdInputStream;
import com.github.shyiko.mysql.binlog.GtidSet;
import com.github.shyiko.mysql.binlog.event.MariadbGtidEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidTaggedEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.MariadbGtidEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decodes events into listener callbacks, and tracks the position after the last complete transaction. */
final class EventDecoder {
    /**
     * Event types that change no row: stop (3); statement variables and LOAD DATA blocks (5, 9, 11, 13, 14, 17);
     * ignorable and annotation events (28, 29, 160); GTID lists (35, 163); group replication (36, 37); XA PREPARE (38);
     * MariaDB's checkpoint and encryption events (161, 164).
     */
    private static final Set<Integer> NON_ROW_EVENT_TYPES =
            Set.of(BinlogEvent.FORMAT_DESCRIPTION, 3, 5, 9, 11, 13, 14, 17, 28, 29, 160, 35, 163, 36, 37, 38, 161, 164);

    private static final int LOAD_QUERY_HEADER_BYTES = 13;

    private final BinlogListener listener;
    private final RowDecoder rowDecoder;
    private final BinlogPosition startPosition;
    private final GtidSet gtids;
    private @Nullable Object currentGtid;
    private String file = "";
    private long committedOffset;
    private long readOffset;
    private long latestTimestampMillis;

    EventDecoder(BinlogPosition startPosition, BinlogListener listener) {
        this.listener = listener;
        this.rowDecoder = new RowDecoder(listener);
        this.startPosition = startPosition;
        this.gtids = startPosition instanceof BinlogPosition.Gtids start ? start.parseGtidSet() : new GtidSet("");
        if (startPosition instanceof BinlogPosition.FileOffset start) {
            file = start.file();
            committedOffset = start.offset();
            readOffset = committedOffset;
        }
    }

    BinlogPosition getPosition() {
        return switch (startPosition) {
            case BinlogPosition.FileOffset start ->
                new BinlogPosition.FileOffset(start.serverUuid(), file, committedOffset);
            case BinlogPosition.Gtids start -> new BinlogPosition.Gtids(start.mariaDb(), gtids.toString());
        };
    }

    long getLatestTimestampMillis() {
        return latestTimestampMillis;
    }

    /** An undecodable event is reported as unknown rows and skipped, because every retry would fail on it again. */
    void processEvent(BinlogEvent event) throws IOException {
        try {
            decodeEvent(event);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } catch (IOException | IndexOutOfBoundsException | NegativeArraySizeException e) {
            listener.onUnknownRows(null, "an event of type " + event.getType() + " could not be decoded");
        }
    }

    private void decodeEvent(BinlogEvent event) throws IOException {
        switch (event.getType()) {
            case BinlogEvent.HEARTBEAT, BinlogEvent.HEARTBEAT_V2 -> {
                endTransaction();
                listener.onHeartbeat();
            }
            case BinlogEvent.ROTATE -> decodeRotate(event.openBody());
            case BinlogEvent.GTID, BinlogEvent.GTID_TAGGED, BinlogEvent.ANONYMOUS_GTID, BinlogEvent.MARIADB_GTID ->
                beginTransaction(event);
            default -> {
                readOffset = Math.max(readOffset, event.getNextOffset());
                decodeContent(event);
            }
        }
    }

    private void decodeContent(BinlogEvent event) throws IOException {
        switch (event.getType()) {
            case BinlogEvent.XID -> {
                latestTimestampMillis = Math.max(latestTimestampMillis, event.getTimestampMillis());
                endTransaction();
            }
            case BinlogEvent.QUERY, BinlogEvent.QUERY_COMPRESSED, BinlogEvent.EXECUTE_LOAD_QUERY -> decodeQuery(event);
            case BinlogEvent.TABLE_MAP -> rowDecoder.decodeTableMap(event);
            case BinlogEvent.WRITE_ROWS_V1,
                    BinlogEvent.UPDATE_ROWS_V1,
                    BinlogEvent.DELETE_ROWS_V1,
                    BinlogEvent.WRITE_ROWS,
                    BinlogEvent.UPDATE_ROWS,
                    BinlogEvent.DELETE_ROWS,
                    BinlogEvent.PARTIAL_UPDATE_ROWS,
                    BinlogEvent.WRITE_ROWS_COMPRESSED,
                    BinlogEvent.UPDATE_ROWS_COMPRESSED,
                    BinlogEvent.DELETE_ROWS_COMPRESSED -> rowDecoder.decodeRows(event);
            case BinlogEvent.TRANSACTION_PAYLOAD -> decodeTransactionPayload(event.openBody());
            default -> {
                if (!NON_ROW_EVENT_TYPES.contains(event.getType()) && !event.isIgnorable()) {
                    listener.onUnknownRows(
                            null, "the server logged an incident or an unknown event (type " + event.getType() + ")");
                }
            }
        }
    }

    /** Not every transaction ends with a commit event, so the start of one also completes the previous one. */
    private void beginTransaction(BinlogEvent event) throws IOException {
        endTransaction();
        latestTimestampMillis = Math.max(latestTimestampMillis, event.getTimestampMillis());
        switch (event.getType()) {
            case BinlogEvent.MARIADB_GTID -> {
                MariadbGtidEventData gtid = new MariadbGtidEventDataDeserializer().deserialize(event.openBody());
                currentGtid = Integer.toUnsignedLong((int) gtid.getDomainId()) + "-" + event.getServerId() + "-"
                        + gtid.getSequence();
            }
            case BinlogEvent.GTID ->
                currentGtid = new GtidEventDataDeserializer()
                        .deserialize(event.openBody())
                        .getMySqlGtid();
            case BinlogEvent.GTID_TAGGED ->
                currentGtid = new GtidTaggedEventDataDeserializer()
                        .deserialize(event.openBody())
                        .getMySqlGtid();
            default -> {}
        }
    }

    private void endTransaction() {
        if (currentGtid != null && startPosition instanceof BinlogPosition.Gtids) {
            gtids.addGtid(currentGtid);
        }
        currentGtid = null;
        committedOffset = readOffset;
        rowDecoder.clearTableMaps();
        listener.onTransactionEnd();
    }

    private void decodeRotate(ByteArrayInputStream body) throws IOException {
        readOffset = body.readLong(8);
        file = new String(body.read(body.available()), UTF_8);
        endTransaction();
    }

    private void decodeQuery(BinlogEvent event) throws IOException {
        ByteArrayInputStream body = event.openBody();
        body.read(8); // Thread id and execution time.
        int schemaLength = body.read();
        body.read(2); // The error code.
        int variablesLength = body.readInteger(2);
        body.read(variablesLength + (event.getType() == BinlogEvent.EXECUTE_LOAD_QUERY ? LOAD_QUERY_HEADER_BYTES : 0));
        String schema = new String(body.read(schemaLength), UTF_8);
        body.read();
        byte[] sql = event.getType() == BinlogEvent.QUERY_COMPRESSED
                ? BinlogEvent.inflateRemaining(body)
                : body.read(body.available());
        try {
            listener.onStatement(schema, new String(sql, UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e); // Keeps processEvent from treating it as a decoding failure.
        }
    }

    /** Streams the events of a MySQL compressed transaction. The connector would hold all of them in memory. */
    private void decodeTransactionPayload(ByteArrayInputStream body) throws IOException {
        while (body.readPackedInteger() != 0) {
            body.read(body.readPackedInteger()); // The sizes, and the algorithm, which is always zstd.
        }
        try (InputStream events = new BufferedInputStream(
                new ZstdInputStream(new java.io.ByteArrayInputStream(body.read(body.available()))))) {
            byte[] header = new byte[BinlogEvent.HEADER_BYTES];
            while (events.readNBytes(header, 0, BinlogEvent.HEADER_BYTES) > 0) {
                byte[] eventBytes =
                        Arrays.copyOf(header, new BinlogEvent(header, 0, BinlogEvent.HEADER_BYTES).getDeclaredLength());
                int bodyLength = events.readNBytes(
                        eventBytes, BinlogEvent.HEADER_BYTES, eventBytes.length - BinlogEvent.HEADER_BYTES);
                decodeContent(new BinlogEvent(eventBytes, 0, BinlogEvent.HEADER_BYTES + bodyLength));
            }
        }
    }
}
