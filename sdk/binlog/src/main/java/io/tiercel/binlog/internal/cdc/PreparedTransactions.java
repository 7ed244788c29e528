package io.tiercel.binlog.internal.cdc;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The invalidations of each prepared XA transaction. Its rows are logged at PREPARE, but loaders read the old rows
 * until COMMIT, which may be much later. Above {@link #MAX_WEIGHT}, the oldest transactions are dropped.
 */
final class PreparedTransactions {
    private static final int MAX_WEIGHT = 100_000;

    private final Map<String, InvalidationBatch> batchesByXid = new LinkedHashMap<>();
    private int totalWeight;

    void putBatch(String xid, InvalidationBatch batch) {
        InvalidationBatch _ = removeBatch(xid);
        batchesByXid.put(xid, batch);
        totalWeight += computeWeight(batch);
        for (Iterator<InvalidationBatch> oldestFirst = batchesByXid.values().iterator();
                totalWeight > MAX_WEIGHT;
                oldestFirst.remove()) {
            totalWeight -= computeWeight(oldestFirst.next());
        }
    }

    @Nullable
    InvalidationBatch removeBatch(String xid) {
        InvalidationBatch batch = batchesByXid.remove(xid);
        totalWeight -= batch == null ? 0 : computeWeight(batch);
        return batch;
    }

    /** An empty batch uses about as much memory as 10 keys. */
    private static int computeWeight(InvalidationBatch batch) {
        return 10 + batch.size();
    }
}
