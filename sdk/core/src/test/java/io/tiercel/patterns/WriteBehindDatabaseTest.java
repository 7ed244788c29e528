package io.tiercel.patterns;

import static io.tiercel.TestThreads.runConcurrently;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.FakeDatabase;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.WriteQueue;
import io.tiercel.testkit.ChildJvm;
import io.tiercel.testkit.DatabaseServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Write-behind into a real database. */
class WriteBehindDatabaseTest extends RedisTestBase {
    private static final int THREADS = 20;
    private static DatabaseServer server;
    private static SqlTable sqlTable;

    private final Map<Long, String> expected = new ConcurrentHashMap<>();

    @BeforeAll
    static void startDatabase() {
        server = DatabaseServer.start();
        sqlTable = new SqlTable(server.jdbcUrl(), server.user(), server.password());
    }

    @AfterAll
    static void stopDatabase() {
        server.close();
    }

    @Test
    void everyKeyEndsWithItsLastOf100000WritesThoughTheDrainerIsKilledTwice() throws Exception {
        sqlTable.createTable("VARCHAR(40)");
        // These three drain only when flushed, so that until then the child JVMs drain the queue.
        List<Cache<Long, String>> caches = Stream.generate(() -> sqlTable.newCacheBuilder(createClient())
                        .writeBehindBatch(500, Duration.ofDays(1))
                        .build())
                .limit(3)
                .toList();

        for (int crash = 0; crash < 2; crash++) {
            try (ChildJvm drainer = BlockedDrainerProcess.start(redis.server(), sqlTable, crash == 1)) {
                writeSteps(caches, crash * 2000, 2000);
                drainer.awaitLine(BlockedDrainerProcess.BLOCKED_MESSAGE);
                drainer.kill();
            }
            assertThat(caches.get(0).writeQueue().depth()).isPositive();
        }
        writeSteps(caches, 4000, 1000);
        caches.get(0).writeQueue().flush(Duration.ofMinutes(1));

        assertThat(expected).hasSizeGreaterThan(10_000);
        assertThat(sqlTable.readRows()).isEqualTo(expected);
        assertThat(caches.get(0).writeQueue().deadLetters(1)).isEmpty();
    }

    /** Each thread's key range advances, so that final writes span the run and no overwrite masks a lost write. */
    private void writeSteps(List<Cache<Long, String>> caches, int firstStep, int steps) throws Exception {
        runConcurrently(THREADS, thread -> {
            Random random = new Random(firstStep + thread);
            for (int step = firstStep; step < firstStep + steps; step++) {
                long key = (step / 5L + random.nextInt(20)) * THREADS + thread;
                Cache<Long, String> cache = caches.get(step % caches.size());
                if (random.nextInt(10) == 0) {
                    cache.remove(key);
                    expected.remove(key);
                } else {
                    cache.put(key, "step " + step);
                    expected.put(key, "step " + step);
                }
            }
        });
    }

    /** MariaDB's driver reports this refusal as a transient connection failure. */
    @Test
    void aValueThatAnEnumColumnRejectsIsDeadLettered() throws Exception {
        sqlTable.createTable("ENUM('new', 'sold')");
        Cache<Long, String> cache = sqlTable.newCacheBuilder(createClient()).build();

        cache.putAll(Map.of(1L, "new", 2L, "stolen", 3L, "sold"));
        cache.writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);

        assertThat(sqlTable.readRows()).isEqualTo(Map.of(1L, "new", 3L, "sold"));
        assertThat(cache.writeQueue().deadLetters(10))
                .extracting(WriteQueue.DeadLetter::value)
                .containsExactly("stolen");
    }
}
