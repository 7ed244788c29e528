package io.tiercel.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

class DatabaseServerTest {
    @Test
    void keepsCommittedRowsAndItsSettingsAcrossAKill() throws SQLException {
        try (DatabaseServer database = DatabaseServer.start("--binlog-row-image=MINIMAL")) {
            try (Connection connection = DriverManager.getConnection(database.jdbcUrl());
                    Statement statement = connection.createStatement()) {
                statement.execute("CREATE TABLE item (id INT PRIMARY KEY, name TEXT)");
                statement.execute("INSERT INTO item VALUES (1, '订单')");
            }

            database.kill();
            assertThatThrownBy(() -> query(database, "SELECT 1")).isInstanceOf(SQLException.class);
            database.restart();

            assertThat(query(database, "SELECT name FROM item")).isEqualTo("订单");
            assertThat(query(database, "SELECT @@log_bin")).isEqualTo("1");
            assertThat(query(database, "SELECT CONCAT_WS(' ', @@binlog_format, @@binlog_row_image, @@bind_address)"))
                    .isEqualTo("ROW MINIMAL 127.0.0.1");
            assertThat(query(database, "SELECT VERSION()").contains("MariaDB")).isNotEqualTo(database.isMysql());
        }
    }

    private static String query(DatabaseServer database, String sql) throws SQLException {
        try (Connection connection = DriverManager.getConnection(database.jdbcUrl());
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            assertThat(rows.next()).isTrue();
            return rows.getString(1);
        }
    }
}
