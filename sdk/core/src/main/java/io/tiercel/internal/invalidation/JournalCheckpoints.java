package io.tiercel.internal.invalidation;

import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.redis.Primary;
import io.tiercel.internal.redis.RedisListener;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/**
 * Finds out whether a primary has lost writes. This node keeps writing its journal's position to each primary. A replica
 * or a snapshot holds a prefix of the primary's writes, so one that holds a position holds every command before it.
 *
 * <p>A server that has run without interruption has lost nothing, even if the checkpoint is old, evicted or unreadable.
 */
public final class JournalCheckpoints {
    private static final Script WRITE = new Script("checkpoint");
    private static final Duration TTL = Duration.ofDays(1);
    private static final long NOT_STORED = -1;

    private final RedisRouter redis;
    private final Journal journal;
    private final Map<Integer, Checkpoint> checkpointsBySlot = new ConcurrentHashMap<>();

    /**
     * What a primary may lack.
     *
     * @param position the journal's position up to which it has every command
     * @param confirmed whether it lacks a write that was acknowledged; otherwise it may have lost nothing
     * @param slot one of its slots
     */
    record Loss(long position, boolean confirmed, int slot) {}

    private final class Checkpoint {
        final byte[] key;
        volatile long acknowledgedPosition = NOT_STORED;
        volatile long writtenAt;

        Checkpoint(int slot) {
            this.key = redis.getKeyInSlot(slot, "seen", redis.getNodeId());
        }
    }

    JournalCheckpoints(RedisRouter redis, Journal journal) {
        this.redis = redis;
        this.journal = journal;
    }

    /** Returns null if the primary has lost nothing, or if this node has not used its slots before. */
    @Nullable
    Loss findLoss(Primary primary, RedisListener.Continuity continuity, Consumer<RedisOp> server) {
        long position = Long.MAX_VALUE;
        boolean confirmed = false;
        for (Checkpoint checkpoint : listCheckpoints(primary)) {
            RedisOp read = RedisOp.get(checkpoint.key);
            server.accept(read);
            String text = read.getReply() instanceof byte[] bytes ? Bytes.toText(bytes) : "";
            long stored = text.matches("\\d{1,18}") ? Long.parseLong(text) : NOT_STORED;
            // One that cannot be read, as when its slot is moving, proves nothing.
            boolean regressed = !read.isFailed() && stored < checkpoint.acknowledgedPosition;
            if (continuity != RedisListener.Continuity.UNINTERRUPTED || (regressed && stored != NOT_STORED)) {
                position = Math.min(position, Math.max(0, stored));
                confirmed |= regressed;
            }
            checkpoint.acknowledgedPosition = stored;
        }
        trackPrimary(primary);
        return position == Long.MAX_VALUE
                ? null
                : new Loss(position, confirmed, primary.slots().getFirst());
    }

    private List<Checkpoint> listCheckpoints(Primary primary) {
        return checkpointsBySlot.entrySet().stream()
                .filter(checkpoint -> primary.ownsSlot(checkpoint.getKey()))
                .map(Map.Entry::getValue)
                .toList();
    }

    private void trackPrimary(Primary primary) {
        if (!primary.slots().isEmpty() && listCheckpoints(primary).isEmpty()) {
            checkpointsBySlot.computeIfAbsent(primary.slots().getFirst(), Checkpoint::new);
        }
    }

    /** Writes the position to each primary that does not have it yet. */
    void writeCheckpoints() {
        redis.getPrimaries().stream().filter(redis::isConnected).forEach(this::trackPrimary);
        long position = journal.getPosition();
        long now = redis.clock.now();
        for (Checkpoint checkpoint : checkpointsBySlot.values()) {
            boolean outdated =
                    checkpoint.acknowledgedPosition != position || now - checkpoint.writtenAt > TTL.toNanos() / 2;
            RedisOp write =
                    RedisOp.script(WRITE, List.of(checkpoint.key), Bytes.of(position), Bytes.of(TTL.toMillis()));
            if (position > 0 && outdated && !redis.execute(write).isFailed()) {
                checkpoint.acknowledgedPosition = position;
                checkpoint.writtenAt = now;
            }
        }
    }

    public void deleteCheckpoints() {
        redis.execute(checkpointsBySlot.values().stream()
                .filter(checkpoint -> checkpoint.writtenAt != 0)
                .map(checkpoint -> RedisOp.command(Command.UNLINK, checkpoint.key))
                .toList());
    }
}
