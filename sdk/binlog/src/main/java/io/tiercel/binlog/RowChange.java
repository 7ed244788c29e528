package io.tiercel.binlog;

import io.tiercel.binlog.internal.cdc.Arguments;
import org.jspecify.annotations.Nullable;

/**
 * One row that was inserted, updated or deleted, from any source.
 *
 * @param before null for an insert
 * @param after null for a delete. In an update, an omitted column is unchanged.
 */
public record RowChange(
        String schema,
        String table,
        @Nullable Row before,
        @Nullable Row after) {
    /** Throws {@link IllegalArgumentException} if {@code before} and {@code after} are both null. */
    public RowChange {
        Arguments.requireArgument("schema", schema);
        Arguments.requireArgument("table", table);
        if (before == null && after == null) {
            throw new IllegalArgumentException(
                    "before and after are both null; if neither row is known, call ChangeFeed.unknownRows");
        }
    }
}
