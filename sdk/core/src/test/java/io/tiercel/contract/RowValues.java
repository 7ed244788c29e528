package io.tiercel.contract;

import java.util.Base64;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * Converts between the short labels that scenarios use, such as "old", and the values that the cache stores.
 *
 * @param chunked whether a value is padded to several chunks. The padding is incompressible and differs by label, so
 *     a value assembled from the chunks of two values is detected.
 */
record RowValues(boolean chunked) {
    static final int CHUNK_SIZE = 16 * 1024;

    String toValue(String label) {
        byte[] padding = new byte[chunked ? 2 * CHUNK_SIZE : 0];
        new Random(label.hashCode()).nextBytes(padding);
        return label + ":" + Base64.getEncoder().encodeToString(padding);
    }

    /** Returns the label of {@code value}, or null for null, and fails if the padding is corrupt. */
    @Nullable
    String toLabel(@Nullable String value) {
        if (value == null) {
            return null;
        }
        String label = value.substring(0, value.indexOf(':'));
        if (!value.equals(toValue(label))) {
            throw new AssertionError("the padding of value \"" + label + "\" is corrupt");
        }
        return label;
    }
}
