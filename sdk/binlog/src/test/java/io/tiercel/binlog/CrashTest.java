package io.tiercel.binlog;

import static io.tiercel.binlog.SharedServers.DATABASE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.testkit.ChildJvm;
import io.tiercel.testkit.RedisServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Updates 50,000 rows while the leader is killed and Redis restarts from a snapshot with stale entries. */
class CrashTest extends BinlogTestBase {
    private static final int ROW_COUNT = 50_000;
    private static final int UPDATE_BATCH_SIZE = 500;

    private record Node(Cache<Long, Integer> versions, BinlogReader.Builder readerBuilder) {
        static Node create(CacheClient client, String url, String schema, String server, String password) {
            Cache<Long, Integer> versions = client.cache("row:version", Long.class, Integer.class)
                    .ttl(Duration.ofHours(1))
                    .localSize(2 * ROW_COUNT)
                    .localMaxAge(Duration.ofHours(1))
                    .bulkLoader(ids -> loadVersions(url, schema, ids))
                    .build();
            TableMappings mappings = TableMappings.builder(client)
                    .table(schema + ".items")
                    .key(versions, row -> row.getLong("id"))
                    .build();
            return new Node(
                    versions, BinlogReader.builder(mappings).server(server).credentials("tiercel", password));
        }
    }

    static final class Leader {
        public static void main(String[] args) throws Exception {
            BinlogReader reader = Node.create(createClient(args[0]), args[1], args[2], args[3], args[4])
                    .readerBuilder
                    .start();
            await().until(reader::isLeader);
            System.out.println("leading");
            System.in.read();
        }
    }

    private static CacheClient createClient(String redis) {
        return CacheClient.builder()
                .redis(redis)
                .redisTimeout(Duration.ofSeconds(5))
                .build();
    }

    private static Map<Long, Integer> loadVersions(String url, String schema, Collection<Long> ids)
            throws SQLException {
        Map<Long, Integer> versions = new HashMap<>();
        try (Connection loaderConnection = DriverManager.getConnection(url);
                Statement statement = loaderConnection.createStatement();
                ResultSet rows = statement.executeQuery("SELECT id, version FROM " + schema + ".items WHERE id IN "
                        + ids.stream().map(String::valueOf).collect(joining(",", "(", ")")))) {
            while (rows.next()) {
                versions.put(rows.getLong(1), rows.getInt(2));
            }
        }
        return versions;
    }

    private static List<Long> listIds(int from, int to) {
        return LongStream.range(from, to).boxed().toList();
    }

    @Test
    void noEntryIsStaleAfterLeaderAndRedisCrash() throws Exception {
        executeSql("CREATE TABLE items (id BIGINT PRIMARY KEY, version INT)");
        executeSql("INSERT INTO items VALUES "
                + listIds(0, ROW_COUNT).stream().map(id -> "(" + id + ",0)").collect(joining(",")));
        RedisServer redis = closeAfterTest(RedisServer.start());
        String url = DATABASE.jdbcUrl();
        String server = "127.0.0.1:" + DATABASE.port();
        ChildJvm leader = closeAfterTest(ChildJvm.start(
                List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                Leader.class,
                redis.uri(),
                url,
                schema,
                server,
                DATABASE.password()));
        Node standby = Node.create(closeAfterTest(createClient(redis.uri())), url, schema, server, DATABASE.password());
        Node observer =
                Node.create(closeAfterTest(createClient(redis.uri())), url, schema, server, DATABASE.password());
        leader.awaitLine("leading");
        BinlogReader successor =
                closeAfterTest(standby.readerBuilder.meterRegistry(registry).start());
        // Waits until the second delete of the leader's initial clear has run.
        await().until(() -> {
            long misses = standby.versions.stats().misses();
            assertThat(countRowsWithVersion(standby, 0, ROW_COUNT, 0)).isEqualTo(ROW_COUNT);
            return countRowsWithVersion(observer, 0, ROW_COUNT, 0) == ROW_COUNT
                    && standby.versions.stats().misses() == misses;
        });
        redis.save();

        updateRows(0, 15_000, observer);
        leader.kill();
        updateRows(15_000, 25_000, observer);
        await().until(() -> successor.isLeader() && countRowsWithVersion(observer, 0, 25_000, 1) == 25_000);
        assertThat(countNewClears())
                .as("the successor resumed from the checkpoint")
                .isZero();
        updateRows(25_000, 35_000, observer);
        redis.kill();
        updateRows(35_000, 40_000, observer);
        redis.restart();
        updateRows(40_000, ROW_COUNT, observer);

        await().until(successor::isLeader);
        CacheClient newClient = closeAfterTest(createClient(redis.uri()));
        for (Node node : List.of(Node.create(newClient, url, schema, server, ""), standby, observer)) {
            await().untilAsserted(() ->
                    assertThat(countRowsWithVersion(node, 0, ROW_COUNT, 1)).isEqualTo(ROW_COUNT));
        }
    }

    /** Reads race with the invalidations, before and after each commit. */
    private void updateRows(int from, int to, Node readingNode) throws SQLException {
        for (int start = from; start < to; start += UPDATE_BATCH_SIZE) {
            readingNode.versions.getAll(listIds(start, start + UPDATE_BATCH_SIZE));
            executeSql(
                    "UPDATE items SET version = 1 WHERE id >= " + start + " AND id < " + (start + UPDATE_BATCH_SIZE));
            readingNode.versions.getAll(listIds(start, start + UPDATE_BATCH_SIZE / 5));
        }
    }

    private static long countRowsWithVersion(Node node, int from, int to, int version) {
        long count = 0;
        for (int start = from; start < to; start += 5000) {
            count += node.versions.getAll(listIds(start, start + 5000)).values().stream()
                    .filter(actualVersion -> actualVersion == version)
                    .count();
        }
        return count;
    }
}
