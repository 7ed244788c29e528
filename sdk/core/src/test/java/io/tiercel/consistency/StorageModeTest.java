package io.tiercel.consistency;

import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import io.tiercel.testkit.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class StorageModeTest extends RedisTestBase {
    private static final String SESSIONS_MODE_KEY = "tiercel#storage:web:session";

    private static Cache<Long, String> buildSessions(CacheClient client) {
        return client.cache("web:session", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .build();
    }

    @Test
    void onlyACacheWhoseValuesExistOnlyInRedisIsRecordedThere() {
        CacheClient client = createClient();
        Cache<Long, String> sessions = buildSessions(client);
        table.newCacheBuilder(client).build().put(1L, "also in the database");
        assertThat(sessions.get(1L, _ -> "loaded")).isEqualTo("loaded");
        assertThat(getJedis().keys("tiercel#storage:*")).isEmpty();

        sessions.put(2L, "put");

        assertThat(getJedis().keys("tiercel#storage:*")).containsExactly(SESSIONS_MODE_KEY);
        assertThat(getJedis().get(SESSIONS_MODE_KEY)).isEqualTo("REDIS_ONLY");
        assertThat(getJedis().pttl(SESSIONS_MODE_KEY)).isGreaterThan(getJedis().pttl("web:session:v1:2"));
    }

    @Test
    void aNodeThatNeverPutClearsARedisOnlyCacheLastWhenItsBacklogOverflows() {
        buildSessions(createClient()).put(0L, "signed in");
        try (FaultProxy network = FaultProxy.to(redis.server())) {
            CacheClient client = clients.createClient(network.uri(), builder -> builder.maxPendingInvalidations(10));
            Cache<Long, String> sessions = buildSessions(client);
            Cache<Long, String> profiles = table.newCacheBuilder(client).build();

            network.refuse();
            assertThat(sessions.invalidateAll(
                            LongStream.rangeClosed(1, 7).boxed().toList()))
                    .isEqualTo(Invalidation.QUEUED);
            profiles.invalidateAll(List.of(1L, 2L, 3L, 4L));
            network.heal();
            waitUntil(() -> client.health().healthy());

            assertThat(sessions.getIfPresent(0L)).isEqualTo("signed in");
        }
    }
}
