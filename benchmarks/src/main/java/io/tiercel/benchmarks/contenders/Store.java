package io.tiercel.benchmarks.contenders;

import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.Product;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One node's read-through cache. */
public interface Store {
    @Nullable
    Product get(Long id);

    Map<Long, Product> getAll(Set<Long> ids);

    CompletableFuture<? extends @Nullable Product> getAsync(Long id);

    void invalidate(Long id);

    /** The entries in L1 now. */
    long localSize();

    /** Writes to the database and keeps the cache right, in the way that the contender recommends. */
    default void update(Long id, Runnable write) {
        write.run();
        invalidate(id);
    }

    /** Brings these rows into Redis, by the quickest way. */
    default void fill(Set<Long> ids) {
        getAll(ids);
    }

    /** Brings the first rows into Redis. */
    default Store filled(int count, int batch) {
        for (int from = 0; from < count; from += batch) {
            fill(Keys.range(from, Math.min(batch, count - from)));
        }
        return this;
    }

    /** As {@link #get}, and throws unless the value is the key's. */
    default Product read(Long id) {
        return Product.check(id, get(id));
    }

    default Map<Long, Product> readAll(Set<Long> ids) {
        Map<Long, Product> found = getAll(ids);
        ids.forEach(id -> Product.check(id, found.get(id)));
        return found;
    }
}
