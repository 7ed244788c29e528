package io.tiercel.internal.format;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32C;

/** The target of {@code ./dev fuzz}: any stored or published bytes are decoded, or rejected as unreadable. */
public final class ReaderFuzzer {
    private ReaderFuzzer() {}

    /** Writes the seed corpus into the directory {@code args[0]}. */
    public static void main(String[] args) throws IOException {
        Path corpusDirectory = Files.createDirectories(Path.of(args[0]));
        int entryCount = 0;
        for (byte[] entry : Fixtures.format1().values()) {
            Files.write(corpusDirectory.resolve("entry" + entryCount++), entry);
        }
        Files.writeString(
                corpusDirectory.resolve("message"),
                "1 00000000000000ab 17\nk a:b 1\nc a:b  5\nt  tag\nr a:b 2\nw a:b 3");
    }

    public static void fuzzerTestOneInput(byte[] bytes) {
        readEntry(bytes);
        if (bytes.length >= EntryHeader.SIZE) {
            readEntry(withValidChecksum(bytes));
        }
        BusMessage message = BusMessage.parse(bytes);
        if (message != null
                && !CommandFormat.parseLines(CommandFormat.formatLines(message.commands()))
                        .equals(message.commands())) {
            throw new AssertionError("formatLines and parseLines did not round-trip: " + message);
        }
    }

    private static void readEntry(byte[] bytes) {
        ChunkRef chunkRef = ChunkRef.read(bytes);
        if (chunkRef != null) {
            ChunkRef.join(bytes, List.of(bytes));
        }
        try {
            if (Envelope.decode(bytes).getValueLength() < 0) {
                throw new AssertionError("a value has a negative length");
            }
        } catch (Envelope.UnreadableException _) {
            // Expected: the client counts it and treats it as a miss.
        }
    }

    /** A fuzzer cannot guess the checksum, and the rest of the decoder runs only if it matches. */
    private static byte[] withValidChecksum(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 2, 2);
        crc.update(bytes, EntryHeader.CHECKSUM_OFFSET - Integer.BYTES, Integer.BYTES);
        crc.update(bytes, EntryHeader.SIZE, bytes.length - EntryHeader.SIZE);
        return ByteBuffer.wrap(bytes.clone())
                .putInt(EntryHeader.CHECKSUM_OFFSET, (int) crc.getValue())
                .array();
    }
}
