package io.tiercel.internal.l2;

/** How large a cache's entries have recently been, which bounds how many are read in one round trip. Races are harmless. */
final class EntrySizeEstimate {
    private static final int INITIAL_BYTES = 16 * 1024;

    /** Zero until an entry has been seen. */
    private int bytes;

    int getBytes() {
        return bytes == 0 ? INITIAL_BYTES : bytes;
    }

    /** It rises at once, and falls slowly. */
    void recordEntry(int entryBytes) {
        if (entryBytes > bytes) {
            bytes = entryBytes;
        } else if (entryBytes < bytes / 2) {
            bytes -= bytes / 256;
        }
    }
}
