package io.tiercel.internal.client;

import static java.util.Objects.requireNonNull;

import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.key.IdDigests;
import io.tiercel.internal.l2.RedisEntryStore;
import io.tiercel.internal.l2.VersionRegistry;
import io.tiercel.internal.model.StorageMode;
import io.tiercel.internal.redisonly.IdMigration;
import io.tiercel.internal.redisonly.RedisOnlyAccess;
import org.jspecify.annotations.Nullable;

/** Attaches what a {@link StorageMode#REDIS_ONLY} cache needs to its L2. */
final class RedisOnlyWiring {
    private RedisOnlyWiring() {}

    /** {@code digests} is null unless the keys are strings. It reads what other nodes have recorded about the cache. */
    static <K, V> RedisOnlyAccess<K, V> createAccess(
            CacheFactory<K, V> factory, RedisEntryStore<K, V> store, @Nullable IdDigests digests) {
        CacheOptions<K, V> options = factory.options;
        RedisServices services = requireNonNull(factory.client.remote);
        Invalidator invalidator = services.invalidator;
        VersionRegistry registry = services.sender.versions.getRegistry(options.name);
        boolean holdsSessions = options.slidingLimit != null;
        IdMigration<K> migration = null;
        if (digests != null) {
            migration =
                    new IdMigration<>(factory.keyFactory, digests, store.context, services.sender, invalidator.pending);
            invalidator.dispatcher.addListener(options.name, migration::observeCommand);
            if ((holdsSessions && !options.plainIds) || registry.hasDigestIds()) {
                migration.announceDigests();
            }
        }
        var access = new RedisOnlyAccess<K, V>(store, invalidator, services.redisOnlyData, migration);
        invalidator.dispatcher.addListener(options.name, access::observeCommand);
        if (holdsSessions || registry.hasRedisOnlyValues()) {
            access.protectCache();
        }
        return access;
    }
}
