package io.tiercel.binlog.internal.cdc;

import io.tiercel.api.Cache;
import io.tiercel.binlog.Row;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Computes the invalidations for one row of a table.
 *
 * @param caches the caches to clear if {@code action} fails or the rows are unknown
 */
public record InvalidationRule(List<Cache<?, ?>> caches, BiConsumer<Row, InvalidationBatch> action) {}
