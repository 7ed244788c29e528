package io.tiercel.internal.format;

import com.github.luben.zstd.EndDirective;
import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.luben.zstd.util.Native;
import io.tiercel.api.CacheException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;

/** Compresses and decompresses values with zstd. */
public final class Compression {
    /** The fastest regular level: compression runs on the caller's thread. */
    private static final int LEVEL = 1;

    /** Creating a context takes as long as decompressing 12 KB. Pooled ones (100 KB each) are never freed. */
    private static final Queue<ZstdDecompressCtx> CONTEXT_POOL = new ArrayBlockingQueue<>(8);

    /** A native call holds off safepoints while it has a Java array, so a larger value goes in pieces of this size. */
    private static final int MAX_CALL_BYTES = 1 << 20;

    private Compression() {}

    /** Loads the native library, so that a failure occurs at startup and not at the first large value. */
    public static void loadNativeLibrary() {
        try {
            Native.load();
        } catch (IllegalCallerException e) {
            throw new CacheException(
                    "zstd's native library is not allowed to load. Start the JVM with --enable-native-access=ALL-UNNAMED, or on the module path with --enable-native-access=com.github.luben.zstd_jni",
                    e);
        } catch (LinkageError e) {
            throw new CacheException(
                    "zstd's native library could not be loaded. It is unpacked into the temporary directory, which must be"
                            + " writable and not mounted noexec; set another with -DZstdTempFolder=DIR",
                    e);
        }
    }

    static byte[] compress(byte[] bytes) {
        return bytes.length <= MAX_CALL_BYTES ? Zstd.compress(bytes, LEVEL) : compressInPieces(bytes);
    }

    private static byte[] compressInPieces(byte[] bytes) {
        ByteBuffer input = ByteBuffer.wrap(bytes);
        ByteBuffer output = ByteBuffer.allocate(Math.toIntExact(Zstd.compressBound(bytes.length)));
        try (ZstdCompressCtx context = new ZstdCompressCtx()) {
            context.setLevel(LEVEL);
            context.setPledgedSrcSize(bytes.length);
            for (boolean finished = false; !finished; ) {
                input.limit(Math.min(bytes.length, input.position() + MAX_CALL_BYTES));
                boolean last = input.limit() == bytes.length;
                finished =
                        context.compressByteBufferStream(output, input, last ? EndDirective.END : EndDirective.CONTINUE)
                                && last;
            }
        }
        return Arrays.copyOf(output.array(), output.position());
    }

    private static boolean decompressInPieces(byte[] source, int offset, byte[] target) {
        try (var input =
                new ZstdInputStreamNoFinalizer(new ByteArrayInputStream(source, offset, source.length - offset))) {
            int position = 0;
            for (int count = 1; count > 0; position += count) {
                count = input.readNBytes(target, position, Math.min(MAX_CALL_BYTES, target.length - position));
            }
            return position == target.length && input.read() < 0;
        } catch (IOException _) {
            return false;
        }
    }

    static byte[] decompress(byte[] source, int offset, int length) throws Envelope.UnreadableException {
        ZstdDecompressCtx context = null;
        try {
            // Allocate only if the frame declares the same length.
            if (offset < source.length && Zstd.getFrameContentSize(source, offset, source.length - offset) == length) {
                byte[] bytes = new byte[length];
                if (length > MAX_CALL_BYTES) {
                    if (!decompressInPieces(source, offset, bytes)) {
                        throw new Envelope.UnreadableException("its zstd frame is corrupt");
                    }
                    return bytes;
                }
                context = Objects.requireNonNullElseGet(CONTEXT_POOL.poll(), ZstdDecompressCtx::new);
                if (context.decompressByteArray(bytes, 0, length, source, offset, source.length - offset) == length) {
                    context = CONTEXT_POOL.offer(context) ? null : context;
                    return bytes;
                }
            }
            throw new Envelope.UnreadableException("its zstd frame does not have the declared length " + length);
        } catch (ZstdException _) {
            throw new Envelope.UnreadableException("its zstd frame is corrupt");
        } finally {
            if (context != null) {
                context.close();
            }
        }
    }
}
