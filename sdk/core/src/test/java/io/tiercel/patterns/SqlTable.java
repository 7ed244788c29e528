package io.tiercel.patterns;

import io.tiercel.CacheClient;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.CacheWriter;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** A table of a real database, written in one transaction for each batch. */
record SqlTable(String url, String user, String password) implements CacheWriter<Long, String> {
    Connection connect() throws SQLException {
        return DriverManager.getConnection(url, user, password);
    }

    void createTable(String valueType) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.execute("DROP TABLE IF EXISTS item");
            statement.execute("CREATE TABLE item (id BIGINT PRIMARY KEY, state " + valueType + ")");
        }
    }

    CacheBuilder<Long, String> newCacheBuilder(CacheClient client) {
        return client.cache("shop:item", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .writeBehind(this);
    }

    @Override
    public void write(Map<Long, String> values, Set<Long> removals) throws SQLException {
        try (Connection connection = connect()) {
            writeUncommitted(connection, values, removals);
            connection.commit();
        }
    }

    static void writeUncommitted(Connection connection, Map<Long, String> values, Set<Long> removals)
            throws SQLException {
        connection.setAutoCommit(false);
        try (PreparedStatement upsert = connection.prepareStatement("REPLACE INTO item VALUES (?, ?)");
                PreparedStatement delete = connection.prepareStatement("DELETE FROM item WHERE id = ?")) {
            for (Map.Entry<Long, String> row : values.entrySet()) {
                upsert.setLong(1, row.getKey());
                upsert.setString(2, row.getValue());
                upsert.addBatch();
            }
            for (long id : removals) {
                delete.setLong(1, id);
                delete.addBatch();
            }
            upsert.executeBatch();
            delete.executeBatch();
        }
    }

    Map<Long, String> readRows() throws SQLException {
        Map<Long, String> rows = new HashMap<>();
        try (Connection connection = connect();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT id, state FROM item")) {
            while (row.next()) {
                rows.put(row.getLong(1), row.getString(2));
            }
        }
        return rows;
    }
}
