package io.tiercel.benchmarks.data;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** A database in memory, which counts its queries. */
public final class Rows implements Source {
    private final Catalog catalog;
    private final Map<Long, Long> versions = new ConcurrentHashMap<>();
    private final LongAdder queries = new LongAdder();
    private volatile Runnable afterRead = () -> {};

    public Rows() {
        this(Catalog.USUAL);
    }

    public Rows(Catalog catalog) {
        this.catalog = catalog;
    }

    /** Sets what a query does between reading and returning, such as stall. */
    public Rows afterRead(Runnable action) {
        afterRead = action;
        return this;
    }

    @Override
    public Product load(Long id) {
        return answer(current(id));
    }

    @Override
    public Map<Long, Product> loadAll(Set<Long> ids) {
        Map<Long, Product> products = new HashMap<>();
        ids.forEach(id -> products.put(id, current(id)));
        return answer(products);
    }

    private <T> T answer(T result) {
        queries.increment();
        afterRead.run();
        return result;
    }

    /** The row as it is now, with no query counted. */
    public Product current(Long id) {
        return catalog.product(id, versions.getOrDefault(id, 0L));
    }

    public void update(Long id) {
        versions.merge(id, 1L, Long::sum);
    }

    /** The queries since the last call. */
    public long takeQueries() {
        return queries.sumThenReset();
    }
}
