package io.tiercel.binlog.internal.mysql;

import io.tiercel.binlog.internal.cdc.TableName;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Receives decoded events in binlog order. An exception from a callback terminates the stream. */
interface BinlogListener {
    /**
     * Returns whether to decode this table's rows. The server assigns a new {@code tableId} when the table's definition
     * may have changed.
     */
    boolean onTableMap(TableName table, long tableId);

    /** {@code before} is null for an insert, and {@code after} for a delete. */
    void onRowChange(TableName table, @Nullable RowImage before, @Nullable RowImage after);

    void onStatement(String schema, String sql) throws IOException;

    /** Unknown rows of {@code table} changed, or of any table if it is null. */
    void onUnknownRows(@Nullable TableName table, String reason);

    void onTransactionEnd();

    /** The server has no more events to send. */
    void onHeartbeat();
}
