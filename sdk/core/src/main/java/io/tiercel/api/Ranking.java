package io.tiercel.api;

import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * Members in descending order of score, in a Redis sorted set. Members with equal scores are in descending order of
 * name. All methods are thread-safe, and each operation on a member is one atomic command or script.
 *
 * <p>Redis is the only store. Every method other than {@link #previous()} throws {@link UnavailableException} if it
 * cannot use Redis, after waiting up to 3 s for a lost connection, and {@link IllegalStateException} once the client is
 * closed. A null member throws {@link NullPointerException}; one with over 4,096 characters or a lone surrogate throws
 * {@link IllegalArgumentException}.
 */
public interface Ranking {
    /**
     * Adds {@code amount} to the score of {@code member}, which starts at zero, and returns the new score.
     *
     * @throws IllegalArgumentException if {@code amount} is NaN or its magnitude exceeds 2^53
     * @throws UnavailableException if Redis does not confirm the increment. It may have been applied, and is not
     *     resent.
     */
    double increment(String member, double amount);

    /** Returns the current score of {@code member} from Redis, or empty if it is not in the ranking. */
    OptionalDouble score(String member);

    /** Returns the current 1-based rank of {@code member} from Redis, or empty if it is not in the ranking. */
    OptionalLong rank(String member);

    /** Removes {@code member}, and returns whether it was in the ranking. */
    boolean remove(String member);

    /**
     * Returns an unmodifiable list of the first {@code count} members, or of all if there are fewer. The list is cached
     * in both tiers, so it may lag by {@link Builder#topCachedFor}, even behind this thread's own changes.
     *
     * @throws IllegalArgumentException unless {@code count} is from 1 to 10,000
     * @throws CacheException if {@linkplain Cache##failures loading} the list fails
     */
    List<Place> top(int count);

    /**
     * Returns a view of the preceding period. The view is relative: it advances when a new period begins.
     *
     * @throws IllegalStateException if the ranking has a TTL instead of periods
     */
    Ranking previous();

    /** A member with its score and its 1-based rank. */
    record Place(long rank, String member, double score) {}

    /**
     * Configures a ranking, which requires either a TTL or a period. A builder is not thread-safe. A null argument
     * throws {@link NullPointerException}, and a duration that is not from 1 ms to 3,650 days throws
     * {@link IllegalArgumentException}.
     */
    interface Builder {
        /** Keeps a single ranking, which expires {@code ttl} after its last increment. */
        Builder ttl(Duration ttl);

        /** Starts a new ranking each midnight in {@code zone}, by Redis's clock. Replaces {@link #weekly}. */
        Builder daily(ZoneId zone);

        /** Starts a new ranking each Monday in {@code zone}, by Redis's clock. Replaces {@link #daily}. */
        Builder weekly(ZoneId zone);

        /**
         * Sets for how many further periods a ranking is kept after its own; 1 by default.
         *
         * @throws IllegalArgumentException if {@code periods} is negative
         */
        Builder keepPeriods(int periods);

        /** Sets how long the result of {@link Ranking#top} is cached; 1 s by default. */
        Builder topCachedFor(Duration ttl);

        /**
         * Builds the ranking. The client holds one ranking of each name until it is closed.
         *
         * @throws IllegalArgumentException unless exactly one of a TTL and a period is set
         * @throws IllegalStateException if the client is closed, has no Redis, or already has a ranking of this name
         */
        Ranking build();
    }
}
