package io.tiercel.binlog;

import static io.tiercel.binlog.SharedServers.CERTIFICATE;
import static io.tiercel.binlog.SharedServers.DATABASE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.api.CacheException;
import io.tiercel.testkit.DatabaseServer;
import io.tiercel.testkit.FaultProxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code start()} rejects an unusable configuration, and the message gives the remedy. */
class StartupTest extends BinlogTestBase {
    private CacheProbe<Long> users;

    @BeforeEach
    void createTable() throws SQLException {
        executeSql("CREATE TABLE users (id BIGINT PRIMARY KEY)");
        users = createProbe(1L, 2L);
    }

    private BinlogReader.Builder createReaderBuilder() {
        return createReaderBuilder(mapTable("users").key(users.cache, row -> row.getLong("id")));
    }

    private static AbstractThrowableAssert<?, ?> assertStartFails(BinlogReader.Builder builder) {
        return assertThatThrownBy(builder::start).isInstanceOf(CacheException.class);
    }

    @Test
    void rejectsServerWithoutBinlog() {
        try (DatabaseServer serverWithoutBinlog = DatabaseServer.start("--skip-log-bin")) {
            assertStartFails(createReaderBuilder()
                            .server("127.0.0.1:" + serverWithoutBinlog.port())
                            .credentials(serverWithoutBinlog.user(), serverWithoutBinlog.password()))
                    .hasMessageContainingAll("log_bin is OFF", "--log-bin");
        }
    }

    @Test
    void rejectsServerThatOmitsChangesFromBinlog() throws Exception {
        try (DatabaseServer other = DatabaseServer.start(
                        "--server-id=2", "--binlog-ignore-db=" + schema, "--log-slave-updates=OFF");
                Connection admin = DriverManager.getConnection(other.jdbcUrl())) {
            executeSql(admin, "CREATE DATABASE " + schema, "CREATE TABLE " + schema + ".users (id BIGINT)");
            BinlogReader.Builder reader = createReaderBuilder()
                    .server("127.0.0.1:" + other.port())
                    .credentials(other.user(), other.password());
            assertStartFails(reader).hasMessageContaining("excludes " + schema + ".users from its binlog");

            if (other.isMysql()) {
                executeSql(admin, "SET GLOBAL read_only = ON");
            } else {
                executeSql(admin, "CHANGE MASTER TO master_host='127.0.0.1', master_port=" + DATABASE.port());
                executeSql(admin, "START SLAVE SQL_THREAD");
            }
            assertStartFails(reader).hasMessageContaining("set log_slave_updates=ON");
        }
    }

    @Test
    void rejectsNonRowBinlogFormat() throws Exception {
        setGlobal("binlog_format", "MIXED");
        assertStartFails(createReaderBuilder()).hasMessageContaining("binlog_format is MIXED; set binlog_format=ROW");
    }

    @Test
    void reportsEachMissingGrant() throws Exception {
        BinlogReader.Builder reader = createReaderBuilder().credentials(schema, "pw");
        executeSql("CREATE USER " + schema + " IDENTIFIED BY 'pw'");
        assertStartFails(reader).hasMessageContaining("GRANT REPLICATION SLAVE, REPLICATION CLIENT");
        executeSql("GRANT REPLICATION CLIENT ON *.* TO " + schema);
        assertStartFails(reader)
                .hasMessageContainingAll("no table visible to the user matches " + schema, "GRANT REFERENCES");
        executeSql("GRANT REFERENCES ON " + schema + ".* TO " + schema);
        assertStartFails(reader).hasMessageContaining("GRANT REPLICATION SLAVE");
    }

    @Test
    void rejectsWrongPasswordWithoutDisclosingIt() {
        assertStartFails(createReaderBuilder().credentials(DATABASE.user(), "hunter2"))
                .hasMessageContainingAll("Access denied", "credentials(...)")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void timesOutOnUnresponsiveServer() {
        FaultProxy network = closeAfterTest(FaultProxy.to(DATABASE.port()));
        network.blackHole();
        assertStartFails(createReaderBuilder()
                        .server("127.0.0.1:" + network.port())
                        .timeout(Duration.ofSeconds(1)))
                .hasMessageContainingAll("127.0.0.1:" + network.port(), "timed out");
    }

    @Test
    void rejectsViewAndUnknownTableOrColumn() throws Exception {
        executeSql("CREATE VIEW people AS SELECT * FROM users");
        assertStartFails(createReaderBuilder(mapTable("people").clear(users.cache)))
                .hasMessageContaining("view");
        assertStartFails(createReaderBuilder(mapTable("user").clear(users.cache)))
                .hasMessageContaining("no table visible to the user matches " + schema + ".user;");
        assertStartFails(createReaderBuilder(mapTable("users").key(users.cache, row -> row.getLong("uid"))))
                .hasMessageContainingAll("column uid", "its columns are id");
    }

    @Test
    void tlsIsUsedAndVerified() throws Exception {
        executeSql("CREATE USER " + schema + " IDENTIFIED BY 'pw' REQUIRE SSL", "GRANT ALL ON *.* TO " + schema);
        assertStartFails(createReaderBuilder().credentials(schema, "pw")).hasMessageContaining("Access denied");
        assertStartFails(createReaderBuilder().tls()).hasMessageContaining("SSLHandshakeException");
        assertStartFails(createReaderBuilder()
                        .server("localhost:" + DATABASE.port())
                        .tls(CERTIFICATE.sslContext()))
                .hasMessageContainingAll("SSLHandshakeException", "localhost found");

        startReader(createReaderBuilder().credentials(schema, "pw").tls(CERTIFICATE.sslContext()), users);
        executeAndAwaitReader("INSERT INTO users VALUES (2)");
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(2L);
    }

    @Test
    void rejectsInvalidOptions() {
        assertThatThrownBy(() -> createReaderBuilder().server("mysql://root:hunter2@db/shop"))
                .hasMessageContaining("host:port")
                .hasMessageNotContaining("hunter2");
        assertThatThrownBy(() -> createReaderBuilder().server("db:70000")).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> createReaderBuilder().serverId(0)).hasMessageContaining("serverId");
        assertThatThrownBy(() -> createReaderBuilder().timeout(Duration.ZERO)).hasMessageContaining("timeout");
        assertThatThrownBy(() -> createReaderBuilder().name("a b")).hasMessageContaining("letters");
        assertThatThrownBy(() -> BinlogReader.builder(
                                mapTable("users").clear(users.cache).build())
                        .start())
                .hasMessageContaining("server(...) and credentials(...)");
    }

    @Test
    void readerWithoutRedisLeadsAndReleasesResourcesOnClose() throws Exception {
        client =
                closeAfterTest(CacheClient.builder().secondDelete(Duration.ZERO).build());
        users = createProbe(1L, 2L);
        BinlogReader reader = startReader(createReaderBuilder().name(schema), users);

        executeAndAwaitReader("INSERT INTO users VALUES (1)");
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);

        reader.close();
        assertThat(registry.getMeters()).isEmpty();
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().endsWith("-" + schema));
    }
}
