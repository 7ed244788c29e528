package io.tiercel.benchmarks.data;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The database behind a cache. Every id has a row. */
public interface Source {
    Product load(Long id);

    default Map<Long, Product> loadAll(Set<Long> ids) {
        Map<Long, Product> products = new HashMap<>();
        ids.forEach(id -> products.put(id, load(id)));
        return products;
    }
}
