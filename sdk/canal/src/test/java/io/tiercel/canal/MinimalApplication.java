package io.tiercel.canal;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.binlog.TableMappings;
import java.time.Duration;
import org.awaitility.Awaitility;

/** An application whose class path has only this module's runtime dependencies. */
public final class MinimalApplication {
    private MinimalApplication() {}

    public static boolean awaitInvalidationAsLeader(int port, String table, Runnable change) {
        try (CacheClient client = CacheClient.builder().build()) {
            Cache<Long, String> users = client.cache("user:name", Long.class, String.class)
                    .ttl(Duration.ofHours(1))
                    .build();
            TableMappings mappings = TableMappings.builder(client)
                    .table(table)
                    .key(users, row -> row.getLong("id"))
                    .build();
            try (CanalReader reader = CanalReader.builder(mappings)
                    .server("127.0.0.1:" + port)
                    .destination(CanalServer.DESTINATION)
                    .credentials(CanalServer.USER, CanalServer.PASSWORD)
                    .acknowledgeAfter(Duration.ZERO)
                    .start()) {
                users.put(1L, "Ada");
                change.run();
                Awaitility.await().atMost(Duration.ofSeconds(60)).until(() -> users.getIfPresent(1L) == null);
                return reader.isLeader();
            }
        }
    }
}
