package io.tiercel.internal.invalidation;

import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.redis.RedisOp;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A feature's part in executing commands in Redis. Every client has every handler, whichever caches it has open. */
public interface InvalidationHandler {
    /** Executes those of {@code commands} that concern it, before any entry is deleted. Returns those that failed. */
    Set<InvalidationCommand> executeCommands(List<InvalidationCommand> commands);

    /** Returns what to do along with the deletion of these keys of one cache, if anything. */
    default @Nullable KeyFollowUp prepareKeys(String cacheName, List<InvalidationCommand> commands) {
        return null;
    }

    /**
     * Work that depends on a read, which shares the round trip of the deletion.
     *
     * @param completion runs once {@code read} has its reply, and returns whether it succeeded
     */
    record KeyFollowUp(RedisOp read, BooleanSupplier completion) {}
}
