package io.tiercel.internal.ranking;

import io.tiercel.api.Ranking;
import io.tiercel.internal.model.Checks;
import java.time.Duration;
import java.time.ZoneId;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Checks and holds the options of a ranking. */
public final class RankingBuilder implements Ranking.Builder {
    private final Checks checks;
    private final BiFunction<RankingPeriods, Duration, Ranking> factory;
    private @Nullable Duration ttl;
    private @Nullable ZoneId zone;
    private int periodDays;
    private int keptPeriods = 1;
    private Duration topTtl = Duration.ofSeconds(1);

    /** {@code factory} takes the periods, and the TTL of the cached leaders. */
    public RankingBuilder(Checks checks, BiFunction<RankingPeriods, Duration, Ranking> factory) {
        this.checks = checks;
        this.factory = factory;
    }

    @Override
    public Ranking.Builder ttl(Duration ttl) {
        this.ttl = checks.requirePositive("ttl", ttl);
        return this;
    }

    @Override
    public Ranking.Builder daily(ZoneId zone) {
        return setPeriod(1, zone);
    }

    @Override
    public Ranking.Builder weekly(ZoneId zone) {
        return setPeriod(7, zone);
    }

    private Ranking.Builder setPeriod(int days, ZoneId zone) {
        this.zone = checks.requireNonNull("zone", zone);
        periodDays = days;
        return this;
    }

    @Override
    public Ranking.Builder keepPeriods(int periods) {
        keptPeriods = checks.requireAtLeast("keepPeriods", periods, 0);
        return this;
    }

    @Override
    public Ranking.Builder topCachedFor(Duration ttl) {
        topTtl = checks.requirePositive("topCachedFor", ttl);
        return this;
    }

    @Override
    public Ranking build() {
        if ((ttl == null) == (zone == null)) {
            throw checks.rejectArgument("give it either ttl(...), or daily(...) or weekly(...)");
        }
        return factory.apply(new RankingPeriods(ttl, zone, periodDays, keptPeriods, 0), topTtl);
    }
}
