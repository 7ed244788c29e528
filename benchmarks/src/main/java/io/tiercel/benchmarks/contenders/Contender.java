package io.tiercel.benchmarks.contenders;

import java.util.List;

/** Tiercel, and what a user would pick instead. */
public enum Contender {
    TIERCEL("Tiercel"),
    JETCACHE_JEDIS("JetCache, Jedis"),
    JETCACHE_LETTUCE("JetCache, Lettuce"),
    REDISSON("Redisson"),
    REDISSON_TUNED("Redisson, tuned"),
    RECIPE("Recipe");

    public static final List<Contender> ALL = List.of(values());
    public static final List<Contender> PEERS = ALL.subList(1, ALL.size());
    public static final List<Contender> JETCACHE = List.of(JETCACHE_JEDIS, JETCACHE_LETTUCE);
    public static final List<Contender> LIBRARIES = List.of(JETCACHE_JEDIS, JETCACHE_LETTUCE, REDISSON, REDISSON_TUNED);
    /** For workloads with no invalidation and no fault, in which Redisson's tuning changes nothing. */
    public static final List<Contender> READERS = List.of(TIERCEL, JETCACHE_JEDIS, JETCACHE_LETTUCE, REDISSON, RECIPE);

    private final String label;

    Contender(String label) {
        this.label = label;
    }

    /** Starts one application node, on the Redis at this loopback port. */
    public Node connect(int port) {
        return switch (this) {
            case TIERCEL -> new TiercelNode(port);
            case JETCACHE_JEDIS -> JetCacheNode.onJedis(port);
            case JETCACHE_LETTUCE -> JetCacheNode.onLettuce(port);
            case REDISSON -> new RedissonNode(port, false);
            case REDISSON_TUNED -> new RedissonNode(port, true);
            case RECIPE -> new RecipeNode(port);
        };
    }

    @Override
    public String toString() {
        return label;
    }
}
