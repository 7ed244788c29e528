package io.tiercel.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tiercel.benchmarks.data.Product;
import io.tiercel.benchmarks.harness.Crowd;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.params.SetParams;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/**
 * What articles teach: Caffeine, Jedis and JSON, a Redisson lock with a second look, eviction by pub/sub, and a delayed
 * second delete. Its bulk read takes no lock, and it pipelines where it can.
 */
final class RecipeNode implements Node {
    private static final String CHANNEL = "recipe";
    private static final long SECOND_DELETE_MILLIS = 500;
    private static final ObjectReader READER = JsonMapper.shared().readerFor(Product.class);
    private static final ObjectWriter WRITER = JsonMapper.shared().writerFor(Product.class);

    private final RedisClient jedis;
    private final RedissonClient redisson;
    private final Map<String, Cache<Long, Product>> locals = new ConcurrentHashMap<>();
    private final ScheduledExecutorService timer = Executors.newScheduledThreadPool(16);
    private final ExecutorService workers = Clients.workers();
    private volatile @Nullable JedisPubSub subscription;

    RecipeNode(int port) {
        this.jedis = Clients.jedis(port);
        this.redisson = Clients.redisson(port, false);
        Thread listener = new Thread(this::listen, "recipe-listener");
        listener.setDaemon(true);
        listener.start();
    }

    private void listen() {
        while (!timer.isShutdown()) {
            JedisPubSub next = new JedisPubSub() {
                @Override
                public void onMessage(String channel, String key) {
                    int idAt = key.lastIndexOf(':') + 1;
                    Cache<Long, Product> local = locals.get(key.substring(0, idAt));
                    if (local != null) {
                        local.invalidate(Long.valueOf(key.substring(idAt)));
                    }
                }
            };
            subscription = next;
            try {
                jedis.subscribe(next, CHANNEL);
            } catch (JedisException disconnected) {
                Crowd.pause(Duration.ofMillis(100));
            }
        }
    }

    @Override
    public Store open(Setup setup) {
        return new RecipeStore(setup);
    }

    @Override
    public void close() {
        timer.shutdownNow();
        workers.shutdownNow();
        JedisPubSub last = subscription;
        try (jedis) {
            if (last != null && last.isSubscribed()) {
                last.unsubscribe();
            }
        } catch (JedisException disconnected) {
            // Then the listener has ended by itself.
        }
        Clients.close(redisson);
    }

    private final class RecipeStore implements Store {
        private final Setup setup;
        private final String prefix;
        private final @Nullable Cache<Long, Product> local;
        private final SetParams expiry = SetParams.setParams().px(Setup.TTL.toMillis());

        RecipeStore(Setup setup) {
            this.setup = setup;
            this.prefix = "product:" + setup.name() + ":";
            this.local = setup.localSize() == 0
                    ? null
                    : locals.computeIfAbsent(
                            prefix,
                            _ -> Caffeine.newBuilder()
                                    .maximumSize(setup.localSize())
                                    .expireAfterWrite(Setup.TTL)
                                    .build());
        }

        @Override
        public Product get(Long id) {
            Product held = held(id);
            return held != null ? held : hold(id, fetch(id));
        }

        private @Nullable Product held(Long id) {
            return local == null ? null : local.getIfPresent(id);
        }

        private Product hold(Long id, Product product) {
            if (local != null) {
                local.put(id, product);
            }
            return product;
        }

        private Product fetch(Long id) {
            byte[] key = key(id);
            byte[] json = jedis.get(key);
            if (json != null) {
                return READER.readValue(json);
            }
            RLock lock = redisson.getLock("lock:" + prefix + id);
            lock.lock();
            try {
                Product held = held(id);
                json = held == null ? jedis.get(key) : null;
                if (held != null || json != null) {
                    return held != null ? held : READER.readValue(json);
                }
                Product product = setup.source().load(id);
                jedis.set(key, WRITER.writeValueAsBytes(product), expiry);
                return product;
            } finally {
                lock.unlock();
            }
        }

        @Override
        public Map<Long, Product> getAll(Set<Long> ids) {
            Map<Long, Product> found = new HashMap<>(ids.size() * 2);
            List<Long> remote = new ArrayList<>();
            for (Long id : ids) {
                Product held = held(id);
                if (held == null) {
                    remote.add(id);
                } else {
                    found.put(id, held);
                }
            }
            List<byte[]> replies = remote.isEmpty()
                    ? List.of()
                    : jedis.mget(remote.stream().map(this::key).toArray(byte[][]::new));
            Set<Long> missing = new HashSet<>();
            for (int i = 0; i < remote.size(); i++) {
                if (replies.get(i) == null) {
                    missing.add(remote.get(i));
                } else {
                    found.put(remote.get(i), hold(remote.get(i), READER.readValue(replies.get(i))));
                }
            }
            if (!missing.isEmpty()) {
                try (AbstractPipeline pipeline = jedis.pipelined()) {
                    setup.source().loadAll(missing).forEach((id, product) -> {
                        pipeline.set(key(id), WRITER.writeValueAsBytes(product), expiry);
                        found.put(id, hold(id, product));
                    });
                }
            }
            return found;
        }

        @Override
        public CompletableFuture<Product> getAsync(Long id) {
            Product held = held(id);
            return held != null
                    ? CompletableFuture.completedFuture(held)
                    : CompletableFuture.supplyAsync(() -> hold(id, fetch(id)), workers);
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // The recipe has no retry.
        public void invalidate(Long id) {
            timer.schedule(() -> delete(id), SECOND_DELETE_MILLIS, MILLISECONDS);
            delete(id);
        }

        private void delete(Long id) {
            try (AbstractPipeline pipeline = jedis.pipelined()) {
                pipeline.del(key(id));
                pipeline.publish(CHANNEL, prefix + id);
            } finally {
                if (local != null) {
                    local.invalidate(id);
                }
            }
        }

        @Override
        public long localSize() {
            return local == null ? 0 : local.estimatedSize();
        }

        private byte[] key(Long id) {
            return (prefix + id).getBytes(UTF_8);
        }
    }
}
