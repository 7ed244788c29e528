package io.tiercel.internal.model;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What an entry holds, apart from its times.
 *
 * @param value null if absent; callers receive it only through {@code ValueType.copyForCaller}
 * @param size of the encoded value, in bytes
 * @param put whether it was put and not loaded
 */
public record EntryContent<V>(@Nullable V value, Set<String> tags, int size, boolean put) {}
