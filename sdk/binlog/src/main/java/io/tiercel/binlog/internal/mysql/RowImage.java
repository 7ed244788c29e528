package io.tiercel.binlog.internal.mysql;

import java.io.Serializable;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A row before or after a change. It may include only some of the table's columns. */
final class RowImage {
    private final BitSet includedColumns;
    private final @Nullable Serializable[] cells;

    RowImage(BitSet includedColumns, @Nullable Serializable[] cells) {
        this.includedColumns = includedColumns;
        this.cells = cells;
    }

    boolean hasColumn(ColumnDefinition column) {
        return includedColumns.get(column.index());
    }

    /** Returns the value of a column for which {@link #hasColumn} is true. */
    @Nullable
    Object getValue(ColumnDefinition column) {
        boolean contiguous = cells.length == includedColumns.length();
        Object cell = cells[
                contiguous
                        ? column.index()
                        : includedColumns.get(0, column.index()).cardinality()];
        return cell == null ? null : column.decodeValue(cell);
    }
}
