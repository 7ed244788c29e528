package io.tiercel.binlog.internal.cdc;

import io.tiercel.CacheClient;
import java.util.List;

/**
 * The immutable content of a {@code TableMappings}.
 *
 * @param ignoredStatementTables the tables whose statement-format writes invalidate nothing
 */
public record MappingSet(CacheClient client, List<TableMapping> mappings, List<TablePattern> ignoredStatementTables) {
    public MappingSet {
        mappings = List.copyOf(mappings);
        ignoredStatementTables = List.copyOf(ignoredStatementTables);
    }

    public boolean isMapped(TableName table) {
        return mappings.stream().anyMatch(mapping -> mapping.tablePattern().matches(table));
    }

    boolean ignoresStatementsOn(TableName table) {
        return ignoredStatementTables.stream().anyMatch(pattern -> pattern.matches(table));
    }
}
