package io.tiercel.binlog.internal.mysql;

import com.github.shyiko.mysql.binlog.network.ServerException;
import io.tiercel.api.CacheException;
import io.tiercel.binlog.internal.cdc.TableName;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A snapshot of a server's variables, clock and latest binlog position. */
final class ServerStatus {
    private static final int ER_PARSE_ERROR = 1064;

    private final Map<String, String> variables = new HashMap<>();
    private final boolean mariaDb;
    private final List<String> binlogStatus;
    private final String latestGtids;
    private final String gtidHistory;
    private final long serverTimeMillis;
    private final long queriedAtNanos;

    /** Throws {@link CacheException} if the server does not log every change in row format. */
    ServerStatus(MysqlConnection connection) throws IOException {
        mariaDb = connection.isMariaDb();
        connection
                .executeQuery("SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'gtid_mode',"
                        + " 'server_uuid', 'read_only', 'log_slave_updates', 'log_replica_updates')")
                .forEach(row -> variables.put(row.get(0), row.get(1)));
        requireVariableValue("log_bin", "ON", "start the server with --log-bin");
        requireVariableValue("binlog_format", "ROW", "set binlog_format=ROW");
        if (!hasVariableValue("log_slave_updates", "ON")
                && !hasVariableValue("log_replica_updates", "ON")
                && isReplica(connection)) {
            throw new CacheException("the server is a replica that does not log replicated changes;"
                    + " read from the primary, or set log_slave_updates=ON");
        }
        binlogStatus = queryBinlogStatus(connection);
        // SHOW VARIABLES would truncate a long GTID set.
        List<String> timeAndGtids = connection
                .executeQuery("SELECT UNIX_TIMESTAMP(NOW(3)), "
                        + (mariaDb
                                ? "@@GLOBAL.gtid_binlog_pos, @@GLOBAL.gtid_binlog_state"
                                : "@@GLOBAL.gtid_executed, @@GLOBAL.gtid_executed"))
                .get(0);
        queriedAtNanos = System.nanoTime();
        serverTimeMillis = new BigDecimal(timeAndGtids.get(0)).movePointRight(3).longValue();
        latestGtids = timeAndGtids.get(1).replaceAll("\\s", "");
        gtidHistory = timeAndGtids.get(2).replaceAll("\\s", "");
    }

    /** MySQL has no Slaves_running status, so read_only is used. It logs replicated changes by default. */
    private boolean isReplica(MysqlConnection connection) throws IOException {
        return mariaDb
                ? connection.executeQuery("SHOW GLOBAL STATUS LIKE 'Slaves_running'").stream()
                        .anyMatch(row -> !row.get(1).equals("0"))
                : hasVariableValue("read_only", "ON");
    }

    private static List<String> queryBinlogStatus(MysqlConnection connection) throws IOException {
        try {
            return connection.executeQuery("SHOW MASTER STATUS").get(0);
        } catch (ServerException e) {
            if (e.getErrorCode() != ER_PARSE_ERROR) {
                throw e;
            }
            return connection.executeQuery("SHOW BINARY LOG STATUS").get(0); // The statement's name since MySQL 8.4.
        }
    }

    private String getVariable(String name) {
        return variables.getOrDefault(name, "");
    }

    private boolean hasVariableValue(String name, String value) {
        return getVariable(name).equalsIgnoreCase(value);
    }

    private void requireVariableValue(String name, String value, String remedy) {
        if (!hasVariableValue(name, value)) {
            throw new CacheException("the server's " + name + " is " + getVariable(name) + "; " + remedy);
        }
    }

    /** Throws {@link CacheException} if the server excludes one of {@code tables} from its binlog. */
    void requireTablesLogged(Collection<TableName> tables) {
        List<String> includedSchemas = List.of(binlogStatus.get(2).split(",", -1));
        List<String> ignoredSchemas = List.of(binlogStatus.get(3).split(",", -1));
        for (TableName table : tables) {
            if (binlogStatus.get(2).isEmpty()
                    ? ignoredSchemas.contains(table.schema())
                    : !includedSchemas.contains(table.schema())) {
                throw new CacheException(
                        "the server excludes " + table + " from its binlog; change binlog_do_db or binlog_ignore_db");
            }
        }
    }

    private boolean usesGtids() {
        return mariaDb || hasVariableValue("gtid_mode", "ON");
    }

    BinlogPosition getLatestPosition() {
        return usesGtids()
                ? new BinlogPosition.Gtids(mariaDb, latestGtids)
                : new BinlogPosition.FileOffset(
                        getVariable("server_uuid"), binlogStatus.get(0), Long.parseLong(binlogStatus.get(1)));
    }

    /** Returns false for another server's position, or one with transactions lost in a failover or a restore. */
    boolean containsPosition(BinlogPosition position) {
        return switch (position) {
            case BinlogPosition.Gtids gtids ->
                usesGtids()
                        && gtids.mariaDb() == mariaDb
                        && gtids.parseGtidSet()
                                .isContainedWithin(new BinlogPosition.Gtids(mariaDb, gtidHistory).parseGtidSet());
            case BinlogPosition.FileOffset offset ->
                !usesGtids() && hasVariableValue("server_uuid", offset.serverUuid());
        };
    }

    /** Returns the current time on the server's clock, which may differ from this node's. */
    long estimateServerTimeMillis() {
        return serverTimeMillis + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - queriedAtNanos);
    }
}
