package io.tiercel.internal.l2;

import io.tiercel.internal.format.ChunkRef;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/** Writes, reads and deletes the chunks of large entries. */
public record ChunkStore(RedisRouter redis) {

    public static final int DEFAULT_CHUNK_BYTES = 256 * 1024;

    private static final SecureRandom IDS = new SecureRandom();

    /** Writes the entry's chunks, and returns what to store under its key; null if Redis did not accept them all. */
    byte @Nullable [] writeChunks(byte[] entry, int chunkSize, long keepMillis) {
        List<byte[]> chunks = ChunkRef.split(entry, chunkSize);
        ChunkRef ref = new ChunkRef(IDS.nextLong(), chunks.size());
        var chunk = chunks.iterator();
        for (RedisOp set : createOps(ref, key -> RedisOp.set(key, chunk.next(), keepMillis))) {
            // One at a time, so that other callers' commands run in between.
            if (redis.execute(set).isFailed()) {
                deleteChunks(ref);
                return null;
            }
        }
        return ref.createHeadEntry(entry);
    }

    /** An operation for each chunk's key, in order. */
    public List<RedisOp> createOps(ChunkRef ref, Function<byte[], RedisOp> operation) {
        return ref.listKeyPaths().stream()
                .map(path -> operation.apply(redis.keys.getInternalKey(path)))
                .toList();
    }

    public List<RedisOp> createReads(ChunkRef ref) {
        return createOps(ref, key -> RedisOp.command(Command.GET, key).expectBytes(DEFAULT_CHUNK_BYTES));
    }

    /** The whole entry, from the replies to its reads; null if a chunk is missing. */
    public static byte @Nullable [] joinChunks(byte[] head, List<RedisOp> reads) {
        List<byte[]> chunks = new ArrayList<>();
        for (RedisOp read : reads) {
            if (!(read.getReply() instanceof byte[] chunk)) {
                return null;
            }
            chunks.add(chunk);
        }
        return ChunkRef.join(head, chunks);
    }

    /** Best effort: a chunk that is missed expires with its entry's TTL. */
    public void deleteChunks(@Nullable ChunkRef ref) {
        if (ref != null) {
            redis.execute(createOps(ref, key -> RedisOp.command(Command.UNLINK, key)));
        }
    }

    /** Deletes the chunks of the entry that a script removed, if any, and returns the number in its reply. */
    public long deleteOrphans(RedisOp script) {
        if (script.getReply() instanceof List<?> withOrphans) {
            deleteChunks(ChunkRef.read((byte[]) withOrphans.get(1)));
            return (Long) withOrphans.getFirst();
        }
        return script.requireLong();
    }
}
