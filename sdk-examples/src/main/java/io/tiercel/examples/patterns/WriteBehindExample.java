package io.tiercel.examples.patterns;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.SequencedWriter;
import io.tiercel.examples.Database;
import io.tiercel.examples.Deployment;
import io.tiercel.examples.Example;
import io.tiercel.examples.Report;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Players report where each viewer is in a film far more often than the database needs to hear it. */
public final class WriteBehindExample implements Example {
    private static final int VIEWERS = 50;
    private static final int SECONDS_WATCHED = 40;

    /** Closed until the example has looked at the queue. */
    private final CountDownLatch databaseOpen = new CountDownLatch(1);

    private final AtomicInteger rowsWritten = new AtomicInteger();

    @Override
    public String name() {
        return "write-behind";
    }

    @Override
    public String summary() {
        return "Playback positions: queued in Redis at once, written to the database in batches";
    }

    @Override
    public void run(Report report) throws Exception {
        try (Database database = new Database();
                Deployment deployment = new Deployment()) {
            database.execute("CREATE TABLE playback (viewer BIGINT PRIMARY KEY, seconds INT, sequence BIGINT)");
            List<Cache<Long, Integer>> nodes = deployment.nodes(3, client -> positions(client, database));
            Cache<Long, Integer> positions = nodes.get(0);

            report.section("3 nodes take " + VIEWERS * SECONDS_WATCHED + " writes for " + VIEWERS
                    + " viewers while the database is stalled");
            for (int second = 1; second <= SECONDS_WATCHED; second++) {
                for (long viewer = 1; viewer <= VIEWERS; viewer++) {
                    nodes.get(second % nodes.size()).put(viewer, second);
                }
            }
            positions.remove(2L);
            long depth = positions.writeQueue().depth();
            report.check(depth == VIEWERS, "the queue holds " + depth + " writes, the latest of each viewer");
            report.check(
                    nodes.stream().allMatch(node -> Objects.equals(node.get(1L), SECONDS_WATCHED)),
                    "every node already reads viewer 1 at " + positions.get(1L) + " s");

            report.section("The database is back");
            databaseOpen.countDown();
            positions.writeQueue().flush(Duration.ofSeconds(30));
            Integer current = database.find(
                    "SELECT COUNT(*) FROM playback WHERE seconds = ?", row -> row.getInt(1), SECONDS_WATCHED);
            report.check(Objects.equals(current, VIEWERS - 1), current + " rows hold the last position");
            report.check(load(database, 2) == null, "viewer 2, who was removed, has no position");
            report.check(rowsWritten.get() <= 2 * VIEWERS, "that took " + rowsWritten + " row writes");

            report.section("A paused node commits an old write of viewer 1");
            saveWrites(database, List.of(new SequencedWriter.Write<>(1L, 1, 1)));
            report.check(
                    Objects.equals(load(database, 1), SECONDS_WATCHED),
                    "the upsert ignores it, as its sequence number is lower");
        }
    }

    private Cache<Long, Integer> positions(CacheClient client, Database database) {
        return client.cache("playback:position", Long.class, Integer.class)
                .ttl(Duration.ofHours(1))
                .loader(viewer -> load(database, viewer))
                .writeBehindSequenced(writes -> saveWrites(database, writes))
                .build();
    }

    private static @Nullable Integer load(Database database, long viewer) throws SQLException {
        return database.find(
                "SELECT seconds FROM playback WHERE viewer = ? AND seconds IS NOT NULL", row -> row.getInt(1), viewer);
    }

    /** A conditional upsert. A removal keeps the row and its number, so that an older write cannot insert it again. */
    private void saveWrites(Database database, List<SequencedWriter.Write<Long, Integer>> writes) throws Exception {
        databaseOpen.await();
        for (SequencedWriter.Write<Long, Integer> write : writes) {
            database.execute("""
        MERGE INTO playback USING (VALUES (CAST(? AS BIGINT), CAST(? AS INT), CAST(? AS BIGINT))) w (viewer, seconds, sequence)
        ON playback.viewer = w.viewer
        WHEN MATCHED AND w.sequence > playback.sequence THEN UPDATE SET seconds = w.seconds, sequence = w.sequence
        WHEN NOT MATCHED THEN INSERT VALUES (w.viewer, w.seconds, w.sequence)""", write.key(), write.value(), write.sequence());
        }
        rowsWritten.addAndGet(writes.size());
    }
}
