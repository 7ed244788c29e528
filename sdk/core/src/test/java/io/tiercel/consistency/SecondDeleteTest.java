package io.tiercel.consistency;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.scanKeys;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The table simulates a lagging replica: a write is visible only once the test applies it. */
class SecondDeleteTest extends ConsistencyTestBase {
    private CacheClient createClientWithSecondDeleteAtClose() {
        return clients.createClient(redis.server().uri(), builder -> builder.secondDelete(Duration.ofHours(1)));
    }

    @Test
    void byDefaultARowRefilledFromALaggingReplicaIsDeletedAgain() throws Exception {
        Cache<Long, String> reader = createCache();
        reader.get(2L);
        CacheClient defaults = clients.buildClient(
                CacheClient.builder().redis(redis.server().uri()).redisTimeout(Duration.ofSeconds(5)));
        Cache<Long, String> writer = table.newCacheBuilder(defaults).build();

        writer.update(1L, () -> {});
        assertThat(reader.get(1L, id -> "old, from the replica")).startsWith("old");
        table.rows.put(1L, "new");

        waitUntil(() -> reader.get(1L), "new"::equals);
    }

    @Test
    void closeSendsThePendingDeletesInBatches() {
        CacheClient client = createClientWithSecondDeleteAtClose();
        Cache<Long, String> writer = table.newCacheBuilder(client).build();
        createIdRange(1, 1000).forEach(writer::invalidate);
        Cache<Long, String> reader =
                table.newCacheBuilder(createClient()).bulkLoader(table::loadAll).build();
        reader.getAll(createIdRange(1, 1000));
        table.rows.put(1L, "new");
        long before = countScriptCalls();

        client.close();

        assertThat(scanKeys(redis.server(), "user:*")).isEmpty();
        assertThat(countScriptCalls() - before).isBetween(1L, 20L);
        waitUntil(() -> reader.get(1L), "new"::equals);
    }

    private long countScriptCalls() {
        return Long.parseLong(getJedis().info("commandstats").replaceAll("(?s).*cmdstat_evalsha:calls=(\\d+).*", "$1"));
    }
}
