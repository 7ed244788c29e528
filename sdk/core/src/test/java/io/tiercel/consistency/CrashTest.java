package io.tiercel.consistency;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.Invalidation;
import io.tiercel.testkit.ChildJvm;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.resps.Tuple;

class CrashTest extends ConsistencyTestBase {
    private List<Tuple> getMarks() {
        return getJedis().zrangeWithScores("tiercel#marks", 0, -1);
    }

    @Test
    void aWriterKilledBetweenCommitAndInvalidationLeavesNoNodeStale() {
        List<Cache<Long, String>> readers = List.of(createCache(), createCache());
        try (ChildJvm writer =
                ChildJvm.start(BlockedUpdateProcess.class, redis.server().uri())) {
            writer.awaitLine("writing");
            readers.forEach(reader -> assertThat(reader.get(1L)).isEqualTo("old"));
            table.rows.put(1L, "new");
            writer.kill();
        }

        newPoller()
                .atMost(Duration.ofSeconds(15))
                .until(() -> readers.stream().allMatch(reader -> reader.get(1L).equals("new")));
        waitUntil(() -> getMarks().isEmpty());
    }

    @Test
    void aSlowWriteRenewsItsMarkAndThenRemovesIt() throws Exception {
        Cache<Long, String> cache = createCache();
        PausePoint pausePoint = new PausePoint();
        Future<Invalidation> update = TestThreads.startTask(() -> cache.update(1L, pausePoint::pause));
        pausePoint.awaitPaused();
        double due = getMarks().get(0).getScore();

        waitUntil(() -> getMarks().get(0).getScore() > due);
        pausePoint.resume();

        assertThat(awaitResult(update)).isEqualTo(Invalidation.DONE);
        waitUntil(() -> getMarks().isEmpty());
    }

    @Test
    void aWriteThatExceedsTheMarkLimitMarksItsWholeCache() {
        CacheClient client = createClient();
        Cache<Long, String> cache = table.newCacheBuilder(client).build();
        cache.get(20_000L);

        client.invalidateAfter(() -> {
            createIdRange(1, 12_000).forEach(cache::invalidate);
            assertThat(getMarks())
                    .hasSize(10_001)
                    .anyMatch(mark -> mark.getElement().endsWith("\nc user:profile "));
        });

        waitUntil(() -> getMarks().isEmpty());
        assertThat(getJedis().keys("user:*")).containsExactly("user:profile:v1:20000");
    }

    @Test
    void aWriteThatThrowsInvalidatesAtOnceAndKeepsItsMarkForALateCommit() {
        Cache<Long, String> cache = createCache();
        cache.get(1L);
        SQLException lostReply = new SQLException("the connection broke during the commit");

        assertThatThrownBy(() -> cache.update(1L, () -> {
                    table.rows.put(1L, "new");
                    throw lostReply;
                }))
                .isInstanceOf(CacheException.class)
                .hasCause(lostReply);

        assertThat(cache.get(1L)).isEqualTo("new");
        assertThat(getMarks()).hasSize(1);
    }
}
