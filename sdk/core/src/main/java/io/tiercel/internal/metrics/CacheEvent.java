package io.tiercel.internal.metrics;

/** What a cache counts, each with its meter's name and tags. L1 hits have a counter of their own. */
public enum CacheEvent {
    L2_HIT("cache.gets", "result", "hit", "tier", "l2"),
    BLOOM_REJECTION("cache.gets", "result", "hit", "tier", "bloom"),
    MISS("cache.gets", "result", "miss", "tier", "none"),
    PUT("cache.puts"),
    EVICTION("cache.evictions"),
    ABSENCE("tiercel.absences"),
    STALE_READ("tiercel.stale.reads", "reason", "expired"),
    CUT_OFF_READ("tiercel.stale.reads", "reason", "cut_off"),
    LOAD("cache.load", "result", "success"),
    LOAD_FAILURE("cache.load", "result", "failure"),
    REFRESH("tiercel.refreshes"),
    LOCK_WAIT("tiercel.lock.waits"),
    REFUSED_FILL("tiercel.fills.refused"),
    UNREADABLE("tiercel.entries.unreadable"),
    OVERLOAD("tiercel.overloads"),
    FALLBACK("tiercel.fallbacks"),
    INVALIDATION("tiercel.invalidations");

    final String meter;

    @SuppressWarnings("ImmutableEnumChecker") // It is never modified.
    final String[] tags;

    CacheEvent(String meter, String... tags) {
        this.meter = meter;
        this.tags = tags;
    }
}
