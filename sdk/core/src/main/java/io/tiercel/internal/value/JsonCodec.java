package io.tiercel.internal.value;

import io.tiercel.api.Codec;
import io.tiercel.internal.model.MemoryLimits;
import java.io.ByteArrayOutputStream;
import java.lang.reflect.Type;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.EnumFeature;

/** Encodes through a Jackson mapper, and decodes under the cache's limits instead of the mapper's. */
final class JsonCodec<V> implements Codec<V> {
    static final int MAX_DEPTH = 500;

    private static final int MAX_STRING_LENGTH = 128 << 20;

    private static final int MAX_DIGITS = 10_000;

    final ObjectMapper mapper;
    private final TokenStreamFactory parserFactory;
    private final ObjectReader reader;
    private final ObjectWriter writer;

    JsonCodec(ObjectMapper mapper, JavaType type) {
        this.mapper = mapper;
        this.reader = mapper.readerFor(type);
        this.writer = mapper.writerFor(type);
        this.parserFactory = mapper.tokenStreamFactory()
                .rebuild()
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(MAX_DEPTH)
                        .maxNumberLength(MAX_DIGITS)
                        .maxStringLength(MAX_STRING_LENGTH)
                        .maxNameLength(MAX_STRING_LENGTH)
                        .maxDocumentLength(-1)
                        .maxTokenCount(-1)
                        .build())
                // Map keys are user data, and their hashes may collide.
                .disable(TokenStreamFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
                .build();
    }

    @Override
    public byte[] encode(V value) {
        BoundedOutput output = new BoundedOutput();
        writer.writeValue(output, value);
        return output.getBytes();
    }

    @Override
    public V decode(byte[] bytes, int offset, int length) {
        return Classes.castUnchecked(readValue(reader, bytes, offset, length));
    }

    /** Ignores unknown fields and defaults missing ones, whatever the mapper's settings, but never changes a value. */
    Object decodeTolerantly(byte[] bytes, Type type) {
        ObjectReader tolerant = mapper.readerFor(mapper.constructType(type))
                .withoutFeatures(
                        DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                        DeserializationFeature.FAIL_ON_IGNORED_PROPERTIES,
                        DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES,
                        DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES,
                        DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES,
                        DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                .with(EnumFeature.READ_UNKNOWN_ENUM_VALUES_USING_DEFAULT_VALUE);
        return readValue(tolerant, bytes, 0, bytes.length);
    }

    private Object readValue(ObjectReader valueReader, byte[] bytes, int offset, int length) {
        // Users' deserializers reach the mapper through the parser's context.
        var context = mapper._deserializationContext();
        try (var parser = context.assignAndReturnParser(parserFactory.createParser(context, bytes, offset, length))) {
            return valueReader.readValue(parser);
        }
    }

    @Override
    public String format() {
        return parserFactory.getFormatName();
    }

    /** Starts empty, so that a small value, which Jackson writes in one piece, needs one array of exactly its size. */
    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // Used by one thread.
    private static final class BoundedOutput extends ByteArrayOutputStream {
        BoundedOutput() {
            super(0);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            // This stops an encoding before the heap is exhausted.
            if (length > MemoryLimits.ENCODED_VALUE_BYTES - count) {
                throw new StreamConstraintsException("its JSON is over " + MemoryLimits.describeValueLimit());
            }
            super.write(bytes, offset, length);
        }

        byte[] getBytes() {
            return count == buf.length ? buf : toByteArray();
        }
    }
}
