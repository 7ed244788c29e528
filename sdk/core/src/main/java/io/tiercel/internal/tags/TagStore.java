package io.tiercel.internal.tags;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;

import io.tiercel.internal.format.CommandFormat;
import io.tiercel.internal.invalidation.InvalidationHandler;
import io.tiercel.internal.invalidation.Journal;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tags in Redis. An entry records the version of each of its tags, and is valid only while they all still match. There
 * is no index of entries that could be lost: a tag that Redis evicts invalidates its entries. A tag has two versions, for
 * put and for loaded entries, so that a second delete can change the latter alone.
 *
 * <p>A log of the latest invalidated tags fences the loads in flight. A tag's own key cannot: once evicted, it looks like
 * one that was never invalidated. The log knows how far back it reaches, so losing it only refuses fills. An invalidation
 * logs its tags and then changes their versions. A fill reads the versions and then checks the log. So the fill either
 * finds the log entry, or carries a version that is about to change.
 */
public record TagStore(RedisRouter redis, Journal journal) implements InvalidationHandler {
    /** How long an invalidated tag stays, so that a repeated invalidation can spare what was put since. */
    private static final byte[] MIN_TTL = Bytes.of(MINUTES.toMillis(10));

    private static final Script ACQUIRE = new Script("tag-acquire");
    private static final Script INVALIDATE = new Script("tag-invalidate");
    private static final Script LOG = new Script("tag-log");
    private static final Script CHECK = new Script("tag-check");
    private static final Pattern VERSIONS = Pattern.compile("(-?\\d{1,18}) (-?\\d{1,18})");

    public RedisOp createRead(String tag) {
        return RedisOp.get(getKey(tag));
    }

    /** Reads the tag's versions, creating them if needed, and keeps them for longer than {@code keepMillis}. */
    RedisOp createAcquire(String tag, long keepMillis) {
        long firstVersion = -1 - ThreadLocalRandom.current().nextLong(1L << 52);
        return RedisOp.perKey(ACQUIRE, getKey(tag), Bytes.of(firstVersion), Bytes.of(keepMillis + 1000));
    }

    /** The version in the reply to a read or an acquisition; null if the tag is missing. */
    public static @Nullable Long parseVersion(RedisOp op, boolean put) {
        var versions = VERSIONS.matcher(op.getReply() instanceof byte[] text ? Bytes.toText(text) : "");
        return versions.matches() ? Long.valueOf(versions.group(put ? 1 : 2)) : null;
    }

    @Override
    public Set<InvalidationCommand> executeCommands(List<InvalidationCommand> commands) {
        Set<InvalidationCommand> remaining = new HashSet<>();
        for (InvalidationCommand command : commands) {
            if (command.kind() == InvalidationCommand.Kind.TAG) {
                remaining.add(command);
            }
        }
        if (!remaining.isEmpty()) {
            List<String> tags = remaining.stream().map(InvalidationCommand::id).toList();
            if (redis.execute(createLogAppend(tags)).getReply() instanceof Long position) {
                remaining.removeAll(changeVersions(remaining, position));
            }
        }
        return remaining;
    }

    /** Returns the commands that Redis has executed. */
    private Set<InvalidationCommand> changeVersions(Set<InvalidationCommand> commands, long position) {
        Map<InvalidationCommand, RedisOp> ops = new HashMap<>();
        for (InvalidationCommand command : commands) {
            byte[] spared = command.sparesPuts() ? Bytes.of(command.sparedPuts().minWrittenAt() * 1000) : Bytes.EMPTY;
            byte[] line = Bytes.of(CommandFormat.formatLine(command.sparePutsSince(position / 1000)));
            byte[] key = getKey(command.id());
            ops.put(command, RedisOp.perKey(INVALIDATE, key, Bytes.of(position), spared, MIN_TTL, line));
        }
        redis.execute(List.copyOf(ops.values()));
        ops.values().removeIf(RedisOp::isFailed);
        // A replay spares put values if the tag has changed since this position.
        ops.forEach((command, op) -> journal.addCommand(command.sparePutsSince(position / 1000), op.requireLong()));
        return ops.keySet();
    }

    /** Logs the tags. The reply is the log's position: a time in microseconds, above every earlier one. */
    RedisOp createLogAppend(Collection<String> tags) {
        return RedisOp.perKey(LOG, redis.keys.getInternalKey("tag-log"), hashTags(tags));
    }

    /** The reply is 1 if none of the tags can have been invalidated after {@code position}. */
    RedisOp createLogCheck(long position, Collection<String> tags) {
        return RedisOp.perKey(CHECK, redis.keys.getInternalKey("tag-log"), Bytes.of(position), hashTags(tags));
    }

    /** Tags may be long. A collision only refuses a fill. */
    private static byte[] hashTags(Collection<String> tags) {
        return Bytes.of(
                tags.stream().map(tag -> Integer.toHexString(tag.hashCode())).collect(joining(" ")));
    }

    private byte[] getKey(String tag) {
        return redis.keys.getInternalKey("tag:" + tag);
    }
}
