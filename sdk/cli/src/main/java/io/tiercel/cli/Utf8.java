package io.tiercel.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Converts between text and the bytes of Redis arguments and replies. */
final class Utf8 {
    private Utf8() {}

    static byte[] encode(String text) {
        return text.getBytes(UTF_8);
    }

    /** Decodes a bulk reply or a key. A malformed sequence becomes U+FFFD. */
    static String decode(Object bytes) {
        return new String((byte[]) bytes, UTF_8);
    }
}
