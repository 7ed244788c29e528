package io.tiercel.internal.ranking;

import static java.util.Objects.requireNonNull;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which sorted set a ranking uses at a given time. It has a TTL, or else a zone and periods.
 *
 * @param days 1 or 7
 * @param periodsAgo 0 for the current period
 */
public record RankingPeriods(
        @Nullable Duration ttl, @Nullable ZoneId zone, int days, int keptPeriods, int periodsAgo) {
    /** It keeps an ordinary TTL far below the deferred ones of {@link RankingExpiry}. */
    private static final long MAX_TTL_MILLIS = Duration.ofDays(36_500).toMillis();

    private static final int MAX_LISTED_PERIODS = 1000;

    /** A period's name, and how much longer its set must live. */
    record Period(String name, long ttlMillis) {}

    RankingPeriods toPrevious() {
        return new RankingPeriods(ttl, zone, days, keptPeriods, periodsAgo + 1);
    }

    /** Returns this period and the kept ones before it, up to {@link #MAX_LISTED_PERIODS}. */
    List<Period> listKeptPeriods(long epochMillis) {
        return Stream.iterate(this, RankingPeriods::toPrevious)
                .limit(zone == null ? 1 : Math.min(1L + keptPeriods, MAX_LISTED_PERIODS))
                .map(periods -> periods.getPeriodAt(epochMillis))
                .toList();
    }

    Period getPeriodAt(long epochMillis) {
        if (zone == null) {
            return new Period("all", requireNonNull(ttl).toMillis());
        }
        var today = Instant.ofEpochMilli(epochMillis).atZone(zone).toLocalDate();
        var start = (days == 1 ? today : today.with(DayOfWeek.MONDAY)).minusDays((long) days * periodsAgo);
        Instant end =
                start.plusDays(days * (1L + keptPeriods)).atStartOfDay(zone).toInstant();
        return new Period(
                (days == 1 ? "day-" : "week-") + start,
                Math.clamp(end.toEpochMilli() - epochMillis, 1, MAX_TTL_MILLIS));
    }
}
