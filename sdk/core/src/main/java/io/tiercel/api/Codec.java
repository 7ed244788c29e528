package io.tiercel.api;

/**
 * Converts a cache's values to bytes and back, instead of JSON.
 *
 * <p>A codec is called concurrently, on callers' threads and on the client's, and never receives null. Each value is
 * decoded again and compared before it is cached, so a lossy encoding fails on the node that loads or puts the value.
 * The cache may also encode and decode a value to copy it for a caller.
 *
 * @param <V> the type of the values
 */
public interface Codec<V> {
    /**
     * Returns the encoding of {@code value}, which must not be modified. The cache copies the returned array.
     *
     * @throws Exception to fail the load or the put with a {@link CacheException} that has it as the cause
     */
    byte[] encode(V value) throws Exception;

    /**
     * Returns the value in a range of {@code bytes}. The result must not be null or share mutable state with any other
     * value, and the array must not be modified.
     *
     * @throws Exception if the range is not a valid encoding; an entry read from Redis then counts as a miss
     */
    V decode(byte[] bytes, int offset, int length) throws Exception;

    /**
     * Returns the name of the wire format, which is read when a cache is built. Entries written under another name are
     * misses, so change it when the format changes. It must be the same in every JVM.
     *
     * <p>The default is the name of the codec's class. For an anonymous, local or generated class, whose name can vary
     * from build to build, it is the part before the first {@code $}.
     */
    default String format() {
        Class<?> type = getClass();
        boolean named = type.getCanonicalName() != null && !type.getName().contains("$$");
        return named
                ? type.getName().replaceFirst(".*\\$Proxy\\d+$", "proxy")
                : type.getName().replaceFirst("[$/].*", "");
    }
}
