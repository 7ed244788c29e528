package io.tiercel.binlog.internal.cdc;

/** A column's value is missing or cannot be decoded. The message never contains the value, so it may be logged. */
public final class UnreadableColumnException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    private final boolean columnMissing;

    public UnreadableColumnException(String column, String reason) {
        this(column, reason, false);
    }

    private UnreadableColumnException(String column, String reason, boolean columnMissing) {
        super("column " + Arguments.sanitizeText(column) + " " + reason);
        this.columnMissing = columnMissing;
    }

    public static UnreadableColumnException forMissingColumn(String column) {
        return new UnreadableColumnException(column, "is not in the row", true);
    }

    public boolean isColumnMissing() {
        return columnMissing;
    }
}
