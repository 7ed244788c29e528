package io.tiercel.internal.invalidation;

import static java.util.stream.Collectors.toMap;

import io.tiercel.internal.format.CommandFormat;
import io.tiercel.internal.l2.ChunkStore;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.redis.Primary;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import redis.clients.jedis.Protocol.Command;

/** Executes commands in Redis, for any cache, whether or not this node has it open, and adds them to the journal. */
public final class InvalidationSender {
    private static final Script DELETE = new Script("invalidate");
    private static final Script PUBLISH = new Script("publish");
    private static final byte[] MATCH = Bytes.of("MATCH");
    private static final byte[] COUNT = Bytes.of("COUNT");
    private static final Pattern ENTRY_KEY = Pattern.compile("([^:]+:[^:]+):v\\d+:");

    public final Journal journal = new Journal();
    public final VersionRegistries versions;
    final RedisRouter redis;
    final CrashMarks crashMarks;
    private final ChunkStore chunkStore;
    private final List<InvalidationHandler> handlers = new CopyOnWriteArrayList<>();

    private record Deletion(InvalidationCommand command, RedisOp op) {}

    public InvalidationSender(RedisRouter redis) {
        this.redis = redis;

        this.versions = new VersionRegistries(redis, journal);
        this.crashMarks = new CrashMarks(redis);
        this.chunkStore = new ChunkStore(redis);
    }

    public void addHandler(InvalidationHandler handler) {
        handlers.add(handler);
    }

    /**
     * Returns the commands that may not have been executed in full. {@code writes} go first, and are sent once. A server that connected
     * meanwhile may lack commands that the journal did not hold yet: then all are sent again.
     */
    Set<InvalidationCommand> sendCommands(List<RedisOp> writes, List<InvalidationCommand> commands) {
        if (commands.isEmpty()) {
            return Set.of();
        }
        for (int attempt = 0; attempt < 2; attempt++) {
            int connectionCount = journal.connectionCount.get();
            Set<InvalidationCommand> failed = executeCommands(attempt == 0 ? writes : List.of(), commands);
            if (journal.connectionCount.get() == connectionCount) {
                return failed;
            }
        }
        return Set.copyOf(commands);
    }

    private Set<InvalidationCommand> executeCommands(List<RedisOp> writes, List<InvalidationCommand> commands) {
        Set<InvalidationCommand> failed = new HashSet<>();
        handlers.forEach(handler -> failed.addAll(handler.executeCommands(commands)));
        Map<String, List<InvalidationCommand>> keysByCache = new HashMap<>();
        List<InvalidationCommand> clears = new ArrayList<>(0);
        for (InvalidationCommand command : commands) {
            if (command.kind() == InvalidationCommand.Kind.KEY) {
                keysByCache
                        .computeIfAbsent(command.cacheName(), _ -> new ArrayList<>())
                        .add(command);
            } else if (command.kind() == InvalidationCommand.Kind.CACHE) {
                clears.add(command);
            }
        }
        if (!clears.isEmpty() && !clearCaches(clears)) {
            failed.addAll(clears);
        }
        keysByCache.forEach((cacheName, batch) -> failed.addAll(deleteKeys(cacheName, writes, batch)));
        return failed;
    }

    /** One round trip, unless it shows a version that was not known, or a handler has more to do. Returns the failed. */
    private List<InvalidationCommand> deleteKeys(
            String cacheName, List<RedisOp> writes, List<InvalidationCommand> commands) {
        var registry = versions.getRegistry(cacheName);
        Set<Integer> knownVersions = registry.getKnownVersions();
        RedisOp versionRead = registry.createRead();
        List<RedisOp> reads = new ArrayList<>(List.of(versionRead));
        List<BooleanSupplier> completions = new ArrayList<>();
        for (InvalidationHandler handler : handlers) {
            var followUp = handler.prepareKeys(cacheName, commands);
            if (followUp != null) {
                reads.add(followUp.read());
                completions.add(followUp.completion());
            }
        }
        List<InvalidationCommand> failed = deleteEntries(writes, commands, knownVersions, reads);
        registry.mergeReply(versionRead);
        if (!knownVersions.containsAll(registry.getKnownVersions())) {
            Set<Integer> newVersions = new HashSet<>(registry.getKnownVersions());
            newVersions.removeAll(knownVersions);
            failed.addAll(deleteEntries(List.of(), commands, newVersions, List.of()));
        }
        boolean complete = !versionRead.isFailed();
        for (BooleanSupplier completion : completions) {
            complete = complete && completion.getAsBoolean();
        }
        return complete ? failed : commands;
    }

    private List<InvalidationCommand> deleteEntries(
            List<RedisOp> writes, List<InvalidationCommand> commands, Set<Integer> inVersions, List<RedisOp> reads) {
        List<Deletion> deletions = new ArrayList<>();
        List<RedisOp> ops = new ArrayList<>();
        for (InvalidationCommand command : commands) {
            byte[] line = Bytes.of(CommandFormat.formatLine(command));
            for (int version : inVersions) {
                ops.add(createDelete(
                        redis.keys.getEntryKey(command.cacheName(), version, command.id()), line, command));
                deletions.add(new Deletion(command, ops.getLast()));
            }
        }
        ops.addAll(reads);
        redis.executeInOrder(writes, ops);
        List<InvalidationCommand> failed = new ArrayList<>();

        for (Deletion deletion : deletions) {
            if (deletion.op.isFailed()) {
                failed.add(deletion.command);
            } else {
                journal.addCommand(deletion.command, chunkStore.deleteOrphans(deletion.op));
            }
        }

        return failed;
    }

    private static RedisOp createDelete(byte[] key, byte[] line, InvalidationCommand command) {
        byte[] spared = command.sparesPuts() ? Bytes.of(command.sparedPuts().minWrittenAt()) : Bytes.EMPTY;
        return RedisOp.perKey(DELETE, key, line, spared);
    }

    /**
     * SCAN finds every key that exists throughout, and a load in flight has its lease there. On Cluster a key can move
     * from a primary that is yet to be scanned to one that is done, so there are two passes.
     */
    private boolean clearCaches(List<InvalidationCommand> commands) {
        Map<String, InvalidationCommand> commandsByCache = commands.stream()
                .collect(toMap(
                        InvalidationCommand::cacheName,
                        command -> command,
                        (first, second) ->
                                first.withSparedPuts(first.sparedPuts().intersect(second.sparedPuts()))));
        boolean complete = !redis.getPrimaries().isEmpty();
        for (int pass = redis.isCluster() ? 2 : 1; pass > 0; pass--) {
            for (Primary primary : redis.getPrimaries()) {
                complete &= clearPrimary(primary, commandsByCache);
            }
        }
        for (InvalidationCommand command : commandsByCache.values()) {
            RedisOp publish = publishCommand(command);
            complete &= !publish.isFailed();
            if (!publish.isFailed()) {
                journal.addCommand(command, publish.requireLong());
            }
        }
        return complete;
    }

    /** Sends a command to every node, and deletes nothing in Redis. */
    public RedisOp publishCommand(InvalidationCommand command) {
        List<byte[]> routingKey = List.of(redis.keys.getInternalKey(command.cacheName()));
        return redis.execute(RedisOp.script(PUBLISH, routingKey, Bytes.of(CommandFormat.formatLine(command))));
    }

    /** One scan serves all the caches. */
    private boolean clearPrimary(Primary primary, Map<String, InvalidationCommand> commandsByCache) {
        // Neither a key prefix nor a cache name can hold a character that is special in a pattern.
        String prefix = commandsByCache.size() == 1
                ? redis.keys.getEntryPrefix(commandsByCache.keySet().iterator().next())
                : redis.keys.prefix();
        byte[] cursor = Bytes.of(0);
        do {
            RedisOp scan = RedisOp.keyless(Command.SCAN, cursor, MATCH, Bytes.of(prefix + "*"), COUNT, Bytes.of(1000));
            if (redis.executeOn(primary, scan).isFailed()) {
                return false;
            }
            cursor = (byte[]) scan.requireList().getFirst();
            List<RedisOp> ops = new ArrayList<>();
            for (Object key : (List<?>) scan.requireList().get(1)) {
                var name = ENTRY_KEY.matcher(
                        Bytes.toText(key).substring(redis.keys.prefix().length()));
                InvalidationCommand command = name.lookingAt() ? commandsByCache.get(name.group(1)) : null;
                if (command != null) {
                    ops.add(createDelete((byte[]) key, Bytes.EMPTY, command));
                }
            }
            redis.execute(ops);
            if (ops.stream().anyMatch(RedisOp::isFailed)) {
                return false;
            }
            ops.forEach(chunkStore::deleteOrphans);
        } while (!Bytes.toText(cursor).equals("0"));
        return true;
    }
}
