package io.tiercel.internal.key;

import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.Checks;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Converts one cache's keys to ids and back. Unequal keys have different ids, a key has the same id on every JDK, and
 * no id contains a character with a special meaning in a Redis key, glob pattern, hash tag, log or terminal.
 */
public final class IdFormat<K> {
    private static final int MAX_ID_BYTES = 64 * 1024;
    private static final int MAX_LABEL_CHARS = 4096;

    private final Checks checks;
    private final Class<?> keyType;
    private final IdCodec codec;
    private final @Nullable Function<? super K, String> mapper;

    private final @Nullable IdDigests digests;
    private final UnaryOperator<String> plainFormatter = this::formatSource;

    private IdFormat(
            Checks checks,
            Class<?> keyType,
            IdCodec codec,
            @Nullable Function<? super K, String> mapper,
            @Nullable IdDigests digests) {
        this.checks = checks;
        this.digests = digests;
        this.keyType = keyType;
        this.codec = codec;
        this.mapper = mapper;
    }

    /** Returns the built-in format of a type, or throws IllegalArgumentException if there is none. */
    public static <K> IdFormat<K> of(String cacheName, Class<K> keyType) {
        try {
            return new IdFormat<>(
                    Checks.ofCache(cacheName),
                    RecordIdCodec.toBoxedType(keyType),
                    RecordIdCodec.createCodec(keyType, List.of()),
                    null,
                    null);
        } catch (IllegalArgumentException e) {
            String problem = keyType.getTypeName() + " cannot be a key, because " + e.getMessage()
                    + ". Use a number, string, UUID, enum, date or a record of these, or set keyMapper(...)";
            throw new IllegalArgumentException(Checks.ofCache(cacheName).formatMessage(problem), e.getCause());
        }
    }

    /** Returns a format whose ids are the escaped results of {@code mapper}. */
    public static <K> IdFormat<K> ofMapper(String cacheName, Function<? super K, String> mapper) {
        return new IdFormat<>(
                Checks.ofCache(cacheName),
                Object.class,
                RecordIdCodec.createCodec(String.class, List.of()),
                mapper,
                null);
    }

    /** This format of {@code String} keys, with ids that are digests once {@code switchable} is enabled. */
    public IdFormat<K> withDigests(IdDigests switchable) {
        return new IdFormat<>(checks, keyType, codec, mapper, switchable);
    }

    /** Validates and escapes a tag or a lock name. {@code description} names it in the error message. */
    public static String escapeLabel(String description, @Nullable String text) {
        if (text == null || text.isEmpty() || text.length() > MAX_LABEL_CHARS) {
            throw new IllegalArgumentException(
                    description + " must be text of 1 to " + MAX_LABEL_CHARS + " characters");
        }
        return escapeText(text);
    }

    /** Percent-encodes the reserved and invisible characters of {@code text}. The mapping is injective. */
    public static String escapeText(String text) {
        return Escaping.escape(text);
    }

    /** Returns a key's id, or throws IllegalArgumentException if the key is of the wrong class or too long. */
    public String formatId(K key) {
        return digests != null && digests.isEnabled()
                ? digests.getDigest((String) getSource(key), plainFormatter)
                : formatPlainId(key);
    }

    /** The key's id where digests are not in use. */
    public String formatPlainId(K key) {
        return formatSource(getSource(key));
    }

    private Object getSource(K key) {
        checkKeyType(key);
        Object source = mapper == null ? key : mapper.apply(key);
        if (source == null) {
            throw checks.rejectArgument("keyMapper(...) returned null; it must return a string for every key");
        }
        return source;
    }

    private String formatSource(Object source) {
        // An oversized string is rejected before it is escaped.
        String id = source instanceof String string && string.length() > MAX_ID_BYTES ? null : codec.formatKey(source);
        if (id == null || isTooLong(id)) {
            throw checks.rejectArgument("a key's id exceeds 64 KB; use a shorter key, such as a digest of this one");
        }
        return id;
    }

    /** Returns the L1 key: {@code key} itself, or its id if that comes from a mapper or is a digest. */
    public Object toLocalKey(K key) {
        if (mapper != null || (digests != null && digests.isEnabled())) {
            return formatId(key);
        }
        checkKeyType(key);
        return key;
    }

    /** As {@link #toLocalKey(Object)}, where the id is known. */
    Object toLocalKey(K key, String id) {
        return mapper != null || (digests != null && IdDigests.isDigest(id)) ? id : key;
    }

    /** Whether {@link #toLocalKey} always returns the key itself. */
    public boolean isIdentity() {
        return mapper == null && digests == null;
    }

    /** Returns the local key that has this id, or null if no key has it. Never throws. */
    public @Nullable Object parseLocalKey(String id) {
        if (isTooLong(id)) {
            return null;
        }
        if (digests != null && IdDigests.isDigest(id)) {
            return id;
        }
        try {
            var segments = (id.indexOf(':') < 0 ? List.of(id) : Arrays.asList(id.split(":", -1))).iterator();
            Object key = codec.parseKey(segments.next(), segments);
            // Parsers also accept non-canonical text such as "042", which is not the id of any key.
            if (key == null || !codec.formatKey(key).equals(id)) {
                return null;
            }
            return mapper == null ? key : id;
        } catch (ReflectiveOperationException | RuntimeException _) {
            return null;
        }
    }

    private void checkKeyType(K key) {
        if (!keyType.isInstance(key)) {
            String actualType = checks.requireNonNull("key", key).getClass().getName();
            throw checks.rejectArgument("key is a " + actualType + "; convert it to the key type " + keyType.getName());
        }
    }

    private static boolean isTooLong(String id) {
        return id.length() > MAX_ID_BYTES / 3 && (id.length() > MAX_ID_BYTES || Bytes.of(id).length > MAX_ID_BYTES);
    }
}
