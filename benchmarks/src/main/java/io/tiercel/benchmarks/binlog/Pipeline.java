package io.tiercel.benchmarks.binlog;

import static java.util.stream.Collectors.joining;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Resources;
import io.tiercel.binlog.BinlogReader;
import io.tiercel.binlog.TableMappings;
import io.tiercel.testkit.DatabaseServer;
import io.tiercel.testkit.RedisServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.stream.LongStream;

/**
 * A database, Redis, a node that reads the binlog and another that only caches, all with default settings. Only the
 * probes are cached. The other rows are decoded, deleted in Redis twice and published all the same.
 */
final class Pipeline {
    static final int ROWS_PER_COMMIT = 100;

    private static final int ROWS = 100_000;
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Duration POLL = Duration.ofNanos(50_000);

    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final Statement bulkWriter;
    private final Statement probeWriter;
    private final Cache<Long, String> itemsOnReader;
    private final Cache<Long, String> probesOnOther;
    private long lastProbe;
    private long rowsChanged;

    Pipeline(Resources resources) throws SQLException {
        DatabaseServer database = resources.add(DatabaseServer.start());
        RedisServer redis = resources.add(RedisServer.start());
        bulkWriter = statement(resources, database);
        probeWriter = statement(resources, database);
        bulkWriter.execute("CREATE TABLE probes (id BIGINT PRIMARY KEY)");
        bulkWriter.execute("CREATE TABLE items (id BIGINT PRIMARY KEY, stock INT, price DECIMAL(9,2), title TEXT)");
        bulkWriter.execute("INSERT INTO items VALUES "
                + LongStream.range(0, ROWS)
                        .mapToObj(id -> "(" + id + ", 0, 19.99, 'A desk lamp of brushed steel, number " + id + "')")
                        .collect(joining(",")));

        CacheClient reading =
                resources.add(CacheClient.builder().redis(redis.uri()).build());
        CacheClient other =
                resources.add(CacheClient.builder().redis(redis.uri()).build());
        itemsOnReader = cache(reading, "shop:item");
        cache(other, "shop:item"); // So that it has the work of hearing every eviction.
        probesOnOther = cache(other, "shop:probe");
        TableMappings mappings = TableMappings.builder(reading)
                .table(database.database() + ".items")
                .key(itemsOnReader, row -> row.getLong("id"))
                .table(database.database() + ".probes")
                .key(cache(reading, "shop:probe"), row -> row.getLong("id"))
                .build();
        BinlogReader reader = resources.add(BinlogReader.builder(mappings)
                .server("127.0.0.1:" + database.port())
                .credentials(database.user(), database.password())
                .meterRegistry(registry)
                .start());
        require(Crowd.await(PATIENCE, Duration.ofMillis(10), reader::isLeader), "the reader never began");
        settle();
    }

    private static Statement statement(Resources resources, DatabaseServer database) throws SQLException {
        Connection connection = resources.add(DriverManager.getConnection(database.jdbcUrl()));
        return resources.add(connection.createStatement());
    }

    private static Cache<Long, String> cache(CacheClient client, String name) {
        return client.cache(name, Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .loader(id -> "row " + id)
                .build();
    }

    /** Updates the next rows in one transaction. */
    void commit() throws SQLException {
        long from = rowsChanged % ROWS;
        rowsChanged += bulkWriter.executeUpdate(
                "UPDATE items SET stock = stock + 1 WHERE id >= " + from + " AND id < " + (from + ROWS_PER_COMMIT));
    }

    /** Milliseconds from sending a one-row transaction until its entry has left the other node's L1. */
    double probe() throws SQLException {
        long id = ++lastProbe;
        probesOnOther.get(id);
        require(probesOnOther.stats().l1Size() == 1, "L1 should hold one probe");
        long start = System.nanoTime();
        probeWriter.execute("INSERT INTO probes VALUES (" + id + ")");
        require(Crowd.await(PATIENCE, POLL, () -> probesOnOther.stats().l1Size() == 0), "a probe was never evicted");
        return (System.nanoTime() - start) / 1e6;
    }

    /** Lets the second deletes pass, and checks that each row was invalidated by its key and not by a clear. */
    void settle() {
        Crowd.pause(Duration.ofSeconds(1));
        require(
                Crowd.await(PATIENCE, POLL, () -> itemsOnReader.stats().invalidations() >= rowsChanged),
                "not every row was invalidated");
        require(registry.get("tiercel.binlog.clears").counter().count() == 1, "the reader cleared after its start");
    }

    private static void require(boolean condition, String complaint) {
        if (!condition) {
            throw new IllegalStateException(complaint);
        }
    }
}
