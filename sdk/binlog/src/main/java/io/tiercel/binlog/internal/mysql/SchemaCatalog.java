package io.tiercel.binlog.internal.mysql;

import static io.tiercel.binlog.internal.mysql.MysqlConnection.toSqlLiteral;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.tiercel.binlog.internal.cdc.ForeignKey;
import io.tiercel.binlog.internal.cdc.SqlType;
import io.tiercel.binlog.internal.cdc.TableName;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * A snapshot of information_schema for the mapped tables, and for the tables whose changes cascade into them.
 *
 * @param tables each table's columns, by lower-case name
 */
record SchemaCatalog(Map<TableName, Map<String, ColumnDefinition>> tables, List<ForeignKey> foreignKeys) {
    private static final Set<String> NON_CASCADING_RULES = Set.of("RESTRICT", "NO ACTION");

    static SchemaCatalog load(MysqlConnection connection, Predicate<TableName> isMapped) throws IOException {
        Deque<TableName> pendingTables = new ArrayDeque<>();
        connection
                .executeQuery("SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES"
                        + " WHERE TABLE_TYPE <> 'VIEW'"
                        + " AND TABLE_SCHEMA NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')")
                .stream()
                .map(row -> new TableName(row.get(0), row.get(1)))
                .filter(isMapped)
                .forEach(pendingTables::add);
        Set<TableName> relevantTables = new HashSet<>(pendingTables);
        Map<String, List<ForeignKey>> keysBySchema = new HashMap<>();
        List<ForeignKey> foreignKeys = new ArrayList<>();
        while (!pendingTables.isEmpty()) {
            TableName child = pendingTables.remove();
            List<ForeignKey> schemaKeys = keysBySchema.get(child.schema());
            if (schemaKeys == null) {
                schemaKeys = loadCascadingKeys(connection, child.schema());
                keysBySchema.put(child.schema(), schemaKeys);
            }
            for (ForeignKey key : schemaKeys) {
                if (key.childTable().equals(child)) {
                    foreignKeys.add(key);
                    if (relevantTables.add(key.parentTable())) {
                        pendingTables.add(key.parentTable());
                    }
                }
            }
        }
        return new SchemaCatalog(loadColumns(connection, relevantTables), foreignKeys);
    }

    /** MariaDB hides a foreign key's rules from a user with only SELECT. Such a key is assumed to cascade. */
    private static List<ForeignKey> loadCascadingKeys(MysqlConnection connection, String schema) throws IOException {
        Map<List<String>, List<String>> rules = new HashMap<>();
        connection
                .executeQuery("SELECT TABLE_NAME, CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE"
                        + " FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = "
                        + toSqlLiteral(schema))
                .forEach(row -> rules.put(row.subList(0, 2), row.subList(2, 4)));
        List<ForeignKey> keys = new ArrayList<>();
        connection
                .executeQuery("SELECT TABLE_NAME, CONSTRAINT_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME,"
                        + " REFERENCED_COLUMN_NAME FROM information_schema.KEY_COLUMN_USAGE"
                        + " WHERE REFERENCED_TABLE_NAME IS NOT NULL AND TABLE_SCHEMA = " + toSqlLiteral(schema)
                        + " ORDER BY ORDINAL_POSITION")
                .stream()
                .collect(groupingBy(row -> row.subList(0, 2)))
                .forEach((name, columnRows) -> {
                    List<String> rule = rules.getOrDefault(name, List.of("CASCADE", "CASCADE"));
                    keys.add(new ForeignKey(
                            new TableName(schema, name.get(0)),
                            new TableName(
                                    columnRows.get(0).get(2), columnRows.get(0).get(3)),
                            columnRows.stream()
                                    .map(columnRow -> columnRow.get(4))
                                    .toList(),
                            !NON_CASCADING_RULES.contains(rule.get(0)),
                            !NON_CASCADING_RULES.contains(rule.get(1))));
                });
        keys.removeIf(key -> !key.cascadesOnDelete() && !key.cascadesOnUpdate());
        return keys;
    }

    private static Map<TableName, Map<String, ColumnDefinition>> loadColumns(
            MysqlConnection connection, Set<TableName> relevantTables) throws IOException {
        Map<TableName, Map<String, ColumnDefinition>> tables = new HashMap<>();
        for (var schema :
                relevantTables.stream().collect(groupingBy(TableName::schema)).entrySet()) {
            String names = schema.getValue().stream()
                    .map(name -> toSqlLiteral(name.table()))
                    .collect(joining(","));
            for (List<String> row : connection.executeQuery(
                    "SELECT TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION, COLUMN_TYPE, CHARACTER_SET_NAME"
                            + " FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = " + toSqlLiteral(schema.getKey())
                            + " AND TABLE_NAME IN (" + names + ")")) {
                ColumnDefinition column = new ColumnDefinition(
                        row.get(1), Integer.parseInt(row.get(2)) - 1, SqlType.parse(row.get(3)), row.get(4));
                tables.computeIfAbsent(new TableName(schema.getKey(), row.get(0)), _ -> new HashMap<>())
                        .put(column.name().toLowerCase(Locale.ROOT), column);
            }
        }
        return tables;
    }

    /** Returns an empty map if the table was dropped, or is not visible to this user. */
    Map<String, ColumnDefinition> getColumns(TableName table) {
        Map<String, ColumnDefinition> columns = tables.get(table);
        return columns != null ? columns : tables.getOrDefault(table.toLowerCase(), Map.of());
    }

    /** Returns the tables whose columns differ from {@code previous}, or that have a new or changed foreign key. */
    Set<TableName> findChangedTables(SchemaCatalog previous) {
        Set<TableName> changedTables = new HashSet<>(tables.keySet());
        changedTables.addAll(previous.tables.keySet());
        changedTables.removeIf(table -> getColumns(table).equals(previous.getColumns(table)));
        Set<ForeignKey> previousKeys = new HashSet<>(previous.foreignKeys);
        foreignKeys.stream()
                .filter(key -> !previousKeys.contains(key))
                .forEach(key -> changedTables.add(key.childTable()));
        return changedTables;
    }
}
