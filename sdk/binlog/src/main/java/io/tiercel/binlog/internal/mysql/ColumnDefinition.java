package io.tiercel.binlog.internal.mysql;

import static java.util.Map.entry;

import io.tiercel.binlog.internal.cdc.SqlType;
import io.tiercel.binlog.internal.cdc.UnreadableColumnException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.UUID;

/**
 * The column metadata that the binlog omits: name, signedness, character set and padding.
 *
 * @param index the column's 0-based index in a row event
 */
record ColumnDefinition(String name, int index, SqlType type, String charset) {
    /** The server's charset names that Java does not know, or maps to another charset. */
    private static final Map<String, String> CHARSETS = Map.ofEntries(
            entry("utf8mb4", "UTF-8"),
            entry("utf8mb3", "UTF-8"),
            entry("latin1", "windows-1252"),
            entry("latin7", "ISO-8859-13"),
            entry("ucs2", "UTF-16BE"),
            entry("utf16", "UTF-16BE"),
            entry("utf16le", "UTF-16LE"),
            entry("utf32", "UTF-32BE"),
            entry("cp932", "windows-31j"),
            entry("ujis", "EUC-JP"),
            entry("euckr", "x-windows-949"),
            entry("koi8r", "KOI8-R"),
            entry("koi8u", "KOI8-U"));

    /** The connector reads earlier dates in the Julian calendar, which the server does not use. */
    private static final Instant GREGORIAN_CUTOVER = Instant.parse("1582-10-15T00:00:00Z");

    /** Converts the connector's raw value to the value that a query would return. */
    Object decodeValue(Object cell) {
        try {
            return switch (type.name()) {
                case "tinyint" -> decodeInteger((Integer) cell, 8);
                case "smallint" -> decodeInteger((Integer) cell, 16);
                case "mediumint" -> decodeInteger((Integer) cell, 24);
                case "int" -> decodeInteger((Integer) cell, 32);
                case "bigint" -> type.unsigned() ? decodeUnsignedLong((Long) cell) : (Long) cell;
                case "bit" ->
                    decodeUnsignedLong(
                            Arrays.stream(((BitSet) cell).toLongArray()).sum());
                case "year" -> (Integer) cell == 1900 ? 0L : (long) (Integer) cell;
                case "decimal" -> (BigDecimal) cell;
                case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" -> decodeText((byte[]) cell);
                case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" ->
                    type.padBinary((byte[]) cell);
                case "enum" -> type.getEnumLabel(name, (Integer) cell);
                case "date" -> decodeDateTime((Long) cell).toLocalDate();
                case "datetime" -> decodeDateTime((Long) cell);
                case "timestamp" -> decodeInstant((Long) cell);
                case "uuid" -> decodeUuid((byte[]) cell);
                default -> throw type.createUnsupportedException(name);
            };
        } catch (ClassCastException e) {
            throw new UnreadableColumnException(name, "had a different type when the row was written");
        }
    }

    private Long decodeInteger(int value, int bitCount) {
        return type.unsigned() ? value & ((1L << bitCount) - 1) : value;
    }

    private static Object decodeUnsignedLong(long value) {
        return value >= 0 ? (Object) value : new BigInteger(Long.toUnsignedString(value));
    }

    private String decodeText(byte[] bytes) {
        try {
            return Charset.forName(CHARSETS.getOrDefault(charset, charset))
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
        } catch (CharacterCodingException | IllegalArgumentException e) {
            throw new UnreadableColumnException(name, "contains " + charset + " text that Java cannot decode");
        }
    }

    private static UUID decodeUuid(byte[] bytes) {
        ByteBuffer padded = ByteBuffer.wrap(Arrays.copyOf(bytes, 16));
        return new UUID(padded.getLong(), padded.getLong());
    }

    private LocalDateTime decodeDateTime(long micros) {
        return LocalDateTime.ofInstant(decodeInstant(micros), ZoneOffset.UTC);
    }

    private Instant decodeInstant(long micros) {
        Instant instant = Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
        if (instant.isBefore(GREGORIAN_CUTOVER)) {
            throw new UnreadableColumnException(name, "contains a zero date, or one before 1582");
        }
        return instant;
    }
}
