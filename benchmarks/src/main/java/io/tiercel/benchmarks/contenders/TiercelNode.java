package io.tiercel.benchmarks.contenders;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.benchmarks.data.Product;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Tiercel with its default settings, and metrics on. */
public final class TiercelNode implements Node {
    private final CacheClient client;

    public TiercelNode(int port) {
        this.client = CacheClient.builder()
                .redis(Clients.uri(port))
                .meterRegistry(new SimpleMeterRegistry())
                .build();
    }

    /** For a benchmark that needs an option which {@link Setup} does not have. */
    public CacheBuilder<Long, Product> builder(Setup setup) {
        CacheBuilder<Long, Product> builder = client.cache("product:" + setup.name(), Long.class, Product.class)
                .ttl(Setup.TTL)
                .localSize(setup.localSize())
                .loader(setup.source()::load)
                .bulkLoader(setup.source()::loadAll);
        return setup.onlyHits() ? builder.shareValues() : builder;
    }

    @Override
    public Store open(Setup setup) {
        return new TiercelStore(builder(setup).build());
    }

    @Override
    public void close() {
        client.close();
    }

    private record TiercelStore(Cache<Long, Product> cache) implements Store {
        @Override
        public @Nullable Product get(Long id) {
            return cache.get(id);
        }

        @Override
        public Map<Long, Product> getAll(Set<Long> ids) {
            return cache.getAll(ids);
        }

        @Override
        public CompletableFuture<@Nullable Product> getAsync(Long id) {
            return cache.async().get(id);
        }

        @Override
        public void invalidate(Long id) {
            cache.invalidate(id);
        }

        @Override
        public void update(Long id, Runnable write) {
            cache.update(id, write::run);
        }

        @Override
        public long localSize() {
            return cache.stats().l1Size();
        }
    }
}
