package io.tiercel.internal.bloom;

import static java.util.stream.Gatherers.windowFixed;

import io.tiercel.api.CacheException;
import io.tiercel.internal.invalidation.InvalidationHandler;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.RedissonProvider;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import redis.clients.jedis.Protocol.Command;

/**
 * The Bloom filters in Redis, by cache name. A pointer names a cache's current filter and the one being built. Every
 * invalidation reads it, on any node and after the database write, and adds its ids to both.
 */
public record SharedFilterStore(RedisRouter redis, RedissonProvider redisson) implements InvalidationHandler {
    static final String NO_FILTER = "-";
    static final int IDS_PER_CALL = 500;
    private static final Pattern POINTER = Pattern.compile("(\\S+) (\\S+)");

    /** A clear names no ids, so it may stand for inserts that no filter holds. */
    static boolean mayHideInserts(InvalidationCommand command) {
        return command.kind() == InvalidationCommand.Kind.CACHE && command.announcesChange();
    }

    byte[] getPointerKey(String cacheName) {
        return redis.keys.getInternalKey("bloom:" + cacheName);
    }

    /** The ids of the current and of the next filter, from the reply to a read of the pointer. */
    static List<String> parseGenerations(RedisOp read) {
        var pointer = POINTER.matcher(read.getReply() instanceof byte[] text ? Bytes.toText(text) : "");
        return pointer.matches() ? List.of(pointer.group(1), pointer.group(2)) : List.of(NO_FILTER, NO_FILTER);
    }

    RBloomFilter<String> getFilter(RedissonClient client, String generation) {
        return client.getBloomFilter(getFilterKey(generation), StringCodec.INSTANCE);
    }

    String getFilterKey(String generation) {
        return redis.keys.getNamespace() + "bloom:{" + generation + "}";
    }

    /** Disables the filter of each cache that is cleared, until it is rebuilt. */
    @Override
    public Set<InvalidationCommand> executeCommands(List<InvalidationCommand> commands) {
        Set<InvalidationCommand> failed = new HashSet<>();
        for (InvalidationCommand command : commands) {
            if (mayHideInserts(command) && !disableFilter(command.cacheName())) {
                failed.add(command);
            }
        }
        return failed;
    }

    @Override
    public KeyFollowUp prepareKeys(String cacheName, List<InvalidationCommand> commands) {
        RedisOp read = RedisOp.get(getPointerKey(cacheName));
        return new KeyFollowUp(
                read, () -> read.getReply() == null ? !read.isFailed() : addKeys(cacheName, read, commands));
    }

    /** Returns whether no filter can now hide these keys. One that does not accept them is disabled. */
    private boolean addKeys(String cacheName, RedisOp pointer, List<InvalidationCommand> commands) {
        List<String> ids = commands.stream()
                .filter(InvalidationCommand::announcesChange)
                .map(InvalidationCommand::id)
                .toList();
        try {
            for (String generation : parseGenerations(pointer)) {
                if (!generation.equals(NO_FILTER) && !ids.isEmpty()) {
                    addIds(getFilter(redisson.getUninterruptibly(), generation), ids.stream());
                }
            }
            return true;
        } catch (CacheException _) {
            return disableFilter(cacheName);
        }
    }

    void addIds(RBloomFilter<String> filter, Stream<String> ids) {
        ids.sequential()
                .gather(windowFixed(IDS_PER_CALL))
                .forEachOrdered(batch -> redisson.awaitUninterruptibly(filter.addAsync(batch)));
    }

    private boolean disableFilter(String cacheName) {
        return !redis.execute(RedisOp.command(Command.UNLINK, getPointerKey(cacheName)))
                .isFailed();
    }
}
