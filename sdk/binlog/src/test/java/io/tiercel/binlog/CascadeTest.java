package io.tiercel.binlog;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** InnoDB changes child rows without logging them. */
class CascadeTest extends BinlogTestBase {
    private CacheProbe<Long> users;

    @BeforeEach
    void createTables() throws SQLException {
        executeSql(
                "CREATE TABLE firms (id BIGINT PRIMARY KEY, name TEXT)",
                "CREATE TABLE teams (id BIGINT PRIMARY KEY, firm BIGINT, name TEXT,"
                        + " FOREIGN KEY (firm) REFERENCES firms (id) ON DELETE CASCADE)",
                "CREATE TABLE users (id BIGINT PRIMARY KEY, team BIGINT,"
                        + " FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE ON UPDATE CASCADE)",
                "INSERT INTO firms VALUES (100, 'f')",
                "INSERT INTO teams VALUES (1, 100, 't'), (2, NULL, 'u')",
                "INSERT INTO users VALUES (1, 1), (2, 2)");
        users = createProbe(1L, 2L);
    }

    private TableMappings.Builder createMappings() {
        return mapTable("users").key(users.cache, row -> row.getLong("id"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"DELETE FROM teams WHERE id = 1", "DELETE FROM firms", "UPDATE teams SET id = 9 WHERE id = 1"})
    void changeToUnmappedAncestorClearsChildCaches(String statement) throws Exception {
        startReader(createMappings(), users);

        executeAndAwaitReader(statement);

        assertThat(users.findAndReloadInvalidatedKeys()).contains(1L);
        assertThat(getLogOutput()).contains("may have cascaded");
    }

    @Test
    void changesThatCannotCascadeClearNothing() throws Exception {
        executeSql("CREATE TABLE plans (id BIGINT PRIMARY KEY)", "INSERT INTO plans VALUES (1)");
        executeSql("ALTER TABLE users ADD plan BIGINT, ADD FOREIGN KEY (plan) REFERENCES plans (id)");
        startReader(createMappings(), users);

        executeAndAwaitReader(
                "UPDATE teams SET name = 'new'", "INSERT INTO firms VALUES (200, 'g')", "DELETE FROM plans");

        assertThat(users.findAndReloadInvalidatedKeys()).isEmpty();
    }

    @Test
    void foreignKeyAddedAfterStartIsDetected() throws Exception {
        executeSql("CREATE TABLE plans (id BIGINT PRIMARY KEY)", "INSERT INTO plans VALUES (1)");
        startReader(createMappings(), users);
        executeAndAwaitReader(
                "ALTER TABLE users ADD plan BIGINT, ADD FOREIGN KEY (plan) REFERENCES plans (id) ON DELETE SET NULL",
                "UPDATE users SET plan = 1");
        users.loadKeys();

        executeAndAwaitReader("DELETE FROM plans");

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L, 2L);
    }

    @Test
    void parentTagReplacesCascadeClear() throws Exception {
        startReader(
                createMappings()
                        .ignoreCascades()
                        .table(schema + ".teams")
                        .tag(row -> "of:" + row.getLong("id"), users.cache),
                users);

        executeAndAwaitReader("DELETE FROM teams WHERE id = 1");

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
        assertThat(countNewClears()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"REFERENCES", "SELECT"})
    void referencesOrSelectGrantIsSufficient(String privilege) throws Exception {
        executeSql(
                "CREATE USER " + schema + " IDENTIFIED BY 'pw'",
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + schema,
                "GRANT " + privilege + " ON " + schema + ".* TO " + schema);
        startReader(createReaderBuilder(createMappings()).credentials(schema, "pw"), users);

        executeAndAwaitReader("DELETE FROM users WHERE id = 2");
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(2L);

        executeAndAwaitReader("DELETE FROM firms");
        assertThat(users.findAndReloadInvalidatedKeys()).contains(1L);
    }
}
