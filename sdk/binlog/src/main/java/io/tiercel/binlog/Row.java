package io.tiercel.binlog;

import io.tiercel.binlog.internal.cdc.Arguments;
import io.tiercel.binlog.internal.cdc.ColumnConversions;
import io.tiercel.binlog.internal.cdc.UnreadableColumnException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A row before or after a change. Column names are case-insensitive, and SQL's NULL is null. A getter performs only
 * lossless conversions, such as from the text {@code "42"} to a number. It throws {@link IllegalArgumentException} if
 * the column is missing or cannot be converted; a rule should let that exception propagate, so that its caches are
 * cleared.
 */
public interface Row {
    /** Returns a row with a copy of these columns and values. Omit a column whose value is unknown. */
    static Row of(Map<String, ? extends @Nullable Object> values) {
        Map<String, @Nullable Object> copy = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        copy.putAll(Arguments.requireArgument("values", values));
        return new Row() {
            @Override
            public boolean has(String column) {
                return copy.containsKey(column);
            }

            @Override
            public @Nullable Object get(String column) {
                if (!has(column)) {
                    throw UnreadableColumnException.forMissingColumn(column);
                }
                return copy.get(column);
            }
        };
    }

    /** Returns whether the change includes this column's value, even if that is NULL. */
    boolean has(String column);

    /** Returns the value in a source-specific type. The other getters return the same result for every source. */
    @Nullable
    Object get(String column);

    /** Text, an enum's label, or a number, date or UUID as text. */
    default @Nullable String getString(String column) {
        return ColumnConversions.readColumn(this, column, "text", ColumnConversions::toText);
    }

    /** An integer. For a {@code BIGINT UNSIGNED} that may exceed {@link Long#MAX_VALUE}, use a {@link BigInteger}. */
    default @Nullable Long getLong(String column) {
        return ColumnConversions.readColumn(this, column, "a long", ColumnConversions::toLong);
    }

    /** An integer in the range of {@code int}. */
    default @Nullable Integer getInt(String column) {
        return ColumnConversions.readColumn(
                this, column, "an int", value -> Math.toIntExact(ColumnConversions.toLong(value)));
    }

    /** An integer of any size. */
    default @Nullable BigInteger getBigInteger(String column) {
        return ColumnConversions.readColumn(
                this,
                column,
                "an integer",
                value -> ColumnConversions.toDecimal(value).toBigIntegerExact());
    }

    /** A number, with the column's scale. */
    default @Nullable BigDecimal getDecimal(String column) {
        return ColumnConversions.readColumn(this, column, "a number", ColumnConversions::toDecimal);
    }

    /** Whether a number is nonzero. */
    default @Nullable Boolean getBoolean(String column) {
        return ColumnConversions.readColumn(
                this,
                column,
                "a boolean",
                value -> value instanceof Boolean flag ? flag : ColumnConversions.toLong(value) != 0);
    }

    /** The bytes of a binary column. */
    default byte @Nullable [] getBytes(String column) {
        return ColumnConversions.readColumn(this, column, "bytes", value -> ((byte[]) value).clone());
    }

    /** A UUID, from its text or from 16 bytes in the same order. */
    default @Nullable UUID getUuid(String column) {
        return ColumnConversions.readColumn(this, column, "a UUID", ColumnConversions::toUuid);
    }

    /** A {@code DATE}. */
    default @Nullable LocalDate getDate(String column) {
        return ColumnConversions.readColumn(this, column, "a date", value -> LocalDate.parse(value.toString()));
    }

    /** A {@code DATETIME}. */
    default @Nullable LocalDateTime getDateTime(String column) {
        return ColumnConversions.readColumn(
                this,
                column,
                "a date and time",
                value -> LocalDateTime.parse(value.toString().replace(' ', 'T')));
    }

    /** A {@code TIMESTAMP}. */
    default @Nullable Instant getInstant(String column) {
        return ColumnConversions.readColumn(this, column, "an instant", value -> Instant.parse(value.toString()));
    }
}
