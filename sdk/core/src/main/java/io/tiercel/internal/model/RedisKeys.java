package io.tiercel.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.regex.Pattern;

/**
 * Builds every Redis key. An entry key is {@code <prefix><domain>:<entity>:v<version>:<id>}. Internal keys start with
 * {@code <prefix>tiercel#}, and cannot collide with an entry key, as neither a name nor an id contains {@code #}.
 */
public record RedisKeys(String prefix) {
    public static final int MAX_KEY_BYTES = 128;

    private static final int HASH_CHARS = 32;
    private static final Pattern PREFIX_PATTERN = Pattern.compile("[A-Za-z0-9_.:-]{0,31}");

    /** Validates a user's prefix. A non-empty one gets a final colon, so prefixes do not overlap by accident. */
    public static RedisKeys withPrefix(String prefix) {
        if (!PREFIX_PATTERN.matcher(prefix).matches()) {
            throw new IllegalArgumentException("keyPrefix " + Checks.quoteText(prefix)
                    + ": use up to 31 letters, digits and _.:-, such as \"shop:\"");
        }
        return new RedisKeys(prefix.isEmpty() || prefix.endsWith(":") ? prefix : prefix + ":");
    }

    /** Returns the common prefix of the entry keys of all versions of a cache. */
    public String getEntryPrefix(String name) {
        return prefix + name + ":v";
    }

    public byte[] getEntryKey(String name, int version, String id) {
        return limitLength(prefix + name + ":v" + version + ':' + id);
    }

    public String getNamespace() {
        return prefix + "tiercel#";
    }

    /** Returns the key of internal data, such as a lock or a queue. */
    public byte[] getInternalKey(String path) {
        return limitLength(getNamespace() + path);
    }

    private static byte[] limitLength(String text) {
        byte[] key = Bytes.of(text);
        if (key.length <= MAX_KEY_BYTES) {
            return key;
        }
        int keptBytes = MAX_KEY_BYTES - HASH_CHARS - 1;
        while ((key[keptBytes] & 0xC0) == 0x80) {
            keptBytes--; // Truncate at a UTF-8 character boundary.
        }
        String hash = Base64.getUrlEncoder().encodeToString(Bytes.computeDigest("SHA-256", key));
        return Bytes.of(new String(key, 0, keptBytes, UTF_8) + '#' + hash.substring(0, HASH_CHARS));
    }
}
