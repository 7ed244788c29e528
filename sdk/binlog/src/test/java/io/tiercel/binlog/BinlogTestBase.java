package io.tiercel.binlog;

import static io.tiercel.binlog.SharedServers.DATABASE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test its own schema, and a marker table to detect that the reader has processed every earlier change. */
abstract class BinlogTestBase {
    private static final AtomicInteger SCHEMA_COUNTER = new AtomicInteger();

    final String schema = "s" + SCHEMA_COUNTER.incrementAndGet();
    final MeterRegistry registry = new SimpleMeterRegistry();
    CacheClient client = SharedServers.CLIENT;
    Connection connection;

    private final Deque<AutoCloseable> openResources = new ArrayDeque<>();
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private CacheProbe<Long> marker;
    private double previousClearCount;

    @BeforeEach
    void createSchema() throws SQLException {
        PrintStream originalStderr = System.err;
        System.setErr(new PrintStream(log, true, UTF_8));
        closeAfterTest(() -> {
            System.setErr(originalStderr);
            originalStderr.print(getLogOutput());
        });
        connection = closeAfterTest(DriverManager.getConnection(DATABASE.jdbcUrl()));
        executeSql("CREATE DATABASE " + schema + " CHARACTER SET utf8mb4", "USE " + schema);
        executeSql("CREATE TABLE marker (id BIGINT PRIMARY KEY, n INT)", "INSERT INTO marker VALUES (1, 0)");
    }

    @AfterEach
    void closeResources() throws Exception {
        while (!openResources.isEmpty()) {
            openResources.pop().close();
        }
    }

    <T extends AutoCloseable> T closeAfterTest(T resource) {
        openResources.push(resource);
        return resource;
    }

    static ConditionFactory await() {
        return Awaitility.await()
                .atMost(Duration.ofSeconds(60))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .pollInSameThread();
    }

    Connection openConnection() throws SQLException {
        Connection newConnection = DriverManager.getConnection(DATABASE.jdbcUrl());
        newConnection.setCatalog(schema);
        return newConnection;
    }

    void executeSql(String... statements) throws SQLException {
        executeSql(connection, statements);
    }

    static void executeSql(Connection target, String... statements) throws SQLException {
        try (Statement statement = target.createStatement()) {
            for (String text : statements) {
                statement.execute(text);
            }
        }
    }

    static String queryValue(Connection target, String query) throws SQLException {
        try (Statement statement = target.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            return rows.next() ? rows.getString(1) : null;
        }
    }

    void setGlobal(String variable, String value) throws SQLException {
        String previousValue = queryValue(connection, "SELECT @@GLOBAL." + variable);
        executeSql("SET GLOBAL " + variable + " = " + value);
        closeAfterTest(() -> executeSql("SET GLOBAL " + variable + " = " + previousValue));
    }

    CacheProbe<Long> createProbe(Long... keys) {
        return new CacheProbe<>(client, Long.class, keys);
    }

    /** Returns a builder that maps the marker table, and whose next rule belongs to table {@code name}. */
    TableMappings.Builder mapTable(String name) {
        marker = createProbe(1L);
        return TableMappings.builder(client)
                .table(schema + ".marker")
                .key(marker.cache, row -> row.getLong("id"))
                .table(schema + "." + name);
    }

    BinlogReader.Builder createReaderBuilder(TableMappings.Builder mappings) {
        return BinlogReader.builder(mappings.build())
                .server("127.0.0.1:" + DATABASE.port())
                .credentials(DATABASE.user(), DATABASE.password())
                .meterRegistry(registry);
    }

    BinlogReader startReader(TableMappings.Builder mappings, CacheProbe<?>... probes) throws SQLException {
        return startReader(createReaderBuilder(mappings), probes);
    }

    /** Starts a reader, waits for its initial clear, and reloads the probes. */
    BinlogReader startReader(BinlogReader.Builder builder, CacheProbe<?>... probes) throws SQLException {
        BinlogReader reader = closeAfterTest(builder.start());
        await().until(reader::isLeader);
        executeAndAwaitReader();
        countNewClears();
        for (CacheProbe<?> probe : probes) {
            probe.loadKeys();
        }
        return reader;
    }

    /** Executes the statements and waits until the reader has processed them. */
    void executeAndAwaitReader(String... statements) throws SQLException {
        executeSql(statements);
        // The first marker update may share a batch with the statements. The second is in a later batch.
        try (Connection markerConnection = openConnection()) {
            for (int i = 0; i < 2; i++) {
                marker.loadKeys();
                executeSql(markerConnection, "UPDATE marker SET n = n + 1");
                await().until(() -> !marker.findMissingKeys().isEmpty());
            }
        }
    }

    /** Returns the number of clears since the previous call. */
    int countNewClears() {
        double before = previousClearCount;
        previousClearCount = registry.find("tiercel.binlog.clears").counters().stream()
                .mapToDouble(Counter::count)
                .sum();
        return (int) (previousClearCount - before);
    }

    void stopReader(BinlogReader reader) {
        reader.close();
        previousClearCount = 0;
    }

    String getLogOutput() {
        return log.toString(UTF_8);
    }
}
