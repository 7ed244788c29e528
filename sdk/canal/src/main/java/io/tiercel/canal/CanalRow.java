package io.tiercel.canal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.alibaba.otter.canal.protocol.CanalEntry.Column;
import io.tiercel.binlog.Row;
import io.tiercel.binlog.internal.cdc.SqlType;
import io.tiercel.binlog.internal.cdc.UnreadableColumnException;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Canal encodes every value as text. This decodes it, and throws where the encoding has lost information. */
record CanalRow(List<Column> columns) implements Row {
    @Override
    public boolean has(String name) {
        return findColumn(name) != null;
    }

    private @Nullable Column findColumn(String name) {
        for (Column column : columns) {
            if (column.getName().equalsIgnoreCase(name)) {
                return column;
            }
        }
        return null;
    }

    @Override
    public @Nullable Object get(String name) {
        Column column = findColumn(name);
        if (column == null) {
            throw UnreadableColumnException.forMissingColumn(name);
        }
        return column.getIsNull() ? null : decodeValue(name, SqlType.parse(column.getMysqlType()), column.getValue());
    }

    private static Object decodeValue(String name, SqlType type, String text) {
        return switch (type.name()) {
            case "tinyint", "smallint", "mediumint", "int", "bigint", "bit", "year", "decimal" -> new BigDecimal(text);
            case "char", "varchar", "tinytext", "text", "mediumtext", "longtext", "date", "datetime" -> {
                if (text.contains("\uFFFD")) {
                    throw new UnreadableColumnException(
                            name, "contains text that Canal decoded with the wrong character set");
                }
                yield text;
            }
            case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" ->
                type.padBinary(text.getBytes(ISO_8859_1));
            case "enum" -> type.getEnumLabel(name, Integer.parseInt(text));
            // Includes TIMESTAMP, which Canal formats in its JVM's time zone without naming the zone.
            default -> throw type.createUnsupportedException(name);
        };
    }
}
