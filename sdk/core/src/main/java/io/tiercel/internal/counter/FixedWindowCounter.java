package io.tiercel.internal.counter;

import io.tiercel.api.Counter;
import io.tiercel.internal.key.IdFormat;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.ClientState;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.time.Duration;
import java.util.List;
import redis.clients.jedis.Protocol.Command;

/**
 * A counter with one Redis string for each subject, whose TTL is the rest of the window. Reads and increments are all
 * one conditional addition, so concurrent calls are merged into one script call.
 */
public record FixedWindowCounter(
        String name, Checks checks, Duration window, RedisRouter redis, ClientState clientState) implements Counter {
    private static final Script ADD = new Script("counter-add");

    /** The {@code maxPreviousCount} of a read: no count is that low, so nothing is added. */
    private static final long READ_ONLY = -1;

    @Override
    public long increment(String subject, long amount) {
        Acquisition result = tryAcquire(subject, amount, Long.MAX_VALUE);
        if (!result.acquired()) {
            throw new ArithmeticException(checks.formatMessage("the count is " + result.count() + ", and amount "
                    + amount + " would take it past Long.MAX_VALUE; nothing was added"));
        }
        return result.count();
    }

    @Override
    public Acquisition tryAcquire(String subject, long amount, long limit) {
        checks.requireAtLeast("amount", amount, 1);
        checks.requireAtLeast("limit", limit, 0);
        long maxPreviousCount = limit - amount;
        WindowState state = WindowState.parseReply(executeAdd(getKey(subject), amount, maxPreviousCount));
        boolean acquired = state.previousCount <= maxPreviousCount;
        long count = acquired ? state.previousCount + amount : state.previousCount;
        return new Acquisition(acquired, count, Math.max(0, limit - count), state.remainingTime);
    }

    @Override
    public long getCount(String subject) {
        return readWindow(subject).previousCount;
    }

    @Override
    public Duration getRemainingTime(String subject) {
        return readWindow(subject).remainingTime;
    }

    @Override
    public void reset(String subject) {
        byte[] key = getKey(subject);
        execute(key, RedisOp.command(Command.UNLINK, key)).requireReply();
    }

    /** A read changes nothing, so one that failed, as at the start of a stall, is sent once more. */
    private WindowState readWindow(String subject) {
        byte[] key = getKey(subject);
        RedisOp read = executeAdd(key, 0, READ_ONLY);
        return WindowState.parseReply(read.isFailed() ? executeAdd(key, 0, READ_ONLY) : read);
    }

    private RedisOp executeAdd(byte[] key, long amount, long maxPreviousCount) {
        return execute(
                key,
                RedisOp.perKey(ADD, key, Bytes.of(amount), Bytes.of(maxPreviousCount), Bytes.of(window.toMillis())));
    }

    private RedisOp execute(byte[] key, RedisOp op) {
        clientState.checkOpen();
        if (!redis.awaitReachable(key)) {
            throw checks.newUnavailableException("Redis cannot be reached (" + redis.getConnectionError() + ")");
        }
        return redis.execute(op);
    }

    private byte[] getKey(String subject) {
        String id = IdFormat.escapeLabel("a counter's subject", checks.requireNonNull("subject", subject));
        return redis.keys.getInternalKey("counter:" + name + ":" + id);
    }

    /** The count before a script call, and the time left in the window after it. */
    private record WindowState(long previousCount, Duration remainingTime) {
        static WindowState parseReply(RedisOp op) {
            List<?> reply = op.requireList();
            return new WindowState(Long.parseLong(Bytes.toText(reply.get(0))), Duration.ofMillis((Long) reply.get(1)));
        }
    }
}
