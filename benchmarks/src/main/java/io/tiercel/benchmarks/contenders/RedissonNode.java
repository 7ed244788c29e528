package io.tiercel.benchmarks.contenders;

import io.tiercel.benchmarks.data.Product;
import io.tiercel.benchmarks.data.Source;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RLocalCachedMap;
import org.redisson.api.RLock;
import org.redisson.api.RMap;
import org.redisson.api.RedissonClient;
import org.redisson.api.map.MapLoader;
import org.redisson.api.options.LocalCachedMapOptions;
import org.redisson.api.options.LocalCachedMapOptions.EvictionPolicy;
import org.redisson.api.options.LocalCachedMapOptions.ReconnectionStrategy;
import org.redisson.api.options.MapOptions;
import org.redisson.client.codec.Codec;
import org.redisson.client.codec.LongCodec;
import org.redisson.codec.CompositeCodec;
import org.redisson.codec.Kryo5Codec;

/**
 * Redisson's local cached map, with Kryo and no TTL to check. Its own L1 is faster than its Caffeine one, which has to
 * encode and hash each key. Tuned, it pings every second, empties L1 when it reconnects, and invalidates under the lock
 * that its loader takes.
 */
public final class RedissonNode implements Node {
    /** Plain numbers as keys, and Kryo for the values. */
    public static final Codec CODEC = new CompositeCodec(LongCodec.INSTANCE, new Kryo5Codec(), new Kryo5Codec());

    private final RedissonClient redisson;
    private final boolean tuned;

    RedissonNode(int port, boolean tuned) {
        this.redisson = Clients.redisson(port, tuned);
        this.tuned = tuned;
    }

    @Override
    public Store open(Setup setup) {
        String name = "product:" + setup.name();
        Loader loader = new Loader(setup.source());
        RMap<Long, Product> map = setup.localSize() == 0
                ? redisson.getMap(
                        MapOptions.<Long, Product>name(name).codec(CODEC).loader(loader))
                : redisson.getLocalCachedMap(LocalCachedMapOptions.<Long, Product>name(name)
                        .codec(CODEC)
                        .loader(loader)
                        .cacheSize(setup.localSize())
                        .evictionPolicy(setup.onlyHits() ? EvictionPolicy.NONE : EvictionPolicy.LRU)
                        .useObjectAsCacheKey(true)
                        .reconnectionStrategy(tuned ? ReconnectionStrategy.CLEAR : ReconnectionStrategy.NONE));
        return new RedissonStore(map, setup.source(), tuned);
    }

    @Override
    public void close() {
        Clients.close(redisson);
    }

    private record Loader(Source source) implements MapLoader<Long, Product> {
        @Override
        public Product load(Long id) {
            return source.load(id);
        }

        @Override
        public Iterable<Long> loadAllKeys() {
            return List.of();
        }
    }

    private record RedissonStore(RMap<Long, Product> map, Source source, boolean locks) implements Store {
        @Override
        public @Nullable Product get(Long id) {
            return map.get(id);
        }

        @Override
        public Map<Long, Product> getAll(Set<Long> ids) {
            return map.getAll(ids);
        }

        @Override
        public CompletableFuture<Product> getAsync(Long id) {
            return map.getAsync(id).toCompletableFuture();
        }

        @Override
        public void fill(Set<Long> ids) {
            map.putAll(source.loadAll(ids));
        }

        @Override
        public void invalidate(Long id) {
            if (!locks) {
                map.fastRemove(id);
                return;
            }
            RLock lock = map.getLock(id);
            lock.lock();
            try {
                map.fastRemove(id);
            } finally {
                lock.unlock();
            }
        }

        @Override
        public long localSize() {
            return map instanceof RLocalCachedMap<Long, Product> cached
                    ? cached.getCachedMap().size()
                    : 0;
        }
    }
}
