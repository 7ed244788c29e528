package io.tiercel.binlog.internal.cdc;

import java.util.Locale;

/** A qualified table name, in the server's letter case. */
public record TableName(String schema, String table) {
    /** Normalizes for comparison. Case sensitivity depends on the server, and a false match only invalidates more. */
    public TableName toLowerCase() {
        return new TableName(schema.toLowerCase(Locale.ROOT), table.toLowerCase(Locale.ROOT));
    }

    @Override
    public String toString() {
        return Arguments.sanitizeText(schema + "." + table);
    }
}
