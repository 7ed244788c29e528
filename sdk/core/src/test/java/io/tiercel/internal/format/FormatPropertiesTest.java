package io.tiercel.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.internal.key.IdFormat;
import io.tiercel.internal.model.RedisKeys;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.StringLength;

class FormatPropertiesTest {
    private static byte[] generateValue(int length, int alphabetSize, long seed) {
        byte[] value = new byte[length];
        Random random = new Random(seed);
        for (int i = 0; i < length; i++) {
            value[i] = (byte) random.nextInt(alphabetSize);
        }
        return value;
    }

    private static byte[] encodeEntry(long time, Map<String, Long> tags, byte[] value) {
        return Envelope.encode(
                new EntryHeader(EntryHeader.Kind.VALUE, 0, -time, 0, time, time + 1, time + 2, (int) time),
                tags,
                value);
    }

    @Property(seed = "1", tries = 200)
    void envelopeRoundTripsWholeAndInChunks(
            @ForAll @IntRange(max = 50_000) int length,
            @ForAll @IntRange(min = 1, max = 256) int alphabetSize,
            @ForAll @LongRange(max = 1L << 42) long time,
            @ForAll @StringLength(max = 20) String tag)
            throws Exception {
        byte[] value = generateValue(length, alphabetSize, time);
        Map<String, Long> tags = tag.isEmpty() ? Map.of() : Map.of(IdFormat.escapeText(tag), -time);
        byte[] entry = encodeEntry(time, tags, value);
        List<byte[]> chunks = ChunkRef.split(entry, ChunkRef.MIN_CHUNK_BYTES);

        Envelope decoded = Envelope.decode(entry);

        assertThat(Arrays.copyOfRange(decoded.bytes(), decoded.offset(), decoded.bytes().length))
                .isEqualTo(value);
        assertThat(decoded.tags()).isEqualTo(tags);
        assertThat(decoded.header())
                .extracting(
                        EntryHeader::token,
                        EntryHeader::writtenAt,
                        EntryHeader::freshUntil,
                        EntryHeader::keepUntil,
                        EntryHeader::shape)
                .containsExactly(-time, time, time + 1, time + 2, (int) time);
        assertThat(ChunkRef.join(new ChunkRef(time, chunks.size()).createHeadEntry(entry), chunks))
                .isEqualTo(entry);
    }

    @Property(seed = "2", tries = 300)
    void flippedBitInTheValueIsDetected(
            @ForAll @IntRange(min = 1, max = 20_000) int length, @ForAll @IntRange(max = 1 << 20) int bit) {
        byte[] entry = encodeEntry(1, Map.of(), generateValue(length, 4, bit));
        int index = EntryHeader.SIZE + bit / 8 % (entry.length - EntryHeader.SIZE);
        entry[index] = (byte) (entry[index] ^ (1 << (bit % 8)));

        assertThatThrownBy(() -> Envelope.decode(entry)).isInstanceOf(Envelope.UnreadableException.class);
    }

    @Property(seed = "3", tries = 300)
    void corruptEntryWithValidChecksumIsDecodedOrRejected(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        for (byte[] entry : Fixtures.format1().values()) {
            byte[] corrupted =
                    Arrays.copyOf(entry, random.nextBoolean() ? entry.length : 1 + random.nextInt(entry.length));
            corrupted[random.nextInt(Math.min(corrupted.length, 80))] = (byte) random.nextInt();

            assertThatCode(() -> ReaderFuzzer.fuzzerTestOneInput(corrupted)).doesNotThrowAnyException();
        }
    }

    @Property(seed = "4", tries = 500)
    void keysAreBoundedValidUtf8AndDistinctForDistinctIds(@ForAll @StringLength(max = 200) String id) {
        RedisKeys keys = RedisKeys.withPrefix("shop");
        byte[] key = keys.getEntryKey("user:profile", 1, IdFormat.escapeText(id));
        String text = new String(key, UTF_8);

        assertThat(key).hasSizeLessThanOrEqualTo(RedisKeys.MAX_KEY_BYTES).isEqualTo(text.getBytes(UTF_8));
        assertThat(text).startsWith("shop:user:profile:v1:").doesNotContainPattern("[\\s*?\\[\\]{}\\\\]");
        assertThat(key).isNotEqualTo(keys.getEntryKey("user:profile", 1, IdFormat.escapeText(id + "x")));
    }
}
