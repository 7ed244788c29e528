package io.tiercel.internal.model;

/**
 * An order to invalidate a key, a whole cache or a tag.
 *
 * @param cacheName {@link #NO_CACHE} for a tag
 * @param id the key's id or the tag; empty for a whole cache
 */
public record InvalidationCommand(Kind kind, String cacheName, String id, SparedPuts sparedPuts) {
    /** The tag that every tagged entry carries. No user's tag equals it, as {@code #} is escaped in those. */
    public static final String ALL_TAGS = "#all";

    /** The cache name of a command that concerns every cache. */
    public static final String NO_CACHE = "";

    public enum Kind {
        KEY,
        CACHE,
        TAG,
        /** Only on the bus: the entry was replaced in Redis, so L1 copies are outdated. */
        REPLACED,
        /** Only on the bus: a lease that other callers wait for has ended. */
        LEASE_ENDED,
        /** Only on the bus: a queued write is in the database. The id is its sequence number, a colon and the key's id. */
        WRITTEN
    }

    public static InvalidationCommand forKey(String cacheName, String id) {
        return new InvalidationCommand(Kind.KEY, cacheName, id, SparedPuts.NONE);
    }

    public static InvalidationCommand forCache(String cacheName) {
        return new InvalidationCommand(Kind.CACHE, cacheName, "", SparedPuts.NONE);
    }

    public static InvalidationCommand forTag(String tag) {
        return new InvalidationCommand(Kind.TAG, NO_CACHE, tag, SparedPuts.NONE);
    }

    public InvalidationCommand withSparedPuts(SparedPuts spared) {
        return new InvalidationCommand(kind, cacheName, id, spared);
    }

    /** This command, also sparing the values put from {@code serverMillis} on. */
    public InvalidationCommand sparePutsSince(long serverMillis) {
        return withSparedPuts(new SparedPuts(Math.min(sparedPuts.minWrittenAt(), serverMillis)));
    }

    /** What it takes of the heap in a queue, with its node there. */
    public int estimateBytes() {
        return 160 + 2 * (cacheName.length() + id.length());
    }

    public boolean sparesPuts() {
        return !sparedPuts.equals(SparedPuts.NONE);
    }

    /** Whether it stands for a change of the data, which the journal and the Bloom filters must then record. */
    public boolean announcesChange() {
        return (kind == Kind.KEY || kind == Kind.CACHE || kind == Kind.TAG) && !sparedPuts.equals(SparedPuts.ALL);
    }

    /** The command that covers this key's whole cache, or all tags. */
    public InvalidationCommand widen() {
        return (kind == Kind.TAG ? forTag(ALL_TAGS) : forCache(cacheName)).withSparedPuts(sparedPuts);
    }
}
