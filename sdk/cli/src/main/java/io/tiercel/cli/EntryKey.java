package io.tiercel.cli;

import static java.util.stream.Collectors.joining;

import io.tiercel.internal.admin.CacheAdmin;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A parsed entry key.
 *
 * @param version null if the input omits it
 * @param id as in the input, escaped or not
 */
record EntryKey(KeySpace keys, String cache, @Nullable Integer version, String id) {
    private static final Pattern VERSIONED_KEY =
            Pattern.compile("(?s)((?:[\\w.:-]{0,30}?:)??)([^:]{1,48}:[^:]{1,48}):v(\\d{1,9}):(.*)");
    private static final Pattern UNVERSIONED_KEY = Pattern.compile("(?s)([^:]+:[^:]+):(.*)");
    private static final Pattern CACHE_NAME =
            Pattern.compile("(.*?:)??([^:]+:[^:]+?)(?::v(?:\\d+|\\d*\\*))?(?::\\*?)?");
    private static final Pattern HASHED_ID = Pattern.compile("[^#]*#[\\w-]{32}");
    private static final Pattern ESCAPE_OR_TEXT = Pattern.compile("(?s)(%\\p{XDigit}{2})|%|[^%]+");

    /**
     * Returns null if {@code key} is not an entry key. If {@code configuredKeys} is null, the prefix is the shortest
     * that matches.
     */
    static @Nullable EntryKey parseRedisKey(String key, @Nullable KeySpace configuredKeys) {
        String unprefixedKey = configuredKeys == null
                ? key
                : key.startsWith(configuredKeys.prefix()) ? stripPrefix(key, configuredKeys) : "";
        Matcher versioned = VERSIONED_KEY.matcher(unprefixedKey);
        if (!versioned.matches()
                || !CacheAdmin.isValidCacheName(versioned.group(2))
                || (configuredKeys != null && !versioned.group(1).isEmpty())) {
            return null;
        }
        KeySpace keys = configuredKeys != null ? configuredKeys : new KeySpace(versioned.group(1));
        return new EntryKey(keys, versioned.group(2), Integer.valueOf(versioned.group(3)), versioned.group(4));
    }

    /** Like {@link #parseRedisKey}, but also accepts a key without its version or without the configured prefix. */
    static @Nullable EntryKey parseKeyArgument(String key, @Nullable KeySpace configuredKeys) {
        EntryKey exact = parseRedisKey(key, configuredKeys);
        if (exact != null) {
            return exact;
        }
        KeySpace keys = configuredKeys != null ? configuredKeys : KeySpace.UNPREFIXED;
        exact = parseRedisKey(keys.prefix() + key, keys);
        if (exact != null || VERSIONED_KEY.matcher(key).matches()) {
            return exact;
        }
        Matcher parts = UNVERSIONED_KEY.matcher(stripPrefix(key, keys));
        if (!parts.matches()) {
            parts = UNVERSIONED_KEY.matcher(key);
        }
        return parts.matches() && CacheAdmin.isValidCacheName(parts.group(1))
                ? new EntryKey(keys, parts.group(1), null, parts.group(2))
                : null;
    }

    /** Parses a cache name with an optional prefix, version and trailing {@code *}. The result's id is empty. */
    static EntryKey parseCacheArgument(String input, @Nullable KeySpace configuredKeys) {
        String text = TextFormat.trimInput(input);
        Matcher parts = CACHE_NAME.matcher(text);
        EntryKey singleKey = parseRedisKey(text, configuredKeys);
        if (singleKey != null && !singleKey.id.matches("\\*?")) {
            throw new IllegalArgumentException("the argument is a key, not a cache name; did you mean invalidate?");
        }
        if (!parts.matches() || !CacheAdmin.isValidCacheName(parts.group(2))) {
            throw new IllegalArgumentException("a cache's name is lower-case domain:entity, such as user:profile");
        }
        KeySpace keys = parts.group(1) != null
                ? KeySpace.withPrefix(parts.group(1))
                : configuredKeys != null ? configuredKeys : KeySpace.UNPREFIXED;
        if (configuredKeys != null && !configuredKeys.equals(keys)) {
            throw new IllegalArgumentException(
                    "the cache name's prefix differs from the configured prefix " + configuredKeys.prefix());
        }
        return new EntryKey(keys, parts.group(2), null, "");
    }

    /** Parses {@code KEY...} or {@code CACHE ID...} into the bytes of keys. */
    static List<byte[]> parseArguments(List<String> input) {
        String first = TextFormat.trimInput(input.getFirst());
        if (input.size() == 1 || !CacheAdmin.isValidCacheName(first.replaceFirst(":v\\d+$", ""))) {
            return input.stream().map(TextFormat::parseKey).toList();
        }
        return input.stream()
                .skip(1)
                .map(id -> Utf8.encode(first + ':' + Utf8.decode(TextFormat.parseKey(id))))
                .toList();
    }

    private static String stripPrefix(String key, KeySpace keys) {
        return key.startsWith(keys.prefix()) ? key.substring(keys.prefix().length()) : key;
    }

    /** Whether this is a long key in its stored form, which ends in a hash. The original id is not recoverable. */
    boolean isHashed() {
        if (version == null || !HASHED_ID.matcher(id).matches()) {
            return false;
        }
        byte[] key = keys.getEntryKey(cache, version, id);
        // Truncation at a UTF-8 character boundary leaves a key up to 3 bytes below the limit.
        return key.length > CacheAdmin.MAX_KEY_BYTES - 4 && Utf8.decode(key).endsWith(id);
    }

    /**
     * Returns the stored ids that {@code id} can denote. A colon either separates a record's components or is part of a
     * string. A cache has one key type, so only one of the candidates can exist.
     */
    List<String> listCandidateIds() {
        if (isHashed() || CacheAdmin.isDigestId(id)) {
            return List.of(id);
        }
        String recordId = Stream.of(id.split(":", -1))
                .map(part -> part.matches("~\\d*") ? part : escapeIfNeeded(part))
                .collect(joining(":"));
        return Stream.of(recordId, escapeIfNeeded(id)).distinct().toList();
    }

    /** This key as a cache with digest ids stores it; unchanged if the id is a digest or a hash already. */
    EntryKey toDigestKey() {
        return isHashed() || CacheAdmin.isDigestId(id)
                ? this
                : new EntryKey(keys, cache, version, CacheAdmin.computeDigestId(escapeIfNeeded(id)));
    }

    /** Escapes {@code text}, except for its existing {@code %XX} sequences. */
    static String escapeIfNeeded(String text) {
        return ESCAPE_OR_TEXT
                .matcher(text)
                .replaceAll(match -> Matcher.quoteReplacement(
                        match.group(1) != null
                                ? match.group().toUpperCase(Locale.ROOT)
                                : CacheAdmin.escapeId(match.group())));
    }

    /**
     * Returns the Redis keys that this can denote: in its own version, or if it has none, in each of {@code versions}.
     */
    List<byte[]> listCandidateKeys(List<Integer> versions) {
        return (version != null ? List.of(version) : versions)
                .stream()
                        .flatMap(candidateVersion -> listCandidateIds().stream()
                                .map(candidateId -> keys.getEntryKey(cache, candidateVersion, candidateId)))
                        .toList();
    }
}
