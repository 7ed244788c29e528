package io.tiercel.internal.invalidation;

import io.tiercel.internal.concurrent.Backoff;
import io.tiercel.internal.format.CommandFormat;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/**
 * Marks in Redis that name the keys which a write is about to change. A live writer renews its mark, and removes it after
 * invalidating. Any node sweeps a mark that has expired, and invalidates for the dead writer.
 */
public final class CrashMarks {
    private static final Script MARK = new Script("mark");
    private static final Script SWEEP = new Script("mark-sweep");
    private static final byte[] LIFETIME_MILLIS = Bytes.of(6000);
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final int SWEEP_PAGE_SIZE = 200;

    private final RedisRouter redis;
    private final byte[] key;
    private final Backoff sweepBackoff;
    private final AtomicLong serial = new AtomicLong();
    private final Set<Mark> renewedMarks = ConcurrentHashMap.newKeySet();

    public final class Mark {
        /** A line that makes it unique, and then the commands. */
        private final byte[] text;

        private volatile long renewedAt = redis.clock.now();

        private Mark(byte[] text) {
            this.text = text;
        }

        /** Lets the mark expire, unless it is removed first. */
        void stopRenewing() {
            renewedMarks.remove(this);
        }
    }

    CrashMarks(RedisRouter redis) {
        this.redis = redis;
        this.key = redis.keys.getInternalKey("marks");
        this.sweepBackoff = new Backoff(redis.clock, INTERVAL, INTERVAL);
    }

    /** A failure is not an error: the write proceeds without Redis, and renewal places the mark when Redis is back. */
    Mark createMark(Collection<InvalidationCommand> commands) {
        String id = redis.getNodeId() + '-' + serial.incrementAndGet();
        Mark mark = new Mark(Bytes.of(id + '\n' + CommandFormat.formatLines(commands)));
        renewedMarks.add(mark);
        redis.execute(RedisOp.perKey(MARK, key, mark.text, LIFETIME_MILLIS));
        return mark;
    }

    void renewMarks() {
        long now = redis.clock.now();
        List<RedisOp> ops = new ArrayList<>();
        for (Mark mark : renewedMarks) {
            if (now - mark.renewedAt > INTERVAL.toNanos()) {
                mark.renewedAt = now;
                ops.add(RedisOp.perKey(MARK, key, mark.text, LIFETIME_MILLIS));
            }
        }
        redis.execute(ops);
    }

    void removeMarks(List<Mark> marks) {
        redis.execute(marks.stream()
                .map(mark -> RedisOp.perKey(MARK, key, mark.text, Bytes.EMPTY))
                .toList());
    }

    /** Passes the commands of expired marks to {@code invalidation}, which returns whether they reached Redis. */
    void sweepIfDue(Predicate<List<InvalidationCommand>> invalidation) {
        if (!sweepBackoff.tryBeginAttempt()) {
            return;
        }
        List<Mark> expired;
        do {
            RedisOp sweep = redis.execute(RedisOp.script(SWEEP, List.of(key), Bytes.of(SWEEP_PAGE_SIZE)));
            List<?> texts = sweep.isFailed() ? List.of() : sweep.requireList();
            expired = texts.stream().map(text -> new Mark((byte[]) text)).toList();
            List<InvalidationCommand> commands = expired.stream()
                    .flatMap(mark -> CommandFormat.parseLines(Bytes.toText(mark.text)).stream())
                    .toList();
            if (!invalidation.test(commands)) {
                return;
            }
            removeMarks(expired);
        } while (expired.size() == SWEEP_PAGE_SIZE);
    }
}
