package io.tiercel.binlog.internal.mysql;

import io.tiercel.binlog.Row;
import io.tiercel.binlog.internal.cdc.InvalidationFeed;
import io.tiercel.binlog.internal.cdc.MappingSet;
import io.tiercel.binlog.internal.cdc.TableName;
import io.tiercel.binlog.internal.cdc.UnreadableColumnException;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the table definitions current, to resolve the column names of row events.
 *
 * <p>The server provides only the current definition, and an event may predate an ALTER. The event's keys may then be
 * wrong, but only temporarily: the reader reaches that ALTER later, and clears the table's caches. A definition can
 * also be outdated, after an ALTER that was not logged, or that MySQL logged just before it became visible. So the
 * catalog is reloaded shortly after any DDL statement or new table id, and the caches of each changed table are
 * cleared.
 */
final class SchemaTracker {
    private static final Duration MIN_RECHECK_DELAY = Duration.ofSeconds(1);
    private static final int RECHECK_DELAY_MULTIPLIER = 20;

    private final Endpoint endpoint;
    private final MappingSet mappings;
    private final InvalidationFeed feed;
    private final Map<TableName, Long> tableIds = new HashMap<>();
    private SchemaCatalog catalog;
    private long loadDurationNanos;
    private @Nullable Long recheckAtNanos;

    SchemaTracker(Endpoint endpoint, MappingSet mappings, InvalidationFeed feed, SchemaCatalog catalog) {
        this.endpoint = endpoint;
        this.mappings = mappings;
        this.feed = feed;
        this.catalog = catalog;
        feed.setForeignKeys(catalog.foreignKeys());
    }

    /** Called after a DDL statement on a relevant table. The feed has already cleared that table's caches. */
    void reloadAfterDdl() throws IOException {
        loadCatalog();
        tableIds.clear();
        recheckAtNanos = null;
        scheduleRecheck();
    }

    void recordTableId(TableName table, long tableId) {
        Long previousId = tableIds.put(table, tableId);
        if (previousId == null || previousId != tableId) {
            scheduleRecheck();
        }
    }

    private void scheduleRecheck() {
        if (recheckAtNanos == null) {
            recheckAtNanos = System.nanoTime()
                    + Math.max(MIN_RECHECK_DELAY.toNanos(), RECHECK_DELAY_MULTIPLIER * loadDurationNanos);
        }
    }

    void recheckIfDue() throws IOException {
        if (recheckAtNanos != null && System.nanoTime() - recheckAtNanos >= 0) {
            recheckAtNanos = null;
            SchemaCatalog previous = catalog;
            loadCatalog();
            catalog.findChangedTables(previous)
                    .forEach(table -> feed.clearTableCaches(table, "its definition changed"));
        }
    }

    private void loadCatalog() throws IOException {
        long startNanos = System.nanoTime();
        try (MysqlConnection connection = MysqlConnection.open(endpoint, socket -> {})) {
            catalog = SchemaCatalog.load(connection, mappings::isMapped);
        }
        loadDurationNanos = System.nanoTime() - startNanos;
        feed.setForeignKeys(catalog.foreignKeys());
    }

    @Nullable
    Row toRow(TableName table, @Nullable RowImage image) {
        return image == null ? null : new NamedRow(catalog.getColumns(table), image);
    }

    private record NamedRow(Map<String, ColumnDefinition> columns, RowImage image) implements Row {
        @Override
        public boolean has(String name) {
            ColumnDefinition column = columns.get(name.toLowerCase(Locale.ROOT));
            return column != null && image.hasColumn(column);
        }

        @Override
        public @Nullable Object get(String name) {
            ColumnDefinition column = columns.get(name.toLowerCase(Locale.ROOT));
            if (column == null) {
                throw new UnreadableColumnException(name, "is not in the table's definition");
            }
            if (!image.hasColumn(column)) {
                throw UnreadableColumnException.forMissingColumn(name);
            }
            return image.getValue(column);
        }
    }
}
