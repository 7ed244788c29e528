package io.tiercel.canal;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.binlog.TableMappings;
import io.tiercel.testkit.DatabaseServer;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisServer;
import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CanalReaderTest {
    private static final List<Long> IDS = List.of(1L, 2L, 3L);
    private static DatabaseServer database;
    private static CanalServer canal;
    private static RedisServer redis;
    private static Connection connection;
    private static int testCount;

    private final String table = "users" + ++testCount;
    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final Deque<AutoCloseable> openResources = new ArrayDeque<>();
    private Node node;

    /** A client with a cache for this test's table, and a marker cache that shows the reader's progress. */
    private final class Node {
        final CacheClient client;
        final Cache<Long, String> users;
        final Cache<Long, String> marker;

        Node(String redisUri) {
            client = closeAfterTest(CacheClient.builder()
                    .redis(redisUri)
                    .redisTimeout(Duration.ofSeconds(10))
                    .secondDelete(Duration.ZERO)
                    .build());
            users = createCache("users");
            marker = createCache("marker");
        }

        Cache<Long, String> createCache(String name) {
            return client.cache(table + ":" + name, Long.class, String.class)
                    .ttl(Duration.ofHours(1))
                    .loader(id -> "cached")
                    .build();
        }

        TableMappings.Builder createMappings() {
            return TableMappings.builder(client)
                    .table("tiercel.marker")
                    .key(marker, row -> row.getLong("n"))
                    .table("tiercel." + table)
                    .key(users, row -> row.getLong("id"));
        }
    }

    @BeforeAll
    static void startServers() throws SQLException {
        database = DatabaseServer.start();
        redis = RedisServer.start();
        connection = DriverManager.getConnection(database.jdbcUrl());
        executeSql("CREATE TABLE marker (n BIGINT AUTO_INCREMENT PRIMARY KEY)");
        canal = CanalServer.start(database);
    }

    @AfterAll
    static void stopServers() throws SQLException {
        connection.close();
        canal.close();
        redis.close();
        database.close();
    }

    @BeforeEach
    void createTable() throws SQLException {
        executeSql("CREATE TABLE " + table + " (id BIGINT PRIMARY KEY, name VARCHAR(20) CHARSET latin1)");
        executeSql("INSERT INTO " + table + " VALUES (1, 'a'), (2, 'b')");
        node = new Node(redis.uri());
    }

    @AfterEach
    void closeResources() throws Exception {
        while (!openResources.isEmpty()) {
            openResources.pop().close();
        }
    }

    private <T extends AutoCloseable> T closeAfterTest(T resource) {
        openResources.push(resource);
        return resource;
    }

    private static ConditionFactory await() {
        return Awaitility.await()
                .atMost(Duration.ofSeconds(60))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5));
    }

    private static void executeSql(String... statements) throws SQLException {
        executeSql(connection, statements);
    }

    private static void executeSql(Connection target, String... statements) throws SQLException {
        try (Statement statement = target.createStatement()) {
            for (String text : statements) {
                statement.execute(text);
            }
        }
    }

    private CanalReader.Builder createReaderBuilder(TableMappings.Builder mappings) {
        return CanalReader.builder(mappings.build())
                .server("127.0.0.1:" + canal.port())
                .destination(CanalServer.DESTINATION)
                .credentials(CanalServer.USER, CanalServer.PASSWORD)
                .name(table)
                .acknowledgeAfter(Duration.ZERO)
                .meterRegistry(registry);
    }

    private CanalReader startReader(CanalReader.Builder builder) throws SQLException {
        CanalReader reader = closeAfterTest(builder.start());
        executeAndAwaitReader();
        findAndReloadInvalidatedKeys();
        return reader;
    }

    private static long lastMarkerId;

    /** Executes the statements and waits until a reader has processed them. The second marker is in a later batch. */
    private void executeAndAwaitReader(String... statements) throws SQLException {
        executeSql(statements);
        for (int i = 0; i < 2; i++) {
            long markerId = ++lastMarkerId;
            node.marker.get(markerId);
            executeSql("INSERT INTO marker VALUES (" + markerId + ")");
            await().until(() -> node.marker.getIfPresent(markerId) == null);
        }
    }

    private List<Long> findAndReloadInvalidatedKeys() {
        return findAndReloadInvalidatedKeys(node.users);
    }

    /** Returns the keys that are no longer cached, and loads them again. */
    private static List<Long> findAndReloadInvalidatedKeys(Cache<Long, String> cache) {
        List<Long> missingKeys =
                IDS.stream().filter(id -> cache.getIfPresent(id) == null).toList();
        cache.getAll(IDS);
        return missingKeys;
    }

    @Test
    void rowsInvalidateExactKeysAndTruncateClears() throws Exception {
        startReader(createReaderBuilder(node.createMappings()));
        double clears = registry.get("tiercel.binlog.clears").counter().count();

        executeAndAwaitReader("UPDATE " + table + " SET id = 3 WHERE id = 1");
        assertThat(findAndReloadInvalidatedKeys()).containsExactly(1L, 3L);
        executeAndAwaitReader("DELETE FROM " + table + " WHERE id = 2");
        assertThat(findAndReloadInvalidatedKeys()).containsExactly(2L);
        executeAndAwaitReader("INSERT INTO " + table + " VALUES (1, NULL)");
        assertThat(findAndReloadInvalidatedKeys()).containsExactly(1L);
        executeAndAwaitReader("TRUNCATE " + table);
        assertThat(findAndReloadInvalidatedKeys()).isEqualTo(IDS);
        assertThat(registry.get("tiercel.binlog.clears").counter().count()).isEqualTo(clears + 1);
    }

    @Test
    void altersStatementsAndDeclaredCascadesClear() throws Exception {
        executeSql("CREATE TABLE teams (id BIGINT PRIMARY KEY)", "INSERT INTO teams VALUES (1)");
        startReader(createReaderBuilder(node.createMappings().cascadesFrom("tiercel.teams", "id")));

        executeAndAwaitReader("ALTER TABLE " + table
                + " ADD team BIGINT FIRST, ADD FOREIGN KEY (team) REFERENCES teams (id)" + " ON DELETE CASCADE");
        assertThat(findAndReloadInvalidatedKeys()).isEqualTo(IDS);
        executeAndAwaitReader("UPDATE " + table + " SET team = 1 WHERE id = 2");
        assertThat(findAndReloadInvalidatedKeys()).containsExactly(2L);
        executeAndAwaitReader("DELETE FROM teams");
        assertThat(findAndReloadInvalidatedKeys()).isEqualTo(IDS);
        executeAndAwaitReader("SET binlog_format = STATEMENT", "DELETE FROM " + table, "SET binlog_format = ROW");
        assertThat(findAndReloadInvalidatedKeys()).isEqualTo(IDS);
    }

    @Test
    void textEncodedValuesAreDecoded() throws Exception {
        executeSql(
                "CREATE TABLE kinds (u BINARY(16), b BIGINT UNSIGNED, e ENUM('x', 'y'), t TEXT, p DECIMAL(5,2), d DATE,"
                        + " dt DATETIME(3), nothing INT)");
        List<List<Object>> decodedRows = new CopyOnWriteArrayList<>();
        startReader(createReaderBuilder(node.createMappings()
                .table("tiercel.kinds")
                .key(node.users, row -> {
                    decodedRows.add(Arrays.asList(
                            row.getUuid("u"),
                            row.getBigInteger("b"),
                            row.getString("e"),
                            row.getString("t"),
                            row.getDecimal("p"),
                            row.getDate("d"),
                            row.getDateTime("dt"),
                            row.getInt("nothing")));
                    return null;
                })));

        executeAndAwaitReader(
                "INSERT INTO kinds VALUES (X'ff3e4567e89b12d3a456426614170000', 18446744073709551615, 'y', '订单😀',"
                        + " 1.5, '2024-02-29', '2024-02-29 01:02:03.040', NULL)");

        assertThat(decodedRows)
                .containsExactly(Arrays.asList(
                        UUID.fromString("ff3e4567-e89b-12d3-a456-426614170000"),
                        new BigInteger("18446744073709551615"),
                        "y",
                        "订单😀",
                        new BigDecimal("1.50"),
                        LocalDate.of(2024, 2, 29),
                        LocalDateTime.parse("2024-02-29T01:02:03.040"),
                        null));
    }

    @Test
    void misdecodedTextAndMinimalRowImageClearOnlyAffectedCache() throws Exception {
        Cache<Long, String> byLength = node.createCache("lengths");
        startReader(createReaderBuilder(node.createMappings()
                .key(byLength, row -> (long) row.getString("name").length())));
        findAndReloadInvalidatedKeys(byLength);

        executeAndAwaitReader("UPDATE " + table + " SET name = 'é' WHERE id = 1");
        assertThat(findAndReloadInvalidatedKeys(byLength)).isEqualTo(IDS);
        assertThat(findAndReloadInvalidatedKeys()).containsExactly(1L);

        executeAndAwaitReader(
                "SET binlog_row_image = MINIMAL",
                "UPDATE " + table + " SET name = 'c' WHERE id = 2",
                "SET binlog_row_image = FULL");
        assertThat(findAndReloadInvalidatedKeys(byLength)).isEqualTo(IDS);
        assertThat(findAndReloadInvalidatedKeys()).containsExactly(2L);
    }

    @Test
    void compressedRowsInvalidateExactKeys() throws Exception {
        startReader(createReaderBuilder(node.createMappings()));

        executeAndAwaitReader(
                "SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10",
                "UPDATE " + table + " SET name = REPEAT('x', 20) WHERE id = 1",
                "SET GLOBAL log_bin_compress = OFF");

        assertThat(findAndReloadInvalidatedKeys()).containsExactly(1L);
    }

    @Test
    void xaTransactionIsInvalidatedAgainAtCommit() throws Exception {
        startReader(createReaderBuilder(node.createMappings()));
        Connection xa = closeAfterTest(DriverManager.getConnection(database.jdbcUrl()));
        executeSql(xa, "XA START 'x'", "DELETE FROM " + table + " WHERE id = 1", "XA END 'x'", "XA PREPARE 'x'");
        executeAndAwaitReader();
        findAndReloadInvalidatedKeys();

        executeSql(xa, "XA COMMIT 'x'");
        executeAndAwaitReader();

        assertThat(findAndReloadInvalidatedKeys()).containsExactly(1L);
    }

    @Test
    void batchThatDidNotReachRedisIsRedeliveredToAnotherNode() throws Exception {
        FaultProxy network = closeAfterTest(FaultProxy.to(redis));
        Node proxiedNode = new Node(network.uri());
        CanalReader first = startReader(createReaderBuilder(proxiedNode.createMappings()));
        CanalReader second =
                closeAfterTest(createReaderBuilder(node.createMappings()).start());
        assertThat(first.isLeader()).isTrue();
        assertThat(second.isLeader()).isFalse();

        network.refuse();
        executeSql("DELETE FROM " + table + " WHERE id = 1");
        await().until(() -> proxiedNode.client.health().pendingInvalidations() > 0 || second.isLeader());
        executeAndAwaitReader();

        assertThat(second.isLeader()).isTrue();
        assertThat(findAndReloadInvalidatedKeys()).containsExactly(1L);
    }

    @Test
    void batchIsAcknowledgedOnlyAfterDelay() throws Exception {
        startReader(createReaderBuilder(node.createMappings())).close();
        CanalReader delayedAckReader =
                startReader(createReaderBuilder(node.createMappings()).acknowledgeAfter(Duration.ofMinutes(5)));
        executeAndAwaitReader("DELETE FROM " + table + " WHERE id = 1");
        delayedAckReader.close();
        assertThat(findAndReloadInvalidatedKeys()).containsExactly(1L);

        CanalReader immediateAckReader =
                closeAfterTest(createReaderBuilder(node.createMappings()).start());
        executeAndAwaitReader();
        assertThat(findAndReloadInvalidatedKeys()).as("delivered again").containsExactly(1L);
        immediateAckReader.close();

        closeAfterTest(createReaderBuilder(node.createMappings()).start());
        executeAndAwaitReader();
        assertThat(findAndReloadInvalidatedKeys()).as("acknowledged").isEmpty();
    }

    @Test
    void unresponsiveServerIncreasesLagAndIsReconnected() throws Exception {
        FaultProxy network = closeAfterTest(FaultProxy.to(canal.port()));
        startReader(createReaderBuilder(node.createMappings())
                .server("127.0.0.1:" + network.port())
                .timeout(Duration.ofSeconds(2)));
        var lag = registry.get("tiercel.binlog.lag").timeGauge();

        network.blackHole();
        executeSql("DELETE FROM " + table + " WHERE id = 2");
        await().until(() -> lag.value(SECONDS) > 1.5);
        network.heal();
        executeAndAwaitReader();

        assertThat(findAndReloadInvalidatedKeys()).containsExactly(2L);
        await().until(() -> lag.value(SECONDS) < 1);
    }

    @Test
    void invalidConfigurationIsRejectedAtStart() {
        assertThatThrownBy(createReaderBuilder(node.createMappings()).credentials(CanalServer.USER, "hunter2")::start)
                .isInstanceOf(CacheException.class)
                .hasMessageContaining("auth failed")
                .hasMessageNotContaining("hunter2");
        assertThatThrownBy(createReaderBuilder(node.createMappings()).destination("shoe")::start)
                .isInstanceOf(CacheException.class)
                .hasMessageContainingAll("destination \"shoe\"", "failed to subscribe");
        assertThatThrownBy(CanalReader.builder(node.createMappings().build())::start)
                .hasMessageContaining("server(...) and destination(...)");
        assertThatThrownBy(() -> createReaderBuilder(node.createMappings()).batchSize(0))
                .hasMessageContaining("batchSize");
    }

    /** The server's libraries are on the test class path, so the reader runs in a class loader without them. */
    @Test
    void readerRunsWithoutServerLibraries() throws Exception {
        String serverOnly = "(spring|zk|zookeeper|guava|fastjson|druid|mybatis|commons-io|connector\\.).*"
                + "|canal\\.(?!client|protocol|common).*";
        List<URL> clientClassPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!Path.of(entry).getFileName().toString().matches(serverOnly)) {
                clientClassPath.add(Path.of(entry).toUri().toURL());
            }
        }
        try (URLClassLoader clientLoader =
                new URLClassLoader(clientClassPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            assertThat(clientLoader.findResource("org/springframework/util/Assert.class"))
                    .isNull();
            Runnable delete = () -> {
                try {
                    executeSql("DELETE FROM " + table);
                } catch (SQLException e) {
                    throw new IllegalStateException(e);
                }
            };
            startReader(createReaderBuilder(node.createMappings())).close();

            Object invalidated = clientLoader
                    .loadClass(MinimalApplication.class.getName())
                    .getMethod("awaitInvalidationAsLeader", int.class, String.class, Runnable.class)
                    .invoke(null, canal.port(), "tiercel." + table, delete);

            assertThat(invalidated).isEqualTo(true);
        }
    }
}
