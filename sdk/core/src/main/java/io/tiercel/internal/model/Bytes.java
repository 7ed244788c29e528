package io.tiercel.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.zip.CRC32C;

/** Text and numbers as Redis takes and gives them. */
public final class Bytes {
    public static final byte[] EMPTY = {};

    private Bytes() {}

    public static byte[] of(String text) {
        return text.getBytes(UTF_8);
    }

    public static byte[] of(long number) {
        return of(Long.toString(number));
    }

    public static String toText(Object bytes) {
        return new String((byte[]) bytes, UTF_8);
    }

    /** The CRC-32C of the text's UTF-8. */
    public static int computeChecksum(String text) {
        CRC32C checksum = new CRC32C();
        checksum.update(of(text));
        return (int) checksum.getValue();
    }

    /** {@code algorithm} must be one that every JDK provides. */
    public static byte[] computeDigest(String algorithm, byte[] bytes) {
        try {
            return MessageDigest.getInstance(algorithm).digest(bytes);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(algorithm + " is unavailable, although every JDK must provide it", e);
        }
    }
}
