package io.tiercel.benchmarks.contenders;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.alicp.jetcache.Cache;
import com.alicp.jetcache.CacheBuilder;
import com.alicp.jetcache.CacheGetResult;
import com.alicp.jetcache.CacheUtil;
import com.alicp.jetcache.CacheValueHolder;
import com.alicp.jetcache.MultiLevelCache;
import com.alicp.jetcache.SimpleCacheManager;
import com.alicp.jetcache.anno.CacheConsts;
import com.alicp.jetcache.anno.CacheType;
import com.alicp.jetcache.embedded.CaffeineCacheBuilder;
import com.alicp.jetcache.external.AbstractExternalCache;
import com.alicp.jetcache.external.ExternalCacheBuilder;
import com.alicp.jetcache.redis.RedisCacheBuilder;
import com.alicp.jetcache.redis.lettuce.JetCacheCodec;
import com.alicp.jetcache.redis.lettuce.LettuceConnectionManager;
import com.alicp.jetcache.redis.lettuce.RedisLettuceCacheBuilder;
import com.alicp.jetcache.support.Kryo5ValueDecoder;
import com.alicp.jetcache.support.Kryo5ValueEncoder;
import com.alicp.jetcache.template.CacheBuilderTemplate;
import com.alicp.jetcache.template.NotifyMonitorInstaller;
import com.alicp.jetcache.template.QuickConfig;
import io.lettuce.core.RedisClient;
import io.tiercel.benchmarks.data.Product;
import io.tiercel.benchmarks.data.Source;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.params.SetParams;

/** JetCache over Caffeine, with Kryo, its in-process stampede protection, and L1 kept in step by its broadcast. */
final class JetCacheNode implements Node {
    private final SimpleCacheManager manager = new SimpleCacheManager();
    private final ExecutorService workers = Clients.workers();
    /** Null on Lettuce. */
    private final @Nullable UnifiedJedis jedis;

    private final Runnable disconnect;

    @SuppressWarnings("unchecked") // The template takes its builders as generic varargs.
    private JetCacheNode(ExternalCacheBuilder<?> remote, @Nullable UnifiedJedis jedis, Runnable disconnect) {
        this.jedis = jedis;
        this.disconnect = disconnect;
        remote.setValueEncoder(Kryo5ValueEncoder.INSTANCE);
        remote.setValueDecoder(Kryo5ValueDecoder.INSTANCE);
        remote.setBroadcastChannel("jetcache");
        CacheBuilderTemplate template = new CacheBuilderTemplate(
                true,
                Map.<String, CacheBuilder>of(
                        CacheConsts.DEFAULT_AREA, CaffeineCacheBuilder.createCaffeineCacheBuilder()),
                Map.<String, CacheBuilder>of(CacheConsts.DEFAULT_AREA, remote));
        // Without Spring, nothing else installs it, and L1 would never hear of a change.
        template.getCacheMonitorInstallers().add(new NotifyMonitorInstaller(area -> template.getCacheBuilder(1, area)));
        manager.setCacheBuilderTemplate(template);
    }

    static Node onJedis(int port) {
        UnifiedJedis jedis = Clients.jedis(port);
        return new JetCacheNode(RedisCacheBuilder.createRedisCacheBuilder().jedis(jedis), jedis, jedis::close);
    }

    @SuppressWarnings("unchecked") // JetCacheCodec is untyped.
    static Node onLettuce(int port) {
        RedisClient client = RedisClient.create(Clients.uri(port));
        return new JetCacheNode(
                RedisLettuceCacheBuilder.createRedisLettuceCacheBuilder()
                        .redisClient(client)
                        .pubSubConnection(client.connectPubSub(new JetCacheCodec())),
                null,
                () -> {
                    LettuceConnectionManager.defaultManager().removeAndClose(client);
                    client.shutdown(0, 2, SECONDS);
                });
    }

    @Override
    public Store open(Setup setup) {
        return new JetCacheStore(
                manager.getOrCreateCache(QuickConfig.newBuilder("product:" + setup.name() + ":")
                        .cacheType(setup.localSize() == 0 ? CacheType.REMOTE : CacheType.BOTH)
                        .localLimit(setup.localSize())
                        .expire(Setup.TTL)
                        .syncLocal(true)
                        .<Long, Product>loader(setup.source()::load)
                        .build()),
                setup.source());
    }

    @Override
    public void close() {
        workers.shutdownNow();
        manager.close();
        disconnect.run();
    }

    private final class JetCacheStore implements Store {
        private final Cache<Long, Product> cache;
        private final @Nullable Cache<Long, Product> local;
        private final Cache<Long, Product> remote;
        private final Cache<Long, Product> levels;
        private final Source source;

        @SuppressWarnings("unchecked") // JetCache hands out its levels untyped.
        JetCacheStore(Cache<Long, Product> cache, Source source) {
            this.cache = cache;
            this.source = source;
            this.levels = (Cache<Long, Product>) CacheUtil.getAbstractCache(cache);
            Cache<Long, Product>[] each = levels instanceof MultiLevelCache<?, ?> both ? both.caches() : null;
            this.local = each == null ? null : each[0];
            this.remote = each == null ? levels : each[1];
        }

        @Override
        public @Nullable Product get(Long id) {
            return cache.get(id);
        }

        /** With stampede protection on, its own {@code getAll} loads key by key. This is what it does with it off. */
        @Override
        public Map<Long, Product> getAll(Set<Long> ids) {
            Map<Long, Product> found = levels.getAll(ids);
            if (found.size() < ids.size()) {
                Set<Long> missing = new HashSet<>(ids);
                missing.removeAll(found.keySet());
                Map<Long, Product> loaded = source.loadAll(missing);
                putAll(loaded);
                found.putAll(loaded);
            }
            return found;
        }

        /** On Jedis its own {@code putAll} needs a class that Jedis 8 has dropped, so this sends the same pipeline. */
        private void putAll(Map<Long, Product> products) {
            if (jedis == null) {
                levels.putAll(products);
                return;
            }
            long ttl = Setup.TTL.toMillis();
            try (AbstractPipeline pipeline = jedis.pipelined()) {
                products.forEach((id, product) -> pipeline.set(
                        ((AbstractExternalCache<Long, Product>) remote).buildKey(id),
                        Kryo5ValueEncoder.INSTANCE.apply(new CacheValueHolder<>(product, ttl)),
                        SetParams.setParams().px(ttl)));
            }
            if (local != null) {
                local.putAll(products);
            }
        }

        /** A two-level cache blocks even in its {@code GET}, so this goes to each level by itself. */
        @Override
        public CompletableFuture<? extends @Nullable Product> getAsync(Long id) {
            Product held = local == null ? null : local.get(id);
            if (held != null) {
                return completedFuture(held);
            } else if (jedis != null) {
                return load(id);
            }
            CacheGetResult<Product> result = remote.GET(id);
            return result.future().toCompletableFuture().thenCompose(_ -> {
                if (result.isSuccess() && local != null) {
                    local.put(id, result.getValue());
                }
                return result.isSuccess() ? completedFuture(result.getValue()) : load(id);
            });
        }

        private CompletableFuture<Product> load(Long id) {
            return CompletableFuture.supplyAsync(() -> cache.get(id), workers);
        }

        @Override
        public void invalidate(Long id) {
            cache.remove(id);
        }

        @Override
        public long localSize() {
            return local == null
                    ? 0
                    : local.unwrap(com.github.benmanes.caffeine.cache.Cache.class)
                            .estimatedSize();
        }
    }
}
