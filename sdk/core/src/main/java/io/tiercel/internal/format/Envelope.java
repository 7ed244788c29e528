package io.tiercel.internal.format;

import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.MemoryLimits;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.CRC32C;

/**
 * An entry's bytes: an {@link EntryHeader}, then any tags (a count, then each tag's length, text and version), then the
 * encoded value, or its length and a zstd frame. The checksum covers every byte that no script changes.
 *
 * @param tags each tag's version when the entry was stored
 * @param bytes holds the encoded value from {@code offset} to its end
 */
@SuppressWarnings("ArrayRecordComponent")
public record Envelope(EntryHeader header, Map<String, Long> tags, byte[] bytes, int offset) {
    /** The maximum size of an encoded value, before compression. */
    public static final int MAX_VALUE_BYTES = 64 << 20;

    public static final int MAX_TAGS = 1000;
    /** The maximum size of a whole entry: a value, and {@link #MAX_TAGS} tags of the maximum length. */
    public static final int MAX_ENTRY_BYTES = 2 * MAX_VALUE_BYTES;

    private static final int COMPRESSION_THRESHOLD_BYTES = 10 * 1024;

    /** Thrown for bytes that cannot be decoded as an entry. */
    public static final class UnreadableException extends Exception {
        private static final long serialVersionUID = 1L;

        UnreadableException(String reason) {
            super(reason, null, false, false);
        }
    }

    public int getValueLength() {
        return bytes.length - offset;
    }

    public byte[] copyValue() {
        return Arrays.copyOfRange(bytes, offset, bytes.length);
    }

    public static byte[] encode(EntryHeader header, Map<String, Long> tags, byte[] value) {
        byte[] frame = value.length > COMPRESSION_THRESHOLD_BYTES ? Compression.compress(value) : value;
        boolean compressed = frame.length + Integer.BYTES < value.length;
        byte[] payload = compressed ? frame : value;
        byte[] tagList = tags.isEmpty() ? Bytes.EMPTY : encodeTags(tags);
        ByteBuffer buffer = ByteBuffer.allocate(
                EntryHeader.SIZE + tagList.length + (compressed ? Integer.BYTES : 0) + payload.length);
        int flags = (compressed ? EntryHeader.COMPRESSED : 0) | (tags.isEmpty() ? 0 : EntryHeader.TAGGED);
        header.writeTo(buffer, flags).put(tagList);
        if (compressed) {
            buffer.putInt(value.length);
        }
        buffer.put(payload).putInt(EntryHeader.CHECKSUM_OFFSET, computeChecksum(buffer.array()));
        return buffer.array();
    }

    private static byte[] encodeTags(Map<String, Long> tags) {
        int size = tags.keySet().stream()
                .mapToInt(tag -> Bytes.of(tag).length + 10)
                .sum();
        ByteBuffer buffer = ByteBuffer.allocate(2 + size).putShort((short) tags.size());
        tags.forEach((tag, version) -> {
            byte[] text = Bytes.of(tag);
            buffer.putShort((short) text.length).put(text).putLong(version);
        });
        return buffer.array();
    }

    /** Decodes a whole entry. Pass a chunked one through {@link ChunkRef#join} first. */
    public static Envelope decode(byte[] entry) throws UnreadableException {
        EntryHeader header = EntryHeader.read(entry);
        if (header == null) {
            throw new UnreadableException("it is not a Tiercel entry of format " + EntryHeader.FORMAT);
        }
        ByteBuffer buffer = ByteBuffer.wrap(entry).position(EntryHeader.SIZE);
        if (buffer.getInt(EntryHeader.CHECKSUM_OFFSET) != computeChecksum(entry)) {
            throw new UnreadableException("its checksum does not match");
        }
        try {
            Map<String, Long> tags = header.hasFlag(EntryHeader.TAGGED) ? readTags(buffer) : Map.of();
            boolean compressed = header.hasFlag(EntryHeader.COMPRESSED);
            int length = compressed ? buffer.getInt() : buffer.remaining();
            if (length < 0 || length > MemoryLimits.DECODED_VALUE_BYTES) {
                throw new UnreadableException(
                        "it would decompress to more than " + MemoryLimits.DECODED_VALUE_BYTES + " bytes");
            }
            if (!compressed) {
                return new Envelope(header, tags, entry, buffer.position());
            }
            return new Envelope(header, tags, Compression.decompress(entry, buffer.position(), length), 0);
        } catch (BufferUnderflowException _) {
            throw new UnreadableException("it is truncated");
        }
    }

    private static Map<String, Long> readTags(ByteBuffer buffer) {
        Map<String, Long> tags = new LinkedHashMap<>();
        for (int remaining = Short.toUnsignedInt(buffer.getShort()); remaining > 0; remaining--) {
            byte[] text = new byte[Short.toUnsignedInt(buffer.getShort())];
            buffer.get(text);
            tags.put(Bytes.toText(text), buffer.getLong());
        }
        return tags;
    }

    private static int computeChecksum(byte[] entry) {
        CRC32C crc = new CRC32C();
        crc.update(entry, 2, 2);
        crc.update(entry, EntryHeader.CHECKSUM_OFFSET - Integer.BYTES, Integer.BYTES);
        crc.update(entry, EntryHeader.SIZE, entry.length - EntryHeader.SIZE);
        return (int) crc.getValue();
    }
}
