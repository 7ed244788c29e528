package io.tiercel.binlog;

import static io.tiercel.binlog.internal.cdc.Arguments.requireArgument;

import io.tiercel.binlog.internal.cdc.Arguments;
import io.tiercel.binlog.internal.cdc.InvalidationFeed;
import io.tiercel.binlog.internal.cdc.SqlStatement;
import io.tiercel.binlog.internal.cdc.TableName;
import java.time.Duration;

/**
 * Converts changes to invalidations, in batches. Add changes, call {@link #flush}, and advance the source's position
 * only after it has returned true. Adding a change is idempotent.
 *
 * <p>A feed is not thread-safe. Rules and the clear listener run on the calling thread. A method that sends
 * invalidations throws {@link IllegalStateException} inside a transaction or an update of the feed's client.
 */
public final class ChangeFeed {
    private final InvalidationFeed delegate;

    ChangeFeed(InvalidationFeed delegate) {
        this.delegate = delegate;
    }

    /** Returns whether a change to this table can invalidate an entry. Rows of other tables need not be decoded. */
    public boolean concerns(String schema, String table) {
        return delegate.isRelevant(toTableName(schema, table));
    }

    /**
     * Adds a changed row. If a rule throws, its caches are cleared and the exception does not propagate. A full batch
     * is sent without waiting for {@link #flush}.
     */
    public void add(RowChange change) {
        delegate.addChange(requireArgument("change", change));
    }

    /** Reports that unknown rows of this table changed. Its caches are cleared, and {@code reason} is logged. */
    public void unknownRows(String schema, String table, String reason) {
        delegate.clearTableCaches(toTableName(schema, table), requireArgument("reason", reason));
    }

    /** Reports that any row may have changed, as after a gap in the source. Every mapped cache is cleared. */
    public void unknownRows(String reason) {
        delegate.clearAllCaches(requireArgument("reason", reason));
    }

    /**
     * Adds a statement that the source delivered as text, such as {@code TRUNCATE}, {@code ALTER TABLE} or
     * {@code XA COMMIT}. The caches that it may affect are cleared.
     *
     * @param schema the statement's default schema, or an empty string
     */
    public void statement(String schema, String sql) {
        boolean _ = delegate.addStatement(
                SqlStatement.parse(requireArgument("schema", schema), requireArgument("sql", sql)));
    }

    /**
     * Sends the added changes, and returns whether every invalidation so far has reached Redis. While Redis is
     * unavailable the client keeps retrying, and this method blocks until the retries succeed, {@code wait} elapses or
     * the thread is interrupted. After a false result, call it again.
     *
     * @throws IllegalArgumentException if {@code wait} is negative or longer than 1 hour
     */
    public boolean flush(Duration wait) {
        return delegate.flush(Arguments.requireDuration("wait", wait, Duration.ZERO));
    }

    private static TableName toTableName(String schema, String table) {
        return new TableName(requireArgument("schema", schema), requireArgument("table", table));
    }
}
