package io.tiercel.internal.key;

import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Formats the keys of one type as the colon-separated segments of an id, and parses them. */
sealed interface IdCodec permits ScalarIdCodec, RecordIdCodec {
    /** Returns the escaped segments, joined by colons. */
    String formatKey(@Nullable Object key);

    /** Consumes {@code first} and the remaining segments of the key. Throws if they are malformed. */
    @Nullable
    Object parseKey(String first, Iterator<String> remaining) throws ReflectiveOperationException;
}
