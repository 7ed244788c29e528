package io.tiercel.cli;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@code inspect} for one key.
 *
 * @param ttlMillis null for a key that is missing or has no TTL
 * @param entry null unless the key holds an entry that can be decoded
 */
record EntryReport(
        String key,
        State state,
        String detail,
        @Nullable String server,
        @Nullable Long ttlMillis,
        @Nullable Entry entry) {

    enum State {
        FRESH(true),
        ABSENT(true),
        STALE(true),
        LOADING(true),
        INVALIDATED(false),
        UNREADABLE(false),
        FOREIGN(false),
        MISSING(false);

        /** Whether the state belongs to an entry's normal lifecycle. Any other state causes exit code 1. */
        final boolean normal;

        State(boolean normal) {
            this.normal = normal;
        }
    }

    /**
     * The decoded envelope. Times are on the server's clock.
     *
     * @param value the value as text, with malformed UTF-8 bytes as {@code \xNN}; null for a cached absence
     */
    record Entry(
            Instant now,
            Instant writtenAt,
            Instant freshUntil,
            Instant keepUntil,
            boolean put,
            boolean refreshing,
            String shape,
            List<String> tags,
            int storedBytes,
            boolean compressed,
            int chunks,
            int valueBytes,
            @Nullable String value,
            boolean valueCut) {

        private String formatTime(Instant time) {
            long millis = Duration.between(now, time).toMillis();
            return time
                    + (millis > 0
                            ? " (in " + TextFormat.formatDuration(millis) + ")"
                            : " (" + TextFormat.formatDuration(-millis) + " ago)");
        }
    }

    void printText(Output output) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("key", key));
        rows.add(List.of("state", state.name().toLowerCase(Locale.ROOT) + ": " + detail));
        if (server != null) {
            rows.add(List.of("server", server));
        }
        if (state != State.MISSING) {
            rows.add(List.of("ttl", ttlMillis == null ? "none" : TextFormat.formatDuration(ttlMillis)));
        }
        if (entry != null) {
            rows.add(List.of("written", entry.formatTime(entry.writtenAt) + (entry.put ? " by a put" : " by a load")));
            rows.add(List.of(
                    "fresh until", entry.formatTime(entry.freshUntil) + (entry.refreshing ? ", refreshing" : "")));
            rows.add(List.of("shape", entry.shape));
            if (!entry.tags.isEmpty()) {
                rows.add(List.of("tags", String.join(" ", entry.tags)));
            }
            rows.add(List.of(
                    "size",
                    TextFormat.formatSize(entry.valueBytes) + ", stored as " + TextFormat.formatSize(entry.storedBytes)
                            + (entry.compressed ? " with zstd" : "")
                            + (entry.chunks > 0 ? " in " + entry.chunks + " chunks" : "")));
            if (entry.value != null) {
                rows.add(List.of("value", entry.value + (entry.valueCut ? " ... (--full shows the rest)" : "")));
            }
        }
        output.printColumns(rows);
    }
}
