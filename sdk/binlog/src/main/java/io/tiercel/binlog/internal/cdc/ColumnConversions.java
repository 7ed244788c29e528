package io.tiercel.binlog.internal.cdc;

import io.tiercel.binlog.Row;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The conversions of {@link Row}'s getters. All are exact, because a wrong key would leave the right entry stale. */
public final class ColumnConversions {
    private static final int UUID_BYTES = 16;

    private ColumnConversions() {}

    public static <T> @Nullable T readColumn(
            Row row, String column, String targetType, Function<Object, T> conversion) {
        Object value = row.get(column);
        try {
            return value == null ? null : conversion.apply(value);
        } catch (IllegalArgumentException | ArithmeticException | ClassCastException | DateTimeException e) {
            // The cause is omitted, because its message would contain the value.
            throw new UnreadableColumnException(column, "cannot be read as " + targetType);
        }
    }

    public static String toText(Object value) {
        return switch (value) {
            case BigDecimal decimal -> decimal.toPlainString();
            case Number _, UUID _, LocalDate _ -> value.toString();
            default -> ((CharSequence) value).toString();
        };
    }

    public static long toLong(Object value) {
        return value instanceof Long number ? number : toDecimal(value).longValueExact();
    }

    public static BigDecimal toDecimal(Object value) {
        return value instanceof BigDecimal decimal ? decimal : new BigDecimal(toText(value));
    }

    public static UUID toUuid(Object value) {
        if (value instanceof byte[] bytes && bytes.length == UUID_BYTES) {
            ByteBuffer buffer = ByteBuffer.wrap(bytes);
            return new UUID(buffer.getLong(), buffer.getLong());
        }
        return UUID.fromString(toText(value));
    }
}
