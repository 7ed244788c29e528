package io.tiercel.internal.redis;

import static java.util.Objects.requireNonNull;

import io.tiercel.api.UnavailableException;
import io.tiercel.internal.model.Bytes;
import java.util.List;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.commands.ProtocolCommand;

/** One operation and, once executed, its reply or its failure. Executing records a failure, and never throws. */
public final class RedisOp {
    /** The cost at which a caller's operations are split, so that other callers' run in between: about 1,000 small reads. */
    static final long MAX_REQUEST_COST = 2 << 20;

    private static final int COMMAND_COST = 1024;
    private static final int SCRIPT_COST = 3072;

    /** The key that selects the primary. */
    final byte[] routingKey;

    final ProtocolCommand command;
    final @Nullable Script script;
    final List<byte[]> scriptKeys;
    final byte[][] args;
    /** Whether operations of this kind may be merged into one multi-key command. */
    final boolean mergeable;

    /** Whether it is sent before the other operations in its round trip. */
    boolean sendFirst;

    boolean sendAsking;
    boolean sendSource;
    private int expectedReplyBytes;
    private @Nullable Object reply;
    private @Nullable RuntimeException failure;

    private RedisOp(
            byte[] routingKey,
            ProtocolCommand command,
            @Nullable Script script,
            List<byte[]> scriptKeys,
            byte[][] args,
            boolean mergeable) {
        this.routingKey = routingKey;
        this.command = command;
        this.script = script;
        this.scriptKeys = scriptKeys;
        this.args = args;
        this.mergeable = mergeable;
    }

    /** Reads a string. A key of another type reads as null. */
    public static RedisOp get(byte[] key) {
        return new RedisOp(key, Command.MGET, null, List.of(), new byte[][] {key}, true);
    }

    public static RedisOp set(byte[] key, byte[] value, long ttlMillis) {
        return command(Command.SET, key, value, Bytes.of("PX"), Bytes.of(ttlMillis));
    }

    /** Runs a script that takes any number of keys, each with the same number of arguments and one reply. */
    public static RedisOp perKey(Script script, byte[] key, byte[]... args) {
        return perKeys(script, List.of(key), args);
    }

    /** As {@link #perKey}, where each operation has the same number of keys, all in one slot. */
    public static RedisOp perKeys(Script script, List<byte[]> keys, byte[]... args) {
        return new RedisOp(keys.getFirst(), Command.EVALSHA, script, keys, args, true);
    }

    /** Runs a script once, on keys of one slot. */
    public static RedisOp script(Script script, List<byte[]> keys, byte[]... args) {
        return new RedisOp(keys.getFirst(), Command.EVALSHA, script, keys, args, false);
    }

    /** Runs a command whose first argument is its key. */
    public static RedisOp command(ProtocolCommand command, byte[]... args) {
        return new RedisOp(args[0], command, null, List.of(), args, false);
    }

    /** Runs a command with no key, for {@link RedisRouter#executeOn}. */
    public static RedisOp keyless(ProtocolCommand command, byte[]... args) {
        return new RedisOp(Bytes.EMPTY, command, null, List.of(), args, false);
    }

    /** Notes that the reply may have this many bytes, so that few such operations share a round trip. */
    public RedisOp expectBytes(int bytes) {
        expectedReplyBytes = bytes;
        return this;
    }

    /** The share of a round trip that it takes: its bytes in both directions, and Redis's time as bytes. */
    long getCost() {
        long cost = (script == null ? COMMAND_COST : SCRIPT_COST) + (long) expectedReplyBytes;
        for (byte[] arg : args) {
            cost += arg.length;
        }
        return cost;
    }

    void complete(@Nullable Object result) {
        failure = result instanceof RuntimeException error ? error : null;
        reply = failure == null ? result : null;
    }

    /** A failed operation may or may not have run. */
    public boolean isFailed() {
        return failure != null;
    }

    @Nullable
    RuntimeException getFailure() {
        return failure;
    }

    /** Returns bytes, a Long or a list of replies; null if the reply is nil or the operation failed. */
    public @Nullable Object getReply() {
        return reply;
    }

    /** Returns the reply, or throws {@link UnavailableException} if the operation failed. */
    public @Nullable Object requireReply() {
        if (failure != null) {
            throw new UnavailableException("the Redis command failed: " + failure.getMessage());
        }
        return reply;
    }

    public long requireLong() {
        return (Long) requireNonNull(requireReply());
    }

    public List<?> requireList() {
        return (List<?>) requireNonNull(requireReply());
    }
}
