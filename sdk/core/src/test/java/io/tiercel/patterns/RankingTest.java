package io.tiercel.patterns;

import static io.tiercel.TestThreads.runConcurrently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tiercel.CacheClient;
import io.tiercel.api.Ranking;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RankingTest extends EachTopologyTestBase {
    private Ranking.Builder newSalesRankingBuilder() {
        return namespace.createClient().ranking("shop:sales");
    }

    private Ranking createRanking() {
        return newSalesRankingBuilder()
                .ttl(Duration.ofHours(1))
                .topCachedFor(Duration.ofHours(1))
                .build();
    }

    /** Returns a zone in which midnight is hours away. It is west of -06:00, so that another zone is 24 h ahead. */
    private static ZoneOffset findWesternZone() {
        int hour = LocalTime.now(ZoneOffset.ofHours(-18)).getHour();
        return ZoneOffset.ofHours(hour >= 2 && hour < 22 ? -18 : -12);
    }

    private void assertExpiresAt(String period, ZonedDateTime end) {
        long remaining = namespace.getJedis().ttl(namespace.getKey("tiercel#ranking:{shop:sales}:" + period));
        assertThat(remaining - Duration.between(Instant.now(), end).toSeconds()).isBetween(-60L, 60L);
    }

    @Test
    void scoresRanksAndLeadersAgree() {
        Ranking ranking = createRanking();
        ranking.increment("mug", 2);
        ranking.increment("订单 {x}*", 5);
        ranking.increment("", -1);
        ranking.increment("tray", 2.5);

        assertThat(ranking.increment("mug", 0.5)).isEqualTo(2.5);
        assertThat(ranking.score("")).hasValue(-1);
        assertThat(ranking.rank("mug")).hasValue(3);
        assertThat(ranking.top(3))
                .containsExactly(
                        new Ranking.Place(1, "订单 {x}*", 5),
                        new Ranking.Place(2, "tray", 2.5),
                        new Ranking.Place(3, "mug", 2.5));
        assertThat(ranking.remove("mug")).isTrue();
        assertThat(ranking.remove("mug")).isFalse();
        assertThat(ranking.score("mug")).isEmpty();
        assertThat(ranking.rank("mug")).isEmpty();
        assertExpiresAt("all", ZonedDateTime.now(ZoneOffset.UTC).plusHours(1));
    }

    @Test
    void noIncrementIsLostOrCountedInAnotherRanking() throws Exception {
        CacheClient client = namespace.createClient();
        Ranking views = client.ranking("shop:views").ttl(Duration.ofHours(1)).build();
        List<Ranking> rankings =
                List.of(client.ranking("shop:sales").ttl(Duration.ofHours(1)).build(), createRanking(), views);

        runConcurrently(
                9,
                thread -> IntStream.range(0, 100)
                        .forEach(i -> rankings.get(thread % 3).increment("mug", 1)));

        assertThat(rankings.get(0).score("mug")).hasValue(600);
        assertThat(views.score("mug")).hasValue(300);
    }

    @Test
    void theLeadersAreCachedInBothTiers() {
        Ranking first = createRanking();
        first.increment("mug", 1);
        List<Ranking.Place> leaders = first.top(10);
        first.increment("tray", 5);

        assertThat(createRanking().top(10)).as("from Redis").isEqualTo(leaders).hasSize(1);
        namespace.findKeys("shop:sales:*").forEach(namespace.getJedis()::del);
        assertThat(first.top(10)).as("from L1").isEqualTo(leaders);
        assertThat(createRanking().top(10)).hasSize(2);
    }

    @Test
    void theCachedLeadersAreReloadedAfterTheirTtl() {
        Ranking ranking = newSalesRankingBuilder()
                .ttl(Duration.ofHours(1))
                .topCachedFor(Duration.ofMillis(100))
                .build();
        assertThat(ranking.top(10)).isEmpty();

        ranking.increment("mug", 1);

        await().until(() -> ranking.top(10), List.of(new Ranking.Place(1, "mug", 1))::equals);
    }

    @Test
    void aNewDayStartsEmptyAndKeepsTheDayBefore() {
        ZoneOffset zone = findWesternZone();
        Ranking today = newSalesRankingBuilder().daily(zone).build();
        Ranking tomorrow = newSalesRankingBuilder()
                .daily(ZoneOffset.ofTotalSeconds(zone.getTotalSeconds() + 24 * 3600))
                .build();

        today.increment("mug", 3);

        assertThat(tomorrow.top(10)).isEmpty();
        assertThat(tomorrow.previous().top(10)).containsExactly(new Ranking.Place(1, "mug", 3));
        LocalDate day = LocalDate.now(zone);
        assertExpiresAt("day-" + day, day.plusDays(2).atStartOfDay(zone));
    }

    @Test
    void aWeekStartsOnMondayAndExpiresAfterThePeriodsKept() {
        ZoneOffset zone = findWesternZone();

        newSalesRankingBuilder().weekly(zone).keepPeriods(3).build().increment("mug", 1);

        LocalDate monday = LocalDate.now(zone).with(DayOfWeek.MONDAY);
        assertExpiresAt("week-" + monday, monday.plusWeeks(4).atStartOfDay(zone));
    }

    @Test
    void badInputIsRefusedWithItsCause() {
        Ranking ranking = createRanking();

        assertThatThrownBy(() -> ranking.increment("mug", Double.NaN)).hasMessageContaining("amount is NaN");
        assertThatThrownBy(() -> ranking.increment("\ud800", 1)).hasMessageContaining("well-formed");
        assertThatThrownBy(() -> ranking.top(0)).hasMessageContaining("from 1 to 10000");
        assertThatThrownBy(ranking::previous).hasMessageContaining("daily");
        assertThatThrownBy(() -> newSalesRankingBuilder().build()).hasMessageContaining("ttl");
    }
}
