package io.tiercel.consistency;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import javax.sql.DataSource;

/** A real database with a table of balances. */
record Accounts(String url, String user, String password) {
    Connection connect() throws SQLException {
        return DriverManager.getConnection(url, user, password);
    }

    DataSource getDataSource() {
        return createProxy(DataSource.class, (self, method, args) -> connect());
    }

    static <T> T createProxy(Class<T> type, InvocationHandler calls) {
        return type.cast(Proxy.newProxyInstance(Accounts.class.getClassLoader(), new Class<?>[] {type}, calls));
    }

    void reset() throws SQLException {
        execute("DROP TABLE IF EXISTS tiercel_outbox");
        execute("DROP TABLE IF EXISTS account");
        execute("CREATE TABLE account (id BIGINT PRIMARY KEY, balance BIGINT)");
        execute("INSERT INTO account VALUES (1, 100), (2, 100)");
    }

    void execute(String sql) throws SQLException {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    static void setBalance(Connection connection, long id, long balance) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("UPDATE account SET balance = " + balance + " WHERE id = " + id);
        }
    }

    static long getBalance(Connection connection, long id) throws SQLException {
        return queryLong(connection, "SELECT balance FROM account WHERE id = " + id);
    }

    long countOutboxRows() throws SQLException {
        try (Connection connection = connect()) {
            return queryLong(connection, "SELECT COUNT(*) FROM tiercel_outbox");
        }
    }

    private static long queryLong(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(query)) {
            row.next();
            return row.getLong(1);
        }
    }

    Cache<Long, Long> buildCache(CacheClient client, String name) {
        return client.cache(name, Long.class, Long.class)
                .ttl(Duration.ofHours(1))
                .loader(id -> {
                    try (Connection connection = connect()) {
                        return getBalance(connection, id);
                    }
                })
                .build();
    }
}
