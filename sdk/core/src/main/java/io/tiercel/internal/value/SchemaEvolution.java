package io.tiercel.internal.value;

import io.tiercel.api.CacheException;
import io.tiercel.api.ValueUpgrader;
import io.tiercel.internal.model.Bytes;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads a value that has no other copy, and was stored for another shape or version. */
public final class SchemaEvolution<V> {
    /** The format tag of a value that does not record one. */
    public static final int UNKNOWN_FORMAT = 0;

    private final ValueType<V> values;
    private final int version;
    private final int formatTag;
    private final @Nullable ValueUpgrader<V> upgrader;

    public SchemaEvolution(ValueType<V> values, int version, @Nullable ValueUpgrader<V> upgrader) {
        this.values = values;
        this.version = version;
        this.upgrader = upgrader;
        this.formatTag = computeFormatTag(values.codec.format());
    }

    /** A 16-bit hash of the wire format's name, which tells a changed codec from a changed type. */
    public int getFormatTag() {
        return formatTag;
    }

    private static int computeFormatTag(String format) {
        return 1 + Math.floorMod(Bytes.computeChecksum(format), 0xFFFF);
    }

    /**
     * Returns a private value.
     *
     * @throws CacheException if neither the upgrader nor the default reading gives one
     */
    public V decodeValue(byte[] bytes, int storedVersion, int storedFormat) {
        try {
            V value = upgrader == null ? null : upgrader.upgrade(new Stored(bytes, storedVersion));
            return values.encodeAndVerify(value != null ? value : decodeByDefault(bytes, storedVersion, storedFormat))
                    .value();
        } catch (UnsupportedChangeException e) {
            throw new CacheException(formatFailure(String.valueOf(e.getMessage())));
        } catch (Exception e) {
            throw new CacheException(
                    formatFailure("decoding threw " + e.getClass().getName()), e);
        }
    }

    private String formatFailure(String reason) {
        return values.checks.formatMessage("a value that another deploy stored cannot be read, as " + reason
                + ". It stays in place; convert it with upgradeWith(...)");
    }

    private V decodeByDefault(byte[] bytes, int storedVersion, int storedFormat) throws Exception {
        if (storedVersion != version) {
            throw new UnsupportedChangeException(
                    "it is of version " + storedVersion + ", and this cache of " + version);
        }
        boolean sameFormat = storedFormat == UNKNOWN_FORMAT || storedFormat == formatTag;
        if (sameFormat && !(values.codec instanceof JsonCodec)) {
            return values.codec.decode(bytes, 0, bytes.length);
        }
        JsonCodec<?> json = getJsonCodec();
        if (!sameFormat && storedFormat != computeFormatTag(json.format())) {
            throw new UnsupportedChangeException("another codec wrote it");
        }
        V value = Classes.castUnchecked(json.decodeTolerantly(bytes, values.type));
        JsonNode stored = (JsonNode) json.decodeTolerantly(bytes, JsonNode.class);
        JsonNode decoded = json.mapper.valueToTree(value);
        if (stored.isObject()
                && !stored.isEmpty()
                && stored.propertyNames().stream().noneMatch(decoded::has)) {
            throw new UnsupportedChangeException("the type has none of its fields");
        }
        return value;
    }

    private JsonCodec<?> getJsonCodec() {
        return values.codec instanceof JsonCodec<?> json
                ? json
                : new JsonCodec<>(DefaultMapper.INSTANCE, DefaultMapper.INSTANCE.constructType(JsonNode.class));
    }

    private static final class UnsupportedChangeException extends Exception {
        private static final long serialVersionUID = 1L;

        UnsupportedChangeException(String reason) {
            super(reason);
        }
    }

    private final class Stored implements ValueUpgrader.StoredValue {
        private final byte[] bytes;
        private final int storedVersion;

        Stored(byte[] bytes, int storedVersion) {
            this.bytes = bytes;
            this.storedVersion = storedVersion;
        }

        @Override
        public int version() {
            return storedVersion;
        }

        @Override
        public byte[] bytes() {
            return bytes.clone();
        }

        @Override
        public <T> T readAs(Class<T> type) {
            return type.cast(getJsonCodec().decodeTolerantly(bytes, type));
        }
    }
}
