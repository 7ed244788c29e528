package io.tiercel.internal.format;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The reference that follows the header of a chunked entry. The rest of the entry is stored under separate keys. Their
 * names contain an id that is never reused, so that the chunks of two values cannot be mixed.
 */
public record ChunkRef(long id, int count) {
    public static final int MIN_CHUNK_BYTES = 16 * 1024;

    private static final int SIZE = Long.BYTES + Integer.BYTES;
    private static final int FLAGS_OFFSET = 3;

    /** Returns null if {@code entry} is not chunked, or its reference is corrupt. */
    public static @Nullable ChunkRef read(byte[] entry) {
        if (entry.length < EntryHeader.SIZE + SIZE || (entry[FLAGS_OFFSET] & EntryHeader.CHUNKED) == 0) {
            return null;
        }
        ByteBuffer buffer = ByteBuffer.wrap(entry).position(EntryHeader.SIZE);
        ChunkRef ref = new ChunkRef(buffer.getLong(), buffer.getInt());
        return ref.count > 0 && ref.count <= Envelope.MAX_ENTRY_BYTES / MIN_CHUNK_BYTES ? ref : null;
    }

    public static List<byte[]> split(byte[] entry, int chunkSize) {
        List<byte[]> chunks = new ArrayList<>();
        for (int offset = EntryHeader.SIZE; offset < entry.length; offset += chunkSize) {
            chunks.add(Arrays.copyOfRange(entry, offset, offset + Math.min(chunkSize, entry.length - offset)));
        }
        return chunks;
    }

    /** Returns the bytes to store under the entry's own key: its header and this reference. */
    public byte[] createHeadEntry(byte[] entry) {
        ByteBuffer head = ByteBuffer.allocate(EntryHeader.SIZE + SIZE).put(entry, 0, EntryHeader.SIZE);
        head.put(FLAGS_OFFSET, (byte) (entry[FLAGS_OFFSET] | EntryHeader.CHUNKED));
        return head.putLong(id).putInt(count).array();
    }

    /** Reassembles an entry. Returns null if it would exceed {@link Envelope#MAX_ENTRY_BYTES}. */
    public static byte @Nullable [] join(byte[] head, List<byte[]> chunks) {
        long size = EntryHeader.SIZE
                + chunks.stream().mapToLong(chunk -> chunk.length).sum();
        if (size > Envelope.MAX_ENTRY_BYTES) {
            return null;
        }
        ByteBuffer entry = ByteBuffer.allocate((int) size).put(head, 0, EntryHeader.SIZE);
        chunks.forEach(entry::put);
        return entry.put(FLAGS_OFFSET, (byte) (head[FLAGS_OFFSET] & ~EntryHeader.CHUNKED))
                .array();
    }

    /** Returns the key of each chunk, relative to the client's namespace. */
    public List<String> listKeyPaths() {
        String prefix = "chunk:" + HexFormat.of().toHexDigits(id) + ":";
        return IntStream.range(0, count).mapToObj(index -> prefix + index).toList();
    }
}
