package io.tiercel.patterns;

import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Ranking;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A large set must never reach its TTL, at which Redis would free it on the main thread. */
class RankingExpiryTest extends EachTopologyTestBase {
    private static final int MAX_SMALL_MEMBER_COUNT = 10_000;
    private static final long DEFERRAL_MILLIS = 1L << 46;
    private static final Duration TTL = Duration.ofHours(1);

    private Ranking createRanking(String name) {
        return namespace.createClient().ranking(name).ttl(TTL).build();
    }

    /** Stores a set as release 0.1.0 did, and returns its key. */
    private String storeSet(String period, int memberCount) {
        String key = namespace.getKey("tiercel#ranking:{shop:sales}:" + period);
        namespace
                .getJedis()
                .zadd(
                        key,
                        IntStream.rangeClosed(1, memberCount)
                                .boxed()
                                .collect(Collectors.toMap(index -> "member" + index, Integer::doubleValue)));
        namespace.getJedis().pexpire(key, TTL.toMillis());
        return key;
    }

    private long getTtlMillis(String key) {
        return namespace.getJedis().pttl(key);
    }

    private void assertDeferred(String key) {
        assertThat(Duration.ofMillis(getTtlMillis(key) - DEFERRAL_MILLIS)).isBetween(TTL.minusMinutes(5), TTL);
    }

    private void advanceToDueTime(String key) {
        namespace.getJedis().pexpire(key, DEFERRAL_MILLIS);
    }

    @Test
    void theIncrementThatMakesASetLargeDefersItsExpiry() {
        String key = storeSet("all", MAX_SMALL_MEMBER_COUNT);
        Ranking ranking = createRanking("shop:sales");
        ranking.increment("member1", 1);
        assertThat(getTtlMillis(key)).isBetween(1L, TTL.toMillis());

        ranking.increment("mug", 1);
        assertDeferred(key);

        namespace.getJedis().pexpire(key, DEFERRAL_MILLIS + 600_000);
        ranking.increment("mug", 1);
        assertDeferred(key);
    }

    @Test
    void aLargeSetOfTheFirstReleaseIsReadWholeAndKeepsItsDueTime() {
        String key = storeSet("all", 30_000);
        Ranking ranking = createRanking("shop:sales");

        assertThat(ranking.rank("member1")).hasValue(30_000);
        assertThat(ranking.score("member7")).hasValue(7);
        assertThat(ranking.top(1)).containsExactly(new Ranking.Place(1, "member30000", 30_000));
        assertDeferred(key);

        // An increment on a node of that release overwrites the TTL.
        namespace.getJedis().pexpire(key, TTL.toMillis());
        assertThat(ranking.remove("member1")).isTrue();
        assertDeferred(key);
    }

    @Test
    void aKeptPeriodThatNoCallUsesIsDeferred() {
        String key = storeSet("day-" + LocalDate.now(ZoneOffset.UTC).minusDays(2), MAX_SMALL_MEMBER_COUNT + 1);

        namespace
                .createClient()
                .ranking("shop:sales")
                .daily(ZoneOffset.UTC)
                .keepPeriods(3)
                .build();

        waitUntil(() -> getTtlMillis(key) > DEFERRAL_MILLIS);
        assertDeferred(key);
    }

    @Test
    void noCallSeesASetThatIsDue() {
        Ranking ranking = createRanking("shop:sales");
        List<Runnable> assertions = List.of(
                () -> assertThat(ranking.score("member7")).isEmpty(),
                () -> assertThat(ranking.rank("member7")).isEmpty(),
                () -> assertThat(ranking.remove("member7")).isFalse(),
                () -> assertThat(ranking.top(3)).isEmpty(),
                () -> assertThat(ranking.increment("member7", 1)).isEqualTo(1));

        for (Runnable assertion : assertions) {
            String key = storeSet("all", MAX_SMALL_MEMBER_COUNT + 1);
            advanceToDueTime(key);
            assertion.run();
            assertThat(getTtlMillis(key)).isLessThanOrEqualTo(TTL.toMillis());
        }
    }

    @Test
    void aSetThatIsDueWhileNoNodeRunsIsUnlinkedByTheNextClientWithAnyRanking() {
        String key = storeSet("all", MAX_SMALL_MEMBER_COUNT);
        createRanking("shop:sales").increment("mug", 1);
        clients.closeClients();
        advanceToDueTime(key);
        assertThat(namespace.findKeys("tiercel#ranking*"))
                .containsExactly(namespace.getKey("tiercel#ranking-expiry"), key);

        createRanking("shop:views");

        waitUntil(() -> namespace.findKeys("tiercel#ranking*").isEmpty());
    }
}
