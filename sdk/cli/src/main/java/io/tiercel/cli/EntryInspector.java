package io.tiercel.cli;

import static java.util.Objects.requireNonNull;

import io.tiercel.api.UnavailableException;
import io.tiercel.cli.EntryReport.State;
import io.tiercel.internal.admin.CacheAdmin;
import io.tiercel.internal.admin.CacheAdmin.Header;
import io.tiercel.internal.admin.CacheAdmin.Payload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.DataFormatException;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.Protocol.Command;

/** Reads a key as a node does, but changes nothing: it acquires no lease and extends no sliding expiry. */
final class EntryInspector {
    private static final long NO_SUCH_KEY = -2;
    private static final Finding REMOVED_CONCURRENTLY = new Finding(State.MISSING, "it was removed during the read");

    private final PrimaryServers servers;
    private final CacheAdmin admin;
    private final KeySpace keys;
    private final int maxValueBytes;

    private record Finding(State state, String detail, EntryReport.@Nullable Entry entry) {
        Finding(State state, String detail) {
            this(state, detail, null);
        }
    }

    EntryInspector(PrimaryServers servers, CacheAdmin admin, KeySpace keys, int maxValueBytes) {
        this.servers = servers;
        this.admin = admin;
        this.keys = keys;
        this.maxValueBytes = maxValueBytes;
    }

    EntryReport inspectKey(byte[] key) {
        long ttlMillis = (Long) requireNonNull(admin.execute(Command.PTTL, key));
        Finding finding = ttlMillis == NO_SUCH_KEY
                ? new Finding(State.MISSING, "Redis has no such key; doctor shows which --prefix and -n the nodes use")
                : inspectExistingKey(key);
        return new EntryReport(
                TextFormat.formatKey(key),
                finding.state,
                finding.detail,
                finding.state == State.MISSING
                        ? null
                        : servers.getServerForKey(key).getAddress(),
                ttlMillis < 0 ? null : ttlMillis,
                finding.entry);
    }

    private Finding inspectExistingKey(byte[] key) {
        String type = readType(key);
        if (type.equals("none")) {
            return REMOVED_CONCURRENTLY;
        }
        if (!type.equals("string") || !hasEntryHeader(key)) {
            return new Finding(State.FOREIGN, "a " + type + " that is not a Tiercel entry");
        }
        byte[] stored = readString(key);
        Header header = CacheAdmin.readHeader(stored);
        if (header == null) {
            return REMOVED_CONCURRENTLY;
        }
        List<String> time = servers.getServerForKey(key).getJedis().time();
        long nowMillis = 1000 * Long.parseLong(time.get(0)) + Long.parseLong(time.get(1)) / 1000;
        if (header.flags().leaseOnly()) {
            long ageMillis = Math.max(0, nowMillis - header.writtenAt());
            return new Finding(
                    State.LOADING, "a node acquired its lease " + TextFormat.formatDuration(ageMillis) + " ago");
        }
        return inspectEntry(stored, header, nowMillis);
    }

    private String readType(byte[] key) {
        try {
            return Utf8.decode(requireNonNull(admin.execute(Command.TYPE, key)));
        } catch (UnavailableException _) {
            // An application's user may lack TYPE, and an entry can be read without it.
            return "string";
        }
    }

    /** Reads only the header's range, because a foreign string may be very large. */
    private boolean hasEntryHeader(byte[] key) {
        Object start = admin.execute(
                Command.GETRANGE, key, Protocol.toByteArray(0), Protocol.toByteArray(CacheAdmin.HEADER_BYTES));
        return start instanceof byte[] bytes && CacheAdmin.readHeader(bytes) != null;
    }

    /** Returns no bytes if the key is missing or its type has changed; {@code GET} would fail for the latter. */
    private byte[] readString(byte[] key) {
        List<?> values = (List<?>) requireNonNull(admin.execute(Command.MGET, key));
        return values.getFirst() instanceof byte[] value ? value : new byte[0];
    }

    private Finding inspectEntry(byte[] stored, Header header, long nowMillis) {
        List<byte[]> chunks = new ArrayList<>();
        // One chunk per round trip, so that a large value does not block the server.
        for (String path : header.chunkPaths()) {
            if (!(admin.execute(Command.GET, keys.getInternalKey(path)) instanceof byte[] chunk)) {
                return new Finding(State.UNREADABLE, "a chunk is missing, so readers load it again");
            }
            chunks.add(chunk);
        }
        try {
            Payload payload = admin.readPayload(header, stored, chunks);
            return classifyEntry(describeEntry(header, payload, nowMillis), payload.invalidatedTag());
        } catch (DataFormatException e) {
            return new Finding(State.UNREADABLE, e.getMessage() + ", so readers load it again");
        }
    }

    private static Finding classifyEntry(EntryReport.Entry entry, @Nullable String invalidatedTag) {
        if (invalidatedTag != null) {
            String detail = "the version of its tag " + invalidatedTag + " has changed, so readers load it again";
            return new Finding(State.INVALIDATED, detail, entry);
        }
        if (!entry.freshUntil().isAfter(entry.now())) {
            return new Finding(State.STALE, "past its TTL; only staleFor or staleOnError serves it", entry);
        }
        return entry.value() == null
                ? new Finding(State.ABSENT, "the loader found no row, and that is cached", entry)
                : new Finding(State.FRESH, "nodes of the same shape serve it", entry);
    }

    private EntryReport.Entry describeEntry(Header header, Payload payload, long nowMillis) {
        int valueBytes = payload.value().remaining();
        byte[] shownValue = new byte[Math.min(valueBytes, maxValueBytes)];
        payload.value().duplicate().get(shownValue);
        return new EntryReport.Entry(
                Instant.ofEpochMilli(nowMillis),
                Instant.ofEpochMilli(header.writtenAt()),
                Instant.ofEpochMilli(header.freshUntil()),
                Instant.ofEpochMilli(header.keepUntil()),
                header.flags().put(),
                header.flags().leased(),
                HexFormat.of().toHexDigits(header.shape()),
                payload.tags().stream()
                        .filter(tag -> !tag.equals(CacheAdmin.ALL_TAGS))
                        .toList(),
                payload.storedBytes(),
                header.flags().compressed(),
                header.chunkPaths().size(),
                valueBytes,
                header.flags().absent() ? null : TextFormat.decodeWithEscapes(shownValue),
                shownValue.length < valueBytes);
    }
}
