package io.tiercel.api;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Stateless, thread-safe codecs for values that are already text or bytes. */
public final class Codecs {
    private Codecs() {}

    /**
     * Returns a codec that stores a string as UTF-8. A string with a lone surrogate has no such encoding, so loading or
     * putting it throws {@link CacheException}.
     */
    public static Codec<String> strings() {
        return new Strings();
    }

    /** Returns a codec that stores a byte array unchanged. */
    public static Codec<byte[]> bytes() {
        return new Bytes();
    }

    private static final class Strings implements Codec<String> {
        @Override
        public byte[] encode(String value) {
            return value.getBytes(StandardCharsets.UTF_8);
        }

        @Override
        public String decode(byte[] bytes, int offset, int length) {
            return new String(bytes, offset, length, StandardCharsets.UTF_8);
        }

        @Override
        public String format() {
            return "utf-8";
        }
    }

    private static final class Bytes implements Codec<byte[]> {
        @Override
        public byte[] encode(byte[] value) {
            return value;
        }

        @Override
        public byte[] decode(byte[] bytes, int offset, int length) {
            return Arrays.copyOfRange(bytes, offset, offset + length);
        }

        @Override
        public String format() {
            return "bytes";
        }
    }
}
