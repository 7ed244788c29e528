package io.tiercel.binlog;

import static io.tiercel.binlog.SharedServers.DATABASE;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where the binlog does not directly identify the changed rows, the reader derives them or clears their caches. */
class UnknownRowsTest extends BinlogTestBase {
    private CacheProbe<Long> users;
    private CacheProbe<Long> others;

    @BeforeEach
    void createTables() throws SQLException {
        executeSql("CREATE TABLE users (id BIGINT PRIMARY KEY, score BIGINT, email VARCHAR(2000), doc JSON)");
        executeSql("INSERT INTO users VALUES (1, 2, 'a', '{\"n\": 1, \"text\": \"" + "x".repeat(99)
                + "\"}'), (2, 1, 'b', '{}')");
        executeSql("CREATE TABLE others (id BIGINT PRIMARY KEY)", "CREATE TABLE unmapped (id BIGINT)");
        users = createProbe(1L, 2L);
        others = createProbe(1L);
    }

    private TableMappings.Builder createMappings() {
        return mapTable("others")
                .key(others.cache, row -> row.getLong("id"))
                .table(schema + ".users")
                .key(users.cache, row -> row.getLong("id"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "TRUNCATE users",
                "DROP TABLE unmapped, users",
                "RENAME TABLE users TO old, unmapped TO users",
                "/* deploy */ ALTER TABLE `users` MODIFY score TINYINT"
            })
    void ddlClearsOnlyCachesOfItsTable(String statement) throws Exception {
        startReader(createMappings(), users, others);

        executeAndAwaitReader(statement);

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L, 2L);
        assertThat(others.findAndReloadInvalidatedKeys()).isEmpty();
        assertThat(countNewClears()).isEqualTo(1);
        assertThat(getLogOutput())
                .contains(
                        "cleared " + users.cache.name() + ": " + schema + ".users: ",
                        "does not identify the changed rows");
    }

    @Test
    void statementsThatChangeNoMappedRowClearNothing() throws Exception {
        startReader(createMappings(), users, others);

        executeAndAwaitReader(
                "CREATE TABLE copy LIKE users",
                "CREATE TABLE IF NOT EXISTS users (id INT)",
                "CREATE INDEX by_score ON users (score)",
                "ANALYZE TABLE users",
                "TRUNCATE unmapped",
                "CREATE USER " + schema + " IDENTIFIED BY 'users'",
                "GRANT SELECT ON users TO " + schema,
                "FLUSH BINARY LOGS",
                "BEGIN",
                "INSERT INTO unmapped VALUES (1)",
                "SAVEPOINT here",
                "INSERT INTO unmapped VALUES (2)",
                "COMMIT");

        assertThat(users.findAndReloadInvalidatedKeys()).isEmpty();
        assertThat(countNewClears()).as(getLogOutput()).isZero();
    }

    @Test
    void dropSchemaClearsItsCaches() throws Exception {
        executeSql("CREATE DATABASE " + schema + "x", "CREATE TABLE " + schema + "x.t (id BIGINT)");
        CacheProbe<Long> dropped = createProbe(1L);
        startReader(
                createMappings().table(schema + "x.t").key(dropped.cache, row -> row.getLong("id")), dropped, users);

        executeAndAwaitReader("DROP DATABASE " + schema + "x");

        assertThat(dropped.findAndReloadInvalidatedKeys()).containsExactly(1L);
        assertThat(users.findAndReloadInvalidatedKeys()).isEmpty();
    }

    @Test
    void keysAreExactAfterColumnsAreReordered() throws Exception {
        startReader(createMappings(), users);
        executeAndAwaitReader("ALTER TABLE users MODIFY score BIGINT FIRST, ADD extra INT FIRST");
        users.loadKeys();

        executeAndAwaitReader("UPDATE users SET email = 'new' WHERE id = 1");

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
    }

    @Test
    void rowsDecodedWithNewerSchemaAreInvalidated() throws Exception {
        TableMappings.Builder mappings = createMappings();
        stopReader(startReader(mappings, users));
        executeSql("UPDATE users SET email = 'new' WHERE id = 1", "ALTER TABLE users MODIFY score BIGINT FIRST");

        closeAfterTest(createReaderBuilder(mappings).start());
        executeAndAwaitReader();

        assertThat(users.findAndReloadInvalidatedKeys()).contains(1L);
    }

    @Test
    void unloggedAlterIsDetected() throws Exception {
        startReader(createMappings(), users);
        executeSql("SET sql_log_bin = 0", "ALTER TABLE users MODIFY score BIGINT FIRST", "SET sql_log_bin = 1");

        executeAndAwaitReader("UPDATE users SET email = 'new' WHERE id = 1");

        await().until(() ->
                users.findMissingKeys().contains(1L) && getLogOutput().contains("its definition changed"));
    }

    @Test
    void statementFormatWriteClearsAllCachesBecauseTriggerMayHaveRun() throws Exception {
        executeSql("CREATE TRIGGER t AFTER INSERT ON unmapped FOR EACH ROW UPDATE users SET score = 9");
        executeSql("CREATE TABLE heartbeat (n INT)");
        startReader(createMappings().ignoreStatementsOn(schema + ".heartbeat"), users);

        executeAndAwaitReader(
                "SET binlog_format = STATEMENT", "INSERT INTO heartbeat VALUES (1)", "UPDATE heartbeat SET n = 2");
        assertThat(users.findAndReloadInvalidatedKeys()).isEmpty();

        executeAndAwaitReader("INSERT INTO unmapped VALUES (LENGTH('a secret'))");
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L, 2L);
        assertThat(getLogOutput()).contains("INSERT was logged as a statement").doesNotContain("a secret");
    }

    @Test
    void minimalRowImageClearsOnlyCachesThatNeedMissingColumns() throws Exception {
        CacheProbe<String> byEmail = new CacheProbe<>(client, String.class, "a", "b");
        startReader(createMappings().key(byEmail.cache, row -> row.getString("email")), users, byEmail);

        executeAndAwaitReader("SET binlog_row_image = MINIMAL", "UPDATE users SET email = 'new' WHERE id = 1");

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
        assertThat(byEmail.findAndReloadInvalidatedKeys()).containsExactly("a", "b");
        assertThat(getLogOutput()).contains("column email is not in the row (is binlog_row_image FULL?)");
    }

    @Test
    void compressedEventsInvalidateExactKeys() throws Exception {
        startReader(createMappings(), users, others);
        if (DATABASE.isMysql()) {
            executeSql("SET binlog_transaction_compression = ON");
        } else {
            setGlobal("log_bin_compress", "ON");
            setGlobal("log_bin_compress_min_len", "10");
        }

        executeAndAwaitReader("UPDATE users SET email = REPEAT('x', 2000) WHERE id = 1");
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
        executeAndAwaitReader("DELETE FROM users WHERE id = 1");
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
        executeAndAwaitReader("INSERT INTO users VALUES (1, 1, REPEAT('y', 2000), '{}')");
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
        assertThat(countNewClears()).isZero();

        executeAndAwaitReader("TRUNCATE TABLE users /* " + "long ".repeat(99) + "*/");
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L, 2L);
        assertThat(others.findAndReloadInvalidatedKeys()).isEmpty();
    }

    @Test
    void partialJsonUpdateIsInvalidated() throws Exception {
        startReader(createMappings(), users);
        if (DATABASE.isMysql()) {
            executeSql("SET binlog_row_value_options = PARTIAL_JSON");
        }

        executeAndAwaitReader("UPDATE users SET doc = JSON_SET(doc, '$.n', 2) WHERE id = 1");

        assertThat(users.findAndReloadInvalidatedKeys()).contains(1L);
        assertThat(getLogOutput().contains("PARTIAL_JSON")).isEqualTo(DATABASE.isMysql());
    }

    @Test
    void undecodableRowsClearTheirCaches() throws Exception {
        // The connector cannot decode MariaDB's compressed columns. On MySQL, a key of an unsupported type is used.
        executeSql(
                "CREATE TABLE odd (note " + (DATABASE.isMysql() ? "TIME" : "VARCHAR(99) COMPRESSED") + ", id BIGINT)");
        CacheProbe<String> undecodable = new CacheProbe<>(client, String.class, "a", "b");
        startReader(
                createMappings().table(schema + ".odd").key(undecodable.cache, row -> row.getString("note")),
                undecodable,
                users);

        executeAndAwaitReader("INSERT INTO odd VALUES ('10:00', 1)", "DELETE FROM users WHERE id = 2");

        assertThat(undecodable.findAndReloadInvalidatedKeys()).containsExactly("a", "b");
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(2L);
        assertThat(countNewClears()).isEqualTo(1);
    }

    @Test
    void failingRuleClearsItsCacheAndOtherRulesStillRun() throws Exception {
        CacheProbe<Long> broken = createProbe(1L, 2L);
        startReader(createMappings().key(broken.cache, row -> Long.valueOf(row.getString("email"))), users, broken);

        executeAndAwaitReader("UPDATE users SET email = 'private@x' WHERE id = 1");

        assertThat(broken.findAndReloadInvalidatedKeys()).containsExactly(1L, 2L);
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
        assertThat(getLogOutput()).contains("NumberFormatException").doesNotContain("private@x");
    }

    @Test
    void xaTransactionIsInvalidatedAgainAtCommit() throws Exception {
        startReader(createMappings(), users);
        Connection xa = prepareXaTransaction();
        executeAndAwaitReader();
        users.loadKeys(); // Simulates a load of the old row, as the new one is not yet visible.

        executeSql(xa, "XA COMMIT '" + schema + "'");
        executeAndAwaitReader();

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
        assertThat(countNewClears()).isZero();
    }

    @Test
    void xaTransactionPreparedBeforeReaderStartClearsAtCommit() throws Exception {
        Connection xa = prepareXaTransaction();
        startReader(createMappings(), users);

        executeSql(xa, "XA COMMIT '" + schema + "'");
        executeAndAwaitReader();

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L, 2L);
    }

    private Connection prepareXaTransaction() throws SQLException {
        Connection xa = closeAfterTest(openConnection());
        String id = " '" + schema + "'";
        executeSql(xa, "XA START" + id, "UPDATE users SET score = 7 WHERE id = 1", "XA END" + id, "XA PREPARE" + id);
        return xa;
    }
}
