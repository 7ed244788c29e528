package io.tiercel.internal.jdbc;

import io.tiercel.api.Invalidation;
import io.tiercel.internal.format.CommandFormat;
import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.RedisKeys;
import java.io.ByteArrayOutputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.regex.Pattern;
import javax.sql.DataSource;

/**
 * A table of invalidations that commit with their transactions, and so survive any crash. Any node sends the rows that
 * remain, and deletes them once Redis has them. A row holds command lines in Base64, which no column's charset changes.
 */
public final class Outbox {
    private static final Checks CHECKS = new Checks("outbox");
    private static final Pattern TABLE = Pattern.compile("[A-Za-z_]\\w{0,63}(\\.[A-Za-z_]\\w{0,63})?");
    private static final int COLUMN_CHARS = 4000;
    private static final int MAX_ROW_BYTES = COLUMN_CHARS / 4 * 3;
    private static final int PAGE_SIZE = 500;

    private final DataSource database;
    private final String table;
    private final String scope;
    private final Invalidator invalidator;
    private final BlockingQueue<String> deliveredIds = new LinkedBlockingQueue<>(100_000);
    private Set<String> previousPageIds = Set.of();

    public Outbox(DataSource database, String table, RedisKeys keys, Invalidator invalidator) {
        this.database = database;
        this.table = checkTableName(table);
        // Never empty, which some databases store as NULL; in hex, as some compare text without regard to case.
        this.scope = HexFormat.of().formatHex(Bytes.of(keys.getNamespace()));
        this.invalidator = invalidator;
        CHECKS.runUserCode("preparing the table " + table, () -> runOnConnection(this::prepareTable));
    }

    public static String checkTableName(String table) {
        if (!TABLE.matcher(CHECKS.requireNonNull("table", table)).matches()) {
            throw CHECKS.rejectArgument("a table's name is letters, digits and _, after an optional schema and a dot");
        }
        return table;
    }

    private interface ConnectionWork {
        void run(Connection connection) throws SQLException;
    }

    /**
     * Runs {@code work} under READ COMMITTED, where it takes no gap lock that could deadlock with the application's
     * inserts. What it does not commit is rolled back. The connection is returned as it came, as some pools do not reset it.
     */
    private void runOnConnection(ConnectionWork work) throws SQLException {
        try (Connection connection = database.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(true);
            int isolation = connection.getTransactionIsolation();
            try {
                connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
                connection.setAutoCommit(false);
                work.run(connection);
            } finally {
                connection.rollback();
                connection.setTransactionIsolation(isolation);
                connection.setAutoCommit(autoCommit);
            }
        }
    }

    /** Creates the table if it is missing, and proves that a row can be inserted, read and deleted. */
    private void prepareTable(Connection connection) throws SQLException {
        if (!hasTable(connection)) {
            try (var statement = connection.createStatement()) {
                statement.execute("CREATE TABLE IF NOT EXISTS " + table + " (id CHAR(36) PRIMARY KEY,"
                        + " scope VARCHAR(80) NOT NULL, evictions VARCHAR(" + COLUMN_CHARS + ") NOT NULL)");
                connection.commit();
            } catch (SQLException e) {
                // Despite IF NOT EXISTS, PostgreSQL fails all but one of several concurrent creations.
                connection.rollback();
                if (!hasTable(connection)) {
                    throw e;
                }
            }
        }
        deleteRows(connection, insertRows(connection, List.of(new byte[MAX_ROW_BYTES])));
    }

    private boolean hasTable(Connection connection) throws SQLException {
        try (var statement = connection.createStatement()) {
            statement.execute("SELECT id, scope, evictions FROM " + table + " WHERE 1 = 0");
            return true;
        } catch (SQLException _) {
            connection.rollback();
            return false;
        }
    }

    /** Writes the commands in the caller's transaction, and returns the rows' ids. */
    List<String> insertCommands(Connection connection, List<InvalidationCommand> commands) throws SQLException {
        return commands.isEmpty() ? List.of() : insertRows(connection, packRows(commands));
    }

    private List<String> insertRows(Connection connection, List<byte[]> rows) throws SQLException {
        List<String> ids = new ArrayList<>();
        try (var insert =
                connection.prepareStatement("INSERT INTO " + table + " (id, scope, evictions) VALUES (?, ?, ?)")) {
            for (byte[] row : rows) {
                ids.add(UUID.randomUUID().toString());
                insert.setString(1, ids.getLast());
                insert.setString(2, scope);
                insert.setString(3, Base64.getEncoder().encodeToString(row));
                insert.addBatch();
            }
            insert.executeBatch();
        }
        return ids;
    }

    /** A command that is too long for a row is widened to a clear. */
    private List<byte[]> packRows(List<InvalidationCommand> commands) {
        List<byte[]> rows = new ArrayList<>();
        ByteArrayOutputStream row = new ByteArrayOutputStream();
        for (InvalidationCommand command : commands) {
            byte[] line = Bytes.of(CommandFormat.formatLine(command) + '\n');
            if (line.length > MAX_ROW_BYTES) {
                if (invalidator.pending.isRedisOnly(command.cacheName())) {
                    throw CHECKS.newCacheException("the id or tag of a value that exists only in Redis exceeds a row's "
                            + MAX_ROW_BYTES + " bytes; remove it after the transaction");
                }
                invalidator.automaticClears.recordClear(
                        command.cacheName(), "an id or a tag exceeds the " + MAX_ROW_BYTES + " bytes of an outbox row");
                line = Bytes.of(CommandFormat.formatLine(command.widen()) + '\n');
            }
            if (row.size() + line.length > MAX_ROW_BYTES) {
                rows.add(row.toByteArray());
                row.reset();
            }
            row.writeBytes(line);
        }
        rows.add(row.toByteArray());
        return rows;
    }

    /** A row whose id does not fit in the queue is only sent once more. */
    void markDelivered(List<String> ids) {
        ids.forEach(deliveredIds::offer);
    }

    /** Deletes this node's delivered rows, and sends those that the previous call already found. */
    public void drainTable() {
        CHECKS.runUserCode(
                "draining the table " + table,
                () -> runOnConnection(connection -> {
                    List<String> delivered = new ArrayList<>();
                    deliveredIds.drainTo(delivered);
                    deleteRows(connection, delivered);
                    connection.commit();
                    boolean hasMore = invalidator.canSend();
                    while (hasMore) {
                        hasMore = drainPage(connection);
                        connection.commit();
                    }
                }));
    }

    private boolean drainPage(Connection connection) throws SQLException {
        Map<String, String> rows = new LinkedHashMap<>();
        try (var select = connection.prepareStatement("SELECT id, evictions FROM " + table + " WHERE scope = ?")) {
            select.setString(1, scope);
            select.setMaxRows(PAGE_SIZE);
            try (var found = select.executeQuery()) {
                while (found.next()) {
                    rows.put(found.getString(1), found.getString(2));
                }
            }
        }
        boolean full = rows.size() == PAGE_SIZE;
        Set<String> pageIds = Set.copyOf(rows.keySet());
        if (!full) {
            rows.keySet().retainAll(previousPageIds);
        }
        previousPageIds = pageIds;
        List<InvalidationCommand> commands = rows.values().stream()
                .map(row -> Bytes.toText(Base64.getMimeDecoder().decode(row)))
                .flatMap(lines -> CommandFormat.parseLines(lines).stream())
                .toList();
        if (rows.isEmpty() || invalidator.invalidate(commands) != Invalidation.DONE) {
            return false;
        }
        deleteRows(connection, List.copyOf(rows.keySet()));
        return full;
    }

    /** Deletes by primary key, in one order on all nodes. A list of ids may be run as a scan, which waits for other rows. */
    private void deleteRows(Connection connection, List<String> ids) throws SQLException {
        if (ids.isEmpty()) {
            return;
        }
        try (var delete = connection.prepareStatement("DELETE FROM " + table + " WHERE id = ?")) {
            for (String id : new TreeSet<>(ids)) {
                delete.setString(1, id);
                delete.addBatch();
            }
            delete.executeBatch();
        }
    }
}
