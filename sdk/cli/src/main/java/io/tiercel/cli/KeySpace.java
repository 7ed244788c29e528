package io.tiercel.cli;

import io.tiercel.internal.admin.CacheAdmin;

/** The Redis keys under one {@code keyPrefix}. {@code prefix} is empty or ends in a colon. */
record KeySpace(String prefix) {
    static final KeySpace UNPREFIXED = new KeySpace("");

    /** Validates and normalizes {@code prefix} as a client does. */
    static KeySpace withPrefix(String prefix) {
        return new KeySpace(CacheAdmin.normalizePrefix(prefix));
    }

    byte[] getEntryKey(String cacheName, int version, String escapedId) {
        return CacheAdmin.getEntryKey(prefix, cacheName, version, escapedId);
    }

    byte[] getInternalKey(String path) {
        return CacheAdmin.getInternalKey(prefix, path);
    }

    /** Returns the common prefix of Tiercel's internal keys and channels. */
    String getNamespace() {
        return Utf8.decode(getInternalKey(""));
    }
}
