package io.tiercel.soak;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/** The MariaDB table behind the write-behind cache. Its upsert is unconditional, so only Tiercel keeps the order. */
final class QueuedTable implements AutoCloseable {
    private final Connection reader;
    private final Connection writer;
    private final Map<Integer, Long> lastWritten = new HashMap<>();
    private final Queue<String> violations;

    QueuedTable(String url, String user, String password, Queue<String> violations) throws SQLException {
        this.reader = DriverManager.getConnection(url, user, password);
        this.writer = DriverManager.getConnection(url, user, password);
        this.violations = violations;
        try (Statement statement = writer.createStatement()) {
            statement.execute("DROP TABLE IF EXISTS queued");
            statement.execute("CREATE TABLE queued (id INT PRIMARY KEY, version BIGINT NOT NULL)");
        }
    }

    /** Returns 0 if there is no row. */
    long readVersion(int key) throws SQLException {
        synchronized (reader) {
            try (Statement statement = reader.createStatement();
                    ResultSet row = statement.executeQuery("SELECT version FROM queued WHERE id = " + key)) {
                return row.next() ? row.getLong(1) : 0;
            }
        }
    }

    synchronized void writeVersions(Map<Integer, Long> versions) throws SQLException {
        versions.forEach((key, version) -> {
            if (lastWritten.merge(key, version, Math::max) > version) {
                violations.add("an older write followed a newer one: version " + version + " of row " + key);
            }
        });
        try (Statement statement = writer.createStatement()) {
            statement.execute(versions.entrySet().stream()
                    .map(row -> "(" + row.getKey() + "," + row.getValue() + ")")
                    .collect(joining(",", "REPLACE INTO queued VALUES ", "")));
        }
    }

    @Override
    public void close() throws SQLException {
        reader.close();
        writer.close();
    }
}
