package io.tiercel.internal.redisonly;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tiercel.api.UnavailableException;
import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.key.IdDigests;
import io.tiercel.internal.l2.RedisEntryStore;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.StorageMode;
import io.tiercel.internal.redis.RedisOnlyData;
import io.tiercel.internal.redis.RedisRouter;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the reads and writes of a {@link StorageMode#REDIS_ONLY} cache share: its protection, and waiting for Redis. */
public final class RedisOnlyAccess<K, V> {
    private static final Duration RETRY_PAUSE = Duration.ofMillis(10);

    final RedisEntryStore<K, V> store;
    final Invalidator invalidator;

    private final CacheContext context;
    private final RedisRouter redis;
    private final RedisOnlyData redisOnlyData;
    private final @Nullable IdMigration<K> migration;
    private volatile boolean holdsPutValues;

    public RedisOnlyAccess(
            RedisEntryStore<K, V> store,
            Invalidator invalidator,
            RedisOnlyData redisOnlyData,
            @Nullable IdMigration<K> migration) {
        this.store = store;
        this.invalidator = invalidator;
        this.context = store.context.cache();
        this.redis = store.context.redis();
        this.redisOnlyData = redisOnlyData;
        this.migration = migration;
    }

    /** A cache that is only read through its callers' loaders has nothing to lose, so protection starts with a write. */
    public void protectCache() {
        if (!holdsPutValues) {
            invalidator.pending.protectRedisOnlyCache(context);
            store.registration.recordRedisOnly();
            redisOnlyData.markPresent();
            holdsPutValues = true;
        }
    }

    boolean holdsPutValues() {
        return holdsPutValues;
    }

    /** Learns from other nodes' commands. Only a put replaces an entry of a cache that has no loader. */
    public void observeCommand(InvalidationCommand command) {
        if (command.kind() == InvalidationCommand.Kind.REPLACED) {
            protectCache();
        }
    }

    /** Waits until Redis is connected, and has executed this node's invalidations of the key, which would undo a write. */
    void requireWritable(CacheKey<K> key) {
        protectCache();
        long deadline = context.now() + RedisRouter.MAX_STALL_NANOS;
        while (!redis.isReachable(key.redisKey()) || invalidator.pending.isStale(context, key.id())) {
            awaitRetry(key, deadline);
        }
    }

    /** Waits until another attempt is worthwhile, or throws {@link UnavailableException} if it is not. */
    void awaitRetry(CacheKey<K> key, long deadline) {
        if (context.now() >= deadline || !redis.awaitReachable(key.redisKey())) {
            String cause = requireNonNullElse(
                    redis.getConnectionError(), "it refuses commands, or has not received this node's invalidations");
            throw context.checks()
                    .newUnavailableException("Redis cannot be used (" + cause
                            + "), and the cache has no writer or loader that keeps its values");
        }
        context.checks().runUserCode("the wait for Redis", () -> Thread.sleep(RETRY_PAUSE));
    }

    boolean mayHavePlainEntry(CacheKey<K> key) {
        return migration != null && IdDigests.isDigest(key.id());
    }

    /** Returns whether the key's plain id is now known to hold nothing. */
    boolean tryMigrateEntry(CacheKey<K> key) {
        return !mayHavePlainEntry(key) || requireNonNull(migration).moveEntry(key);
    }

    /** Makes one attempt to move the key's entry from its plain id, and waits for another if it returns false. */
    boolean migrateEntry(CacheKey<K> key, long deadline) {
        if (tryMigrateEntry(key)) {
            return true;
        }
        awaitRetry(key, deadline);
        return false;
    }

    /** Before a removal, which would otherwise uncover an entry under the plain id. */
    void requireMigrated(CacheKey<K> key) {
        long deadline = context.now() + RedisRouter.MAX_STALL_NANOS;
        for (boolean done = !mayHavePlainEntry(key); !done; ) {
            done = migrateEntry(key, deadline);
        }
    }

    /** The commands that a removal of {@code key} needs beside its own: one for the plain id, if that may still exist. */
    public List<InvalidationCommand> prepareRemoval(CacheKey<K> key) {
        return tryMigrateEntry(key)
                ? List.of()
                : List.of(InvalidationCommand.forKey(
                        context.name(), requireNonNull(migration).formatPlainId(key)));
    }
}
