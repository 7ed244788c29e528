package io.tiercel.binlog.internal.mysql;

import static com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer.CompatibilityMode.CHAR_AND_BINARY_AS_BYTE_ARRAY;
import static com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer.CompatibilityMode.DATE_AND_TIME_AS_LONG_MICRO;
import static com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer.CompatibilityMode.INVALID_DATE_AND_TIME_AS_MIN_VALUE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.DeleteRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.TableMapEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.UpdateRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.WriteRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import io.tiercel.binlog.internal.cdc.TableName;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decodes the row events of relevant tables. In each transaction, a table map event precedes the table's rows. */
final class RowDecoder {
    private static final int TABLE_ID_BYTES = 6;
    private static final int FLAG_BYTES = 2;

    private final BinlogListener listener;
    private final Map<Long, Table> tables = new HashMap<>();
    private final Map<Long, TableMapEventData> tableMaps = new HashMap<>();
    private final EventDeserializer deserializer = new EventDeserializer();

    private record Table(TableName name, boolean relevant) {}

    RowDecoder(BinlogListener listener) {
        this.listener = listener;
        deserializer.setCompatibilityMode(
                CHAR_AND_BINARY_AS_BYTE_ARRAY, DATE_AND_TIME_AS_LONG_MICRO, INVALID_DATE_AND_TIME_AS_MIN_VALUE);
        registerDeserializers(EventType.WRITE_ROWS, EventType.UPDATE_ROWS, EventType.DELETE_ROWS, false);
        registerDeserializers(EventType.EXT_WRITE_ROWS, EventType.EXT_UPDATE_ROWS, EventType.EXT_DELETE_ROWS, true);
    }

    private void registerDeserializers(EventType write, EventType update, EventType delete, boolean extended) {
        deserializer.setEventDataDeserializer(
                write, new WriteRowsEventDataDeserializer(tableMaps).setMayContainExtraInformation(extended));
        deserializer.setEventDataDeserializer(
                update, new UpdateRowsEventDataDeserializer(tableMaps).setMayContainExtraInformation(extended));
        deserializer.setEventDataDeserializer(
                delete, new DeleteRowsEventDataDeserializer(tableMaps).setMayContainExtraInformation(extended));
    }

    void decodeTableMap(BinlogEvent event) throws IOException {
        ByteArrayInputStream body = event.openBody();
        long tableId = body.readLong(TABLE_ID_BYTES);
        body.read(FLAG_BYTES);
        // The connector would decode the names in the JVM's character set.
        TableName name = new TableName(readIdentifier(body), readIdentifier(body));
        Table table = new Table(name, listener.onTableMap(name, tableId));
        tables.put(tableId, table);
        if (table.relevant) {
            try {
                tableMaps.put(tableId, new TableMapEventDataDeserializer().deserialize(event.openBody()));
            } catch (IOException | RuntimeException e) {
                tableMaps.remove(tableId); // The table's row events then fail to decode, and are reported.
            }
        }
    }

    private static String readIdentifier(ByteArrayInputStream body) throws IOException {
        String name = new String(body.read(body.read()), UTF_8);
        body.read();
        return name;
    }

    void clearTableMaps() {
        tables.clear();
        tableMaps.clear();
    }

    void decodeRows(BinlogEvent event) throws IOException {
        Table table = tables.get(event.openBody().readLong(TABLE_ID_BYTES));
        if (table == null) {
            listener.onUnknownRows(null, "a row event had no preceding table map event");
        } else if (table.relevant && event.getType() == BinlogEvent.PARTIAL_UPDATE_ROWS) {
            listener.onUnknownRows(table.name, "a partial update was logged (binlog_row_value_options=PARTIAL_JSON)");
        } else if (table.relevant) {
            dispatchRows(table.name, deserializeRows(event));
        }
    }

    private @Nullable EventData deserializeRows(BinlogEvent event) {
        try {
            boolean compressed = event.getType() >= BinlogEvent.WRITE_ROWS_COMPRESSED;
            int type = compressed
                    ? event.getType() - BinlogEvent.WRITE_ROWS_COMPRESSED + BinlogEvent.WRITE_ROWS_V1
                    : event.getType();
            return deserializer
                    .getEventDataDeserializer(EventType.byEventNumber(type))
                    .deserialize(compressed ? inflateRows(event) : event.openBody());
        } catch (IOException | RuntimeException e) {
            return null;
        }
    }

    /** Only the row data is compressed. It follows one column bitmap per row image. */
    private static ByteArrayInputStream inflateRows(BinlogEvent event) throws IOException {
        ByteArrayInputStream body = event.openBody();
        body.read(TABLE_ID_BYTES + FLAG_BYTES);
        int bitmapBytes = (body.readPackedInteger() + 7) / 8;
        body.read(event.getType() == BinlogEvent.UPDATE_ROWS_COMPRESSED ? 2 * bitmapBytes : bitmapBytes);
        ByteArrayOutputStream uncompressed = new ByteArrayOutputStream();
        uncompressed.write(event.openBody().read(body.getPosition()));
        uncompressed.write(BinlogEvent.inflateRemaining(body));
        return new ByteArrayInputStream(uncompressed.toByteArray());
    }

    private void dispatchRows(TableName table, @Nullable EventData data) {
        switch (data) {
            case WriteRowsEventData written ->
                written.getRows()
                        .forEach(row ->
                                listener.onRowChange(table, null, new RowImage(written.getIncludedColumns(), row)));
            case DeleteRowsEventData deleted ->
                deleted.getRows()
                        .forEach(row ->
                                listener.onRowChange(table, new RowImage(deleted.getIncludedColumns(), row), null));
            case UpdateRowsEventData updated ->
                updated.getRows()
                        .forEach(row -> listener.onRowChange(
                                table,
                                new RowImage(updated.getIncludedColumnsBeforeUpdate(), row.getKey()),
                                new RowImage(updated.getIncludedColumns(), row.getValue())));
            case null, default -> listener.onUnknownRows(table, "its rows could not be decoded");
        }
    }
}
