package io.tiercel.internal.redis;

import io.tiercel.internal.model.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.args.Rawable;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisNoScriptException;

/**
 * One connection, used by one thread at a time, that sends a batch of operations in one round trip. Any I/O failure
 * closes it permanently, so a late reply can never reach another caller.
 */
final class PipelinedConnection {
    /** Bounds the size of a command, and thus the time for which it blocks Redis. */
    private static final int MAX_KEYS_PER_COMMAND = 256;

    private final Connection connection;
    private final byte[] channel;
    private final byte[] nodeId;
    private final boolean cluster;
    private volatile boolean closed;
    private volatile boolean sending;
    private final AtomicLong sentCommandCount = new AtomicLong();
    private long sentCountAtLastCheck = -1;

    PipelinedConnection(Connection connection, byte[] channel, ConnectionContext context) {
        this.connection = connection;
        this.channel = channel;
        this.nodeId = Bytes.of(context.nodeId());
        this.cluster = context.isCluster();
    }

    /** Completes every operation with its reply or Redis's error. Operations may run in any order. */
    void execute(List<RedisOp> ops) {
        List<List<RedisOp>> commands = ops.size() == 1 ? List.of(ops) : mergeOps(ops);
        long sentCountBefore = sentCommandCount.getPlain();
        sending = true;
        for (List<RedisOp> command : commands) {
            if (command.getFirst().sendAsking) {
                sendCommand(new CommandArguments(Command.ASKING));
            }
            sendCommand(buildArguments(command));
        }
        ensureOpen();
        connection.getMany(0); // Jedis's only public flush.
        sending = false;
        int replyCount = (int) (sentCommandCount.getPlain() - sentCountBefore);
        var replies = connection.getMany(replyCount).iterator();
        List<RedisOp> noScriptOps = new ArrayList<>(0);
        for (List<RedisOp> command : commands) {
            if (command.getFirst().sendAsking) {
                replies.next();
            }
            completeOps(command, replies.next(), noScriptOps);
        }
        if (!noScriptOps.isEmpty()) {
            execute(noScriptOps);
        }
    }

    private void sendCommand(CommandArguments arguments) {
        ensureOpen();
        connection.sendCommand(arguments);
        sentCommandCount.lazySet(sentCommandCount.getPlain() + 1);
    }

    // Otherwise Jedis would silently open a new socket, without AUTH or SELECT.
    private void ensureOpen() {
        if (closed) {
            throw new JedisConnectionException("the connection was closed");
        }
    }

    private static void completeOps(List<RedisOp> command, @Nullable Object reply, List<RedisOp> noScriptOps) {
        for (int i = 0; i < command.size(); i++) {
            RedisOp op = command.get(i);
            if (reply instanceof JedisNoScriptException && !op.sendSource) {
                op.sendSource = true;
                noScriptOps.add(op);
            } else {
                op.complete(op.mergeable && reply instanceof List<?> values ? values.get(i) : reply);
            }
        }
    }

    /** Merges nothing on Cluster, where a command takes keys of one slot and fails entirely while that slot migrates. */
    private List<List<RedisOp>> mergeOps(List<RedisOp> ops) {
        List<List<RedisOp>> commands = new ArrayList<>();
        int firstOpCount = 0;
        Map<@Nullable Script, List<RedisOp>> openCommands = new HashMap<>(4);
        for (RedisOp op : ops) {
            if (cluster || !op.mergeable) {
                commands.add(op.sendFirst ? firstOpCount++ : commands.size(), List.of(op));
                continue;
            }
            List<RedisOp> command = openCommands.get(op.script);
            if (command == null || command.size() == MAX_KEYS_PER_COMMAND) {
                command = new ArrayList<>();
                openCommands.put(op.script, command);
                commands.add(op.sendFirst ? firstOpCount++ : commands.size(), command);
            }
            command.add(op);
        }
        return commands;
    }

    private CommandArguments buildArguments(List<RedisOp> command) {
        RedisOp first = command.getFirst();
        CommandArguments arguments = new CommandArguments(first.sendSource ? Command.EVAL : first.command);
        if (first.script != null) {
            arguments.add(new RawArgument(first.sendSource ? first.script.source : first.script.sha));
            arguments.add(first.scriptKeys.size() * command.size());
            for (RedisOp op : command) {
                for (byte[] key : op.scriptKeys) {
                    arguments.add(new RawArgument(key));
                }
            }
            arguments.add(new RawArgument(channel)).add(new RawArgument(nodeId));
        }
        for (RedisOp op : command) {
            for (byte[] arg : op.args) {
                arguments.add(new RawArgument(arg));
            }
        }
        return arguments;
    }

    /** Avoids the copy that {@code CommandArguments.add(byte[])} makes. */
    @SuppressWarnings("ArrayRecordComponent")
    private record RawArgument(byte[] getRaw) implements Rawable {}

    /** Returns whether a write has made no progress since the last call. Sockets have no write timeout. */
    boolean isWriteStalled() {
        long sentCount = sending ? sentCommandCount.get() : -1;
        boolean stalled = sentCount >= 0 && sentCount == sentCountAtLastCheck;
        sentCountAtLastCheck = sentCount;
        return stalled;
    }

    void close() {
        closed = true;
        abort(connection);
    }

    /** Closes without flushing, which could block. */
    static void abort(Connection connection) {
        try {
            connection.forceDisconnect();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
