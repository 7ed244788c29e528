package io.tiercel.patterns;

import io.tiercel.CacheClient;
import io.tiercel.testkit.ChildJvm;
import io.tiercel.testkit.RedisServer;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** A child JVM that drains nine batches and blocks in the tenth, before or after its commit, until it is killed. */
public final class BlockedDrainerProcess {
    static final String BLOCKED_MESSAGE = "blocked inside a batch";

    private BlockedDrainerProcess() {}

    static ChildJvm start(RedisServer redis, SqlTable table, boolean commitBeforeBlocking) {
        return ChildJvm.start(
                List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                BlockedDrainerProcess.class,
                redis.uri(),
                table.url(),
                table.user(),
                table.password(),
                Boolean.toString(commitBeforeBlocking));
    }

    public static void main(String[] args) throws Exception {
        SqlTable table = new SqlTable(args[1], args[2], args[3]);
        AtomicInteger batchCount = new AtomicInteger();
        CountDownLatch neverReleased = new CountDownLatch(1);
        CacheClient client = CacheClient.builder()
                .redis(args[0])
                .redisTimeout(Duration.ofSeconds(5))
                .build();
        table.newCacheBuilder(client)
                .writeBehindBatch(200, Duration.ofMillis(10))
                .writeBehind((values, removals) -> {
                    if (batchCount.incrementAndGet() < 10) {
                        table.write(values, removals);
                        return;
                    }
                    try (Connection connection = table.connect()) {
                        SqlTable.writeUncommitted(connection, values, removals);
                        if (Boolean.parseBoolean(args[4])) {
                            connection.commit();
                        }
                        System.out.println(BLOCKED_MESSAGE);
                        neverReleased.await();
                    }
                })
                .build();
        neverReleased.await();
    }
}
