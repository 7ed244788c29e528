package io.tiercel.binlog;

import static io.tiercel.binlog.SharedServers.DATABASE;
import static io.tiercel.binlog.SharedServers.REDIS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Alert;
import io.tiercel.api.Cache;
import io.tiercel.binlog.internal.mysql.CheckpointStore;
import io.tiercel.testkit.FaultProxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

/** No change is lost when a reader, a connection or Redis fails, or the binlog is purged. */
class RecoveryTest extends BinlogTestBase {
    private CacheProbe<Long> users;

    @BeforeEach
    void createTable() throws SQLException {
        executeSql(
                "CREATE TABLE users (id BIGINT PRIMARY KEY, n INT)", "INSERT INTO users VALUES (1, 0), (2, 0), (3, 0)");
    }

    private BinlogReader.Builder createReaderBuilder() {
        users = createProbe(1L, 2L, 3L);
        return createReaderBuilder(mapTable("users").key(users.cache, row -> row.getLong("id")))
                .name(schema)
                .checkpointInterval(Duration.ofMillis(10));
    }

    private String getCheckpoint() {
        return CheckpointStore.getCache(SharedServers.CLIENT).getIfPresent(schema);
    }

    /** Waits until the checkpoint is past every change so far. */
    private void awaitCheckpoint() throws SQLException {
        for (int i = 0; i < 3; i++) {
            String old = getCheckpoint();
            executeAndAwaitReader();
            await().until(() -> {
                executeAndAwaitReader();
                return !old.equals(getCheckpoint());
            });
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void successorResumesFromCheckpointAcrossFiles(boolean gtids) throws Exception {
        if (!gtids) {
            setGlobal("binlog_checksum", "NONE");
            disableGtids();
        }
        BinlogReader.Builder builder = createReaderBuilder();
        BinlogReader first = startReader(builder, users);
        executeAndAwaitReader("FLUSH BINARY LOGS", "DELETE FROM users WHERE id = 3");
        awaitCheckpoint();
        stopReader(first);
        users.loadKeys();
        executeSql("UPDATE users SET n = 1 WHERE id = 1", "FLUSH BINARY LOGS", "UPDATE users SET n = 1 WHERE id = 2");

        closeAfterTest(builder.start());
        executeAndAwaitReader();

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L, 2L);
        assertThat(countNewClears()).isZero();
        assertThat(getCheckpoint()).startsWith("v1 ").contains(gtids || !DATABASE.isMysql() ? "gtids=" : "offset=");
    }

    /** MariaDB cannot disable GTIDs. */
    private void disableGtids() throws SQLException {
        if (DATABASE.isMysql()) {
            for (String mode : List.of("ON_PERMISSIVE", "OFF_PERMISSIVE", "OFF")) {
                setGlobal("gtid_mode", mode);
            }
        }
    }

    @Test
    void standbyBecomesLeaderWhenLeaderCloses() throws Exception {
        BinlogReader.Builder builder = createReaderBuilder();
        BinlogReader first = startReader(builder, users);
        BinlogReader second = closeAfterTest(builder.start());
        await().during(Duration.ofMillis(700)).until(() -> first.isLeader() && !second.isLeader());

        first.close();
        executeAndAwaitReader("DELETE FROM users WHERE id = 1");

        await().until(second::isLeader);
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
    }

    @Test
    void readersWithDifferentMappingsAreBothLeaders() throws Exception {
        CacheProbe<Long> old = createProbe(1L);
        CacheProbe<Long> added = createProbe(1L);
        BinlogReader before = startReader(mapTable("users").key(old.cache, row -> row.getLong("id")), old);
        BinlogReader after = startReader(mapTable("users").key(added.cache, row -> row.getLong("id")), added);

        executeSql("DELETE FROM users");

        await().until(() ->
                !old.findMissingKeys().isEmpty() && !added.findMissingKeys().isEmpty());
        assertThat(List.of(before, after)).allMatch(BinlogReader::isLeader);
    }

    @Test
    void purgedPositionClearsCachesAndRaisesAlert() throws Exception {
        BinlogReader.Builder builder = createReaderBuilder();
        stopReader(startReader(builder, users));
        executeSql("DELETE FROM users WHERE id = 1");
        executeSql("FLUSH BINARY LOGS");
        String latestFile = queryLatestBinlogFile();
        // The server does not purge a file while the closed reader's connection remains, or a commit in it is
        // unflushed.
        await().pollInterval(Duration.ofMillis(100)).until(() -> {
            executeSql("PURGE BINARY LOGS TO '" + latestFile + "'");
            return latestFile.equals(queryValue(connection, "SHOW BINARY LOGS"));
        });
        List<Alert> alerts = new CopyOnWriteArrayList<>();
        closeAfterTest(SharedServers.createClientBuilder(REDIS.uri())
                .meterRegistry(registry)
                .onAlert(alerts::add)
                .build());

        BinlogReader reader = closeAfterTest(builder.start());

        await().until(() -> alerts.stream().anyMatch(alert -> alert.kind() == Alert.Kind.BINLOG_CLEARED));
        await().until(reader::isLeader);
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L, 2L, 3L);
        assertThat(getLogOutput()).contains("the binlog position was purged");
        executeAndAwaitReader("DELETE FROM users WHERE id = 3");
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(3L);
    }

    private String queryLatestBinlogFile() throws SQLException {
        String latestFile = null;
        try (var statement = connection.createStatement();
                var files = statement.executeQuery("SHOW BINARY LOGS")) {
            while (files.next()) {
                latestFile = files.getString(1);
            }
        }
        return latestFile;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "v2 from a later release",
                "v1 mariadb gtids=99-1-5",
                "v1 mysql gtids=3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5",
                "v1 mysql server=3e11fa47-71ca-11e1-9e33-c80aa9429562 offset=4 file=bin.000001"
            })
    void incompatibleCheckpointClearsCaches(String stored) throws Exception {
        BinlogReader.Builder builder = createReaderBuilder();
        CheckpointStore.getCache(client).put(schema, stored);

        await().until(closeAfterTest(builder.start())::isLeader);

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L, 2L, 3L);
        assertThat(countNewClears()).isEqualTo(1);
    }

    @Test
    void unresponsiveConnectionIncreasesLagAndIsReplaced() throws Exception {
        FaultProxy network = closeAfterTest(FaultProxy.to(DATABASE.port()));
        startReader(createReaderBuilder().server("127.0.0.1:" + network.port()).timeout(Duration.ofSeconds(2)), users);
        var lag = registry.get("tiercel.binlog.lag").tag("reader", schema).timeGauge();

        network.blackHole();
        executeSql("DELETE FROM users WHERE id = 1");
        await().until(() -> lag.value(SECONDS) > 1.5);
        assertThat(users.findMissingKeys()).isEmpty();
        network.heal();

        executeAndAwaitReader();
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
        assertThat(countNewClears()).isZero();
        await().until(() -> lag.value(SECONDS) < 1);
    }

    @Test
    void readerResumesFromCheckpointAfterDatabaseRestart() throws Exception {
        startReader(createReaderBuilder(), users);

        DATABASE.restart();
        connection = closeAfterTest(openConnection());
        executeAndAwaitReader("DELETE FROM users WHERE id = 2");

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(2L);
        assertThat(countNewClears()).isZero();
    }

    @Test
    void checkpointDoesNotAdvanceUntilInvalidationsReachRedis() throws Exception {
        BinlogReader.Builder builder = createReaderBuilder();
        startReader(builder, users);
        awaitCheckpoint();
        // Only the scripts that touch the users' entries fail; the lock and the checkpoint could still be written.
        try (Jedis admin = REDIS.connect()) {
            admin.aclSetUser("default", "resetkeys", "~tiercel*");
            try {
                executeSql("DELETE FROM users WHERE id = 1");
                await().until(() -> client.health().pendingInvalidations() > 0);
                String stalledCheckpoint = getCheckpoint();
                executeSql("DELETE FROM users WHERE id = 2");
                await().during(Duration.ofMillis(700)).until(() -> stalledCheckpoint.equals(getCheckpoint()));
                assertThat(client.health().pendingInvalidations())
                        .as("reading has paused")
                        .isEqualTo(1);
            } finally {
                admin.aclSetUser("default", "allkeys");
            }
        }
        await().until(() -> client.health().pendingInvalidations() == 0);

        executeAndAwaitReader();
        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L, 2L);
    }

    @Test
    void secondDeleteRemovesRowLoadedBeforeCommitWasVisible() throws Exception {
        client = closeAfterTest(SharedServers.createClientBuilder(REDIS.uri())
                .secondDelete(Duration.ofSeconds(2))
                .build());
        Connection snapshotConnection = closeAfterTest(openConnection());
        Cache<Long, String> counts = client.cache(schema + ":counts", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .localMaxAge(Duration.ofHours(1))
                .loader(id -> queryValue(snapshotConnection, "SELECT n FROM users WHERE id = " + id))
                .build();
        BinlogReader.Builder builder = createReaderBuilder(mapTable("users").key(counts, row -> row.getLong("id")));
        // Without a checkpoint the reader would clear, and that clear's second delete would mask a missing one.
        CheckpointStore.getCache(client).put(schema, queryLatestPosition());
        await().until(closeAfterTest(builder.name(schema).start())::isLeader);
        executeSql(snapshotConnection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
        assertThat(counts.get(1L)).isEqualTo("0");

        executeSql("UPDATE users SET n = 1 WHERE id = 1");
        await().until(() -> counts.getIfPresent(1L) == null);
        assertThat(counts.get(1L)).isEqualTo("0");
        executeSql(snapshotConnection, "COMMIT");

        await().until(() -> counts.get(1L).equals("1"));
        assertThat(countNewClears()).isZero();
    }

    private String queryLatestPosition() throws SQLException {
        return DATABASE.isMysql()
                ? "v1 mysql gtids=" + queryValue(connection, "SELECT @@gtid_executed")
                : "v1 mariadb gtids=" + queryValue(connection, "SELECT @@gtid_binlog_pos");
    }

    @Test
    void successorReplaysChangesAfterCheckpoint() throws Exception {
        BinlogReader.Builder builder = createReaderBuilder().checkpointInterval(Duration.ofMinutes(1));
        BinlogReader first = startReader(builder, users);
        executeAndAwaitReader("DELETE FROM users WHERE id = 1");
        stopReader(first);
        users.loadKeys();

        closeAfterTest(builder.start());
        executeAndAwaitReader();

        assertThat(users.findAndReloadInvalidatedKeys()).containsExactly(1L);
    }
}
