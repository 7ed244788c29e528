package io.tiercel.internal.model;

/** The bounds in bytes of what a client keeps in memory. Each is a share of the maximum heap, up to a fixed size. */
public final class MemoryLimits {
    private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
    private static final int MEGABYTE = 1 << 20;

    public static final long DEFAULT_L1_BYTES = HEAP_BYTES / 5;

    /** Of one encoded value. Verifying and compressing it takes several times as much. */
    public static final int ENCODED_VALUE_BYTES = (int) getShare(16, 64);

    /** Of a value that a node with a larger heap has stored. */
    public static final int DECODED_VALUE_BYTES = (int) getShare(8, 64);

    public static final long JOURNAL_BYTES = getShare(16, 16);
    public static final long BACKLOG_BYTES = getShare(8, 256);
    public static final long DELAYED_BYTES = getShare(8, 96);
    public static final long WRITE_HISTORY_BYTES = getShare(16, 64);
    public static final long ASYNC_CALL_BYTES = getShare(4, 512);

    private MemoryLimits() {}

    private static long getShare(int divisor, long maxMegabytes) {
        return Math.min(HEAP_BYTES / divisor, maxMegabytes * MEGABYTE);
    }

    /** Describes {@link #ENCODED_VALUE_BYTES} for an error message. */
    public static String describeValueLimit() {
        return "the limit of " + ENCODED_VALUE_BYTES / MEGABYTE + " MB (a sixteenth of the maximum heap, up to 64 MB)";
    }
}
