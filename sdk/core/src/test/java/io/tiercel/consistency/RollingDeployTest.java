package io.tiercel.consistency;

import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RollingDeployTest extends ConsistencyTestBase {
    private Cache<Long, String> createCacheOfVersion(int version) {
        return table.newCacheBuilder(createClient()).version(version).build();
    }

    @ParameterizedTest
    @CsvSource({"1, 2", "2, 1", "7, 12"})
    void anInvalidationFromEitherSideReachesBoth(int writing, int reading) {
        Cache<Long, String> writer = createCacheOfVersion(writing);
        writer.get(1L);
        Cache<Long, String> reader = createCacheOfVersion(reading);
        reader.get(1L);
        assertThat(getJedis().keys("user:*")).hasSize(2);

        updateRow(writer, 1);

        assertThat(getJedis().keys("user:*")).isEmpty();
        waitUntil(() -> reader.get(1L), "new"::equals);
    }

    @Test
    void theFirstLoadOfANewVersionIsFencedByAnOldNodeThatDoesNotKnowThatVersion() throws Exception {
        Cache<Long, String> old = createCacheOfVersion(1);
        Cache<Long, String> deployed = createCacheOfVersion(2);
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> load = TestThreads.startTask(() -> deployed.get(1L));
        pausePoint.awaitPaused();

        updateRow(old, 1);
        pausePoint.resume();
        awaitResult(load);

        assertThat(deployed.get(1L)).isEqualTo("new");
    }

    @Test
    void aWriteThroughPutKeepsItsValueOnlyWhileNoOtherVersionCouldRaceWithIt() {
        Cache<Long, String> deployed = table.newCacheBuilder(createClient())
                .version(2)
                .writer((values, removals) -> table.rows.putAll(values))
                .build();
        deployed.put(1L, "alone");
        assertThat(deployed.getIfPresent(1L)).isEqualTo("alone");
        Cache<Long, String> old = table.newCacheBuilder(createClient())
                .writer((values, removals) -> table.rows.putAll(values))
                .build();

        assertThat(old.put(1L, "new")).isEqualTo(Invalidation.DONE);

        assertThat(getJedis().keys("user:*")).isEmpty();
    }

    @Test
    void anInvalidationThatMissedAVersionAsRedisHadEvictedTheListIsRepeated() {
        Cache<Long, String> old = createCacheOfVersion(1);
        old.get(1L);
        assertThat(getJedis().del("tiercel#versions:user:profile")).isEqualTo(1);

        updateRow(createCacheOfVersion(2), 1);

        newPoller().atMost(Duration.ofSeconds(15)).until(() -> old.get(1L), "new"::equals);
    }

    @Test
    void aClearReachesEveryVersion() {
        Cache<Long, String> deployed = createCacheOfVersion(2);
        deployed.get(1L);
        table.rows.put(1L, "new");

        createCacheOfVersion(1).clear();

        waitUntil(() -> deployed.get(1L), "new"::equals);
    }
}
