package io.tiercel.internal.l2;

import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.StorageMode;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.value.SchemaEvolution;
import io.tiercel.internal.value.ValueType;

/** What the parts of one cache's L2 share. */
public record RedisCacheContext<V>(
        CacheContext cache,
        RedisRouter redis,
        int chunkSize,
        ValueType<V> values,
        SchemaEvolution<V> evolution,
        EntryValidator validator,
        VersionRegistry.Registration registration) {
    public ChunkStore chunkStore() {
        return new ChunkStore(redis);
    }

    /** Whether the entry is a value that no loader can produce again. */
    boolean isOnlyCopy(EntryHeader header) {
        return cache.storageMode() == StorageMode.REDIS_ONLY && header.hasFlag(EntryHeader.PUT);
    }

    int getShape() {
        return validator.adjustShape(values.getShape());
    }
}
