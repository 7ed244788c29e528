package io.tiercel.binlog.internal.mysql;

import static io.tiercel.binlog.internal.cdc.Arguments.sanitizeText;

import com.github.shyiko.mysql.binlog.network.ServerException;
import io.tiercel.api.CacheException;
import io.tiercel.binlog.Row;
import io.tiercel.binlog.internal.cdc.InvalidationBatch;
import io.tiercel.binlog.internal.cdc.InvalidationRule;
import io.tiercel.binlog.internal.cdc.TableMapping;
import io.tiercel.binlog.internal.cdc.TableName;
import io.tiercel.binlog.internal.cdc.UnreadableColumnException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * Verifies a reader's requirements at startup on every node, so that a misconfigured standby fails before a failover.
 */
public final class PreflightCheck {
    private PreflightCheck() {}

    public static void verifyReader(ReaderSettings settings) {
        String remedy = "check server(...), credentials(...) and tls(...)";
        try (MysqlConnection connection = MysqlConnection.open(settings.endpoint(), socket -> {})) {
            remedy = "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* to the user";
            ServerStatus serverStatus = new ServerStatus(connection);
            SchemaCatalog catalog = SchemaCatalog.load(connection, settings.mappings()::isMapped);
            serverStatus.requireTablesLogged(catalog.tables().keySet());
            settings.mappings().mappings().forEach(mapping -> verifyMapping(mapping, catalog));
            // With the configured serverId, this connection would make the server disconnect the leader.
            BinlogStream.verifyAccess(connection, ReaderSettings.generateServerId(), serverStatus.getLatestPosition());
        } catch (ServerException e) {
            throw createFailure(settings, sanitizeText(e.getMessage()) + "; " + remedy, e);
        } catch (CacheException e) {
            throw createFailure(settings, String.valueOf(e.getMessage()), e);
        } catch (IOException | IndexOutOfBoundsException e) {
            throw createFailure(settings, sanitizeText(e.toString()) + "; check server(...) and tls(...)", e);
        }
    }

    private static CacheException createFailure(ReaderSettings settings, String reason, Exception cause) {
        return new CacheException("cannot read the binlog of " + settings.endpoint() + ": " + reason, cause);
    }

    private static void verifyMapping(TableMapping mapping, SchemaCatalog catalog) {
        List<TableName> tables = catalog.tables().keySet().stream()
                .filter(mapping.tablePattern()::matches)
                .toList();
        if (tables.isEmpty()) {
            throw new CacheException("no table visible to the user matches " + mapping.tablePattern()
                    + "; check the name (a view is not supported), and GRANT REFERENCES on its schema");
        }
        for (TableName table : tables) {
            mapping.rules().forEach(rule -> verifyRuleColumns(rule, table, catalog.getColumns(table)));
        }
    }

    /** Runs the rule on a sample row, which is the only way to find the columns that it reads. */
    private static void verifyRuleColumns(
            InvalidationRule rule, TableName table, Map<String, ColumnDefinition> columns) {
        Map<String, Object> sampleValues = new HashMap<>();
        columns.keySet().forEach(column -> sampleValues.put(column, "1"));
        try {
            rule.action().accept(Row.of(sampleValues), new InvalidationBatch());
        } catch (RuntimeException | AssertionError e) {
            if (e instanceof UnreadableColumnException columnException && columnException.isColumnMissing()) {
                throw new CacheException("a rule of " + table + " is invalid: " + e.getMessage() + "; its columns are "
                        + sanitizeText(String.join(", ", new TreeSet<>(columns.keySet()))));
            }
            // Any other failure may be caused by the sample values.
        }
    }
}
