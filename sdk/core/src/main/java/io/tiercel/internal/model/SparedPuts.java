package io.tiercel.internal.model;

/**
 * Which put values an invalidation leaves in place, because they are newer than the change that it announces.
 *
 * @param minWrittenAt the earliest write time of a spared value, in milliseconds on Redis's clock
 */
public record SparedPuts(long minWrittenAt) {
    /** For the first invalidation after a change: every entry is deleted. */
    public static final SparedPuts NONE = new SparedPuts(Long.MAX_VALUE);

    /** For a command that announces no new change, such as a second delete: only loaded entries are deleted. */
    public static final SparedPuts ALL = new SparedPuts(0);

    /** Spares only what both spare. */
    public SparedPuts intersect(SparedPuts other) {
        return minWrittenAt >= other.minWrittenAt ? this : other;
    }
}
