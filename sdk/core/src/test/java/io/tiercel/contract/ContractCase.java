package io.tiercel.contract;

/**
 * One configuration of a cache and of its callers. Each component is a dimension of the matrix, so a new enum or boolean
 * component adds one. The first value of each dimension conflicts with no other value.
 */
record ContractCase(
        Topology topology,
        boolean l1,
        boolean tags,
        BloomFilterKind bloomFilter,
        boolean chunked,
        WritePolicy writePolicy,
        boolean sliding,
        boolean strong,
        boolean keyMapper,
        LoaderKind loader,
        CallStyle callStyle,
        ThreadKind threads) {
    enum Topology {
        STANDALONE,
        SENTINEL,
        CLUSTER,
        NO_REDIS
    }

    enum BloomFilterKind {
        NONE,
        LOCAL,
        SHARED
    }

    enum WritePolicy {
        CACHE_ONLY,
        WRITE_THROUGH,
        WRITE_BEHIND
    }

    enum LoaderKind {
        SINGLE,
        BULK
    }

    enum CallStyle {
        SINGLE,
        BULK,
        ASYNC
    }

    enum ThreadKind {
        PLATFORM,
        VIRTUAL
    }

    /** Whether {@code build()} accepts these options. */
    boolean isValid() {
        boolean requiresRedis = strong || isWriteBehind() || bloomFilter == BloomFilterKind.SHARED;
        return (hasRedis() || !requiresRedis)
                && !(isWriteBehind() && (keyMapper || hasBloomFilter()))
                && !(strong && (l1 || isWriteBehind() || hasBloomFilter() || sliding));
    }

    boolean hasRedis() {
        return topology != Topology.NO_REDIS;
    }

    /** Whether any tier stores entries. With none, every read that joins no in-flight load calls the loader. */
    boolean hasStorage() {
        return l1 || hasRedis();
    }

    boolean hasBloomFilter() {
        return bloomFilter != BloomFilterKind.NONE;
    }

    boolean isCacheOnly() {
        return writePolicy == WritePolicy.CACHE_ONLY;
    }

    boolean isWriteThrough() {
        return writePolicy == WritePolicy.WRITE_THROUGH;
    }

    boolean isWriteBehind() {
        return writePolicy == WritePolicy.WRITE_BEHIND;
    }

    boolean acceptsCacheOnlyPut() {
        return isCacheOnly() && hasStorage() && !strong && !hasBloomFilter();
    }

    Thread.Builder newThreadBuilder() {
        return switch (threads) {
            case PLATFORM -> Thread.ofPlatform().daemon();
            case VIRTUAL -> Thread.ofVirtual();
        };
    }
}
