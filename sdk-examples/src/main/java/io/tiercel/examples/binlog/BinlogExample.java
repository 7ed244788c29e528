package io.tiercel.examples.binlog;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.binlog.BinlogReader;
import io.tiercel.binlog.TableMappings;
import io.tiercel.examples.Deployment;
import io.tiercel.examples.Example;
import io.tiercel.examples.Report;
import io.tiercel.testkit.DatabaseServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The writer here is plain SQL that knows nothing of any cache. */
public final class BinlogExample implements Example {
    private record Node(Cache<Long, String> names, BinlogReader reader) implements AutoCloseable {
        @Override
        public void close() {
            reader.close();
        }
    }

    @Override
    public String name() {
        return "binlog";
    }

    @Override
    public String summary() {
        return "A plain SQL UPDATE reaches the caches of two nodes through the database's binlog";
    }

    private static Node node(CacheClient client, DatabaseServer database) {
        Cache<Long, String> names = client.cache("user:name", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .loader(id -> findName(database, id))
                .build();
        TableMappings mappings = TableMappings.builder(client)
                .table(database.database() + ".users")
                .key(names, row -> row.getLong("id"))
                .build();
        BinlogReader reader = BinlogReader.builder(mappings)
                .server("127.0.0.1:" + database.port())
                .credentials(database.user(), database.password())
                .start();
        return new Node(names, reader);
    }

    private static @Nullable String findName(DatabaseServer database, long id) throws SQLException {
        try (Connection connection = DriverManager.getConnection(database.jdbcUrl());
                PreparedStatement query = connection.prepareStatement("SELECT name FROM users WHERE id = ?")) {
            query.setLong(1, id);
            try (ResultSet rows = query.executeQuery()) {
                return rows.next() ? rows.getString(1) : null;
            }
        }
    }

    @Override
    public void run(Report report) throws Exception {
        try (DatabaseServer database = DatabaseServer.start();
                Connection connection = DriverManager.getConnection(database.jdbcUrl());
                Statement admin = connection.createStatement();
                Deployment deployment = new Deployment()) {
            admin.execute("CREATE TABLE users (id BIGINT PRIMARY KEY, name VARCHAR(50))");
            admin.execute("INSERT INTO users VALUES (1, 'Ada')");
            List<Node> nodes = deployment.nodes(2, client -> node(client, database));
            try (Node a = nodes.get(0);
                    Node b = nodes.get(1)) {
                report.section("Two nodes cache user 1 for an hour, and that there is no user 2");
                report.check(
                        Report.eventually(() -> a.reader.isLeader() != b.reader.isLeader()),
                        "one of them reads the binlog, and the other stands by");
                // A first reader clears its caches, twice. Wait that out, so that only the binlog can evict below.
                Thread.sleep(1000);
                report.check(
                        nodes.stream().allMatch(node -> "Ada".equals(node.names.get(1L)) && node.names.get(2L) == null),
                        "both return Ada, and nobody");

                change(report, admin, "UPDATE users SET name = 'Grace' WHERE id = 1", nodes, 1, "Grace");
                change(report, admin, "INSERT INTO users VALUES (2, 'Edsger')", nodes, 2, "Edsger");

                report.section("The reading node stops its reader");
                (a.reader.isLeader() ? a : b).close();
                report.check(
                        Report.eventually(() -> a.reader.isLeader() || b.reader.isLeader()), "the other takes over");
                change(report, admin, "UPDATE users SET name = 'Barbara' WHERE id = 1", nodes, 1, "Barbara");
            }
        }
    }

    private static void change(Report report, Statement admin, String sql, List<Node> nodes, long id, String name)
            throws Exception {
        report.section(sql);
        long start = System.nanoTime();
        admin.execute(sql);
        boolean seen = Report.eventually(() -> nodes.stream().allMatch(node -> name.equals(node.names.get(id))));
        report.check(seen, "both nodes return " + name + " after " + Report.millis(System.nanoTime() - start));
    }
}
