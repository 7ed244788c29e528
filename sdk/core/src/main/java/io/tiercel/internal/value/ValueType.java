package io.tiercel.internal.value;

import io.tiercel.api.CacheException;
import io.tiercel.api.Codec;
import io.tiercel.api.ProtobufCodec;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.MemoryLimits;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;

/**
 * Encodes, verifies, decodes and copies the values of one cache. Thread-safe.
 *
 * <p>L1 holds only <em>private</em> values: results of decoding, never the loader's own object. So the loading node
 * serves the same value as every other node, and no caller holds a reference through which to modify it.
 */
public final class ValueType<V> {
    final Checks checks;
    final JavaType type;
    final Codec<V> codec;
    private final int shape;
    final boolean shared;
    private final boolean freezingEnabled;
    private final ClassLayoutCache layouts;
    private final Freezer freezer;
    private final Copier copier;

    /** Changes only to a later constant, and before the value that requires the change is returned. */
    private volatile CopyMode copyMode;

    private enum CopyMode {
        NONE,
        STRUCTURAL,
        ROUND_TRIP
    }

    private ValueType(
            String cacheName, JavaType type, Codec<V> codec, String shape, Set<Class<?>> beans, boolean shareValues) {
        Shareability shareability = Shareability.of(type);
        this.checks = Checks.ofCache(cacheName);
        this.type = type;
        this.codec = codec;
        this.shape = Bytes.computeChecksum(codec.format() + "\n" + shape);
        this.layouts = new ClassLayoutCache(beans);
        this.freezer = new Freezer(layouts);
        this.copier = new Copier(layouts);
        this.shared = shareValues || shareability == Shareability.ALWAYS;
        this.freezingEnabled = shareability != Shareability.NEVER && !Immutability.isImmutableType(type.getRawClass());
        this.copyMode = shared || shareability == Shareability.IF_FROZEN ? CopyMode.NONE : CopyMode.STRUCTURAL;
    }

    /**
     * Stores values through Jackson.
     *
     * @throws IllegalArgumentException if the type or the mapper cannot be used
     */
    public static <V> ValueType<V> ofJson(
            String cacheName, Type type, @Nullable ObjectMapper customMapper, boolean shareValues) {
        try {
            ObjectMapper mapper = customMapper == null ? DefaultMapper.INSTANCE : customMapper;
            JavaType resolved = DeclaredTypes.resolveForJson(type, mapper.getTypeFactory());
            // Runs first, to reject the infinitely expanding generic types on which Jackson overflows the stack.
            String fields = FieldShape.describeTypes(List.of(resolved));
            MappingAnalysis mapping = new MappingAnalysis(mapper, resolved);
            String shape = fields + mapping.describeShape();
            Codec<V> codec = new JsonCodec<>(mapper, resolved);
            return new ValueType<>(cacheName, resolved, codec, shape, mapping.beanClasses, shareValues);
        } catch (UnsupportedTypeException e) {
            throw e.toIllegalArgument(cacheName, type);
        }
    }

    /**
     * Stores values through the user's codec.
     *
     * @throws IllegalArgumentException if the type cannot be used
     */
    public static <V> ValueType<V> ofCodec(String cacheName, Type type, Codec<V> codec, boolean shareValues) {
        try {
            JavaType resolved = DeclaredTypes.resolveForCodec(type);
            // A message is immutable, and format() describes it fully; its Java fields vary with the protobuf version.
            boolean protobuf = codec instanceof ProtobufCodec<?>;
            String shape = protobuf ? "" : FieldShape.describeTypes(List.of(resolved));
            return new ValueType<>(cacheName, resolved, codec, shape, Set.of(), shareValues || protobuf);
        } catch (UnsupportedTypeException e) {
            throw e.toIllegalArgument(cacheName, type);
        }
    }

    /**
     * Loads Jackson's classes, which is most of the cost of building the first cache in a JVM. Intended to run on
     * another thread while the client connects.
     */
    public static void preloadJackson() {
        record Sample(long number, List<String> texts) {}
        ValueType.<Sample>ofJson("tiercel:sample", Sample.class, null, false)
                .encodeAndVerify(new Sample(1, List.of("")));
    }

    /** Makes the default mapper forget the classes that it has seen, so that it does not retain their class loader. */
    public static void clearTypeCaches() {
        DefaultMapper.INSTANCE.clearCaches();
        DefaultMapper.INSTANCE.getTypeFactory().clearCache();
    }

    /** Estimates the heap that a key or a private value retains. */
    public long estimateHeapBytes(@Nullable Object object) {
        return HeapEstimator.estimateGraph(object, layouts);
    }

    /** Returns a fingerprint of the wire format and the type's deep shape, equal in every JVM. */
    public int getShape() {
        return shape;
    }

    /**
     * Encodes a value, and verifies that its decoding is equal to it.
     *
     * @throws CacheException if another node would not get an equal value of the same type
     */
    public EncodedValue<V> encodeAndVerify(V loaded) {
        if (!type.getRawClass().isInstance(loaded)) {
            throw rejectValue("it is a " + loaded.getClass().getTypeName() + ". Return the declared type", null);
        }
        String stage = "encoding";
        String difference;
        EncodedValue<V> encoded;
        try {
            byte[] bytes = encode(loaded);
            stage = "decoding";
            encoded = new EncodedValue<>(bytes, decode(bytes, 0, bytes.length));
            stage = "comparing";
            difference = new DeepComparison(layouts).findDifference(loaded, encoded.value());
        } catch (Exception | StackOverflowError e) {
            throw rejectValue(CodecErrors.describeFailure(stage, e), e);
        }
        if (difference != null) {
            throw rejectValue(difference, null);
        }
        return encoded;
    }

    /** Whether two private values are structurally equal, regardless of their {@code equals}. Null means absent. */
    public boolean areEqual(@Nullable V first, @Nullable V second) {
        return new DeepComparison(layouts).findDifference(first, second) == null;
    }

    /** Decodes a range of {@code bytes} to a private value, or throws if it is not an encoding of this type. */
    public V decode(byte[] bytes, int offset, int length) throws Exception {
        V value = codec.decode(bytes, offset, length);
        if (value == null) {
            throw checks.newCacheException("an entry decoded to null");
        }
        if (!freezingEnabled || copyMode != CopyMode.NONE) {
            return value;
        }
        try {
            return Classes.castUnchecked(freezer.freeze(value));
        } catch (UnsupportedValueException _) {
            if (!shared) {
                copyMode = CopyMode.STRUCTURAL;
            }
            return value;
        }
    }

    /** Returns a value that a caller may retain and modify: {@code privateValue} if it is shared, otherwise a copy. */
    public V copyForCaller(V privateValue) {
        CopyMode mode = copyMode;
        return mode == CopyMode.NONE ? privateValue : copy(privateValue, mode);
    }

    private V copy(V privateValue, CopyMode mode) {
        if (mode == CopyMode.STRUCTURAL) {
            try {
                return Classes.castUnchecked(copier.copy(privateValue, 0));
            } catch (UnsupportedValueException _) {
                copyMode = CopyMode.ROUND_TRIP;
            }
        }
        try {
            byte[] bytes = encode(privateValue);
            return decode(bytes, 0, bytes.length);
        } catch (Exception e) {
            throw rejectValue(CodecErrors.describeFailure("copying", e), e);
        }
    }

    private byte[] encode(V value) throws Exception {
        byte[] bytes = codec.encode(value);
        if (bytes.length > MemoryLimits.ENCODED_VALUE_BYTES) {
            throw new StreamConstraintsException(
                    "it encodes to " + bytes.length + " bytes, over " + MemoryLimits.describeValueLimit());
        }
        // A user's codec may return the value's own array, or a buffer that it reuses.
        return codec instanceof JsonCodec ? bytes : bytes.clone();
    }

    private CacheException rejectValue(String reason, @Nullable Throwable cause) {
        return new CacheException(
                checks.formatMessage("this " + type.toCanonical() + " cannot be cached: " + reason), cause);
    }
}
