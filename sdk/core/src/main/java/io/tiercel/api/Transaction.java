package io.tiercel.api;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * A JDBC transaction that defers its thread's invalidations, in every cache of the client, until it commits. It is a
 * {@linkplain Cache##scopes write scope}: the thread's loads are neither cached nor shared, and the keys that it has
 * invalidated are read from the loader.
 *
 * <p>It is not thread-safe. Use it in try-with-resources on the thread that began it, and end nested transactions
 * first. The locks that strong caches acquire for its updates are held until it ends.
 */
public interface Transaction extends AutoCloseable {
    /**
     * Returns the connection, with auto-commit disabled. Commit through {@link #commit()}, never through the
     * connection.
     */
    Connection connection();

    /**
     * Commits the connection, ends the write scope, and sends the deferred invalidations. The commit and the
     * invalidations are not atomic; if this process dies in between, another node sends them.
     *
     * @return {@link Invalidation#DONE} or {@link Invalidation#QUEUED}
     * @throws SQLException if the commit fails; it may still have succeeded, so the invalidations are sent. Also if the
     *     insert into the outbox fails; nothing is then committed, and {@link #close()} rolls back.
     * @throws CacheException after the commit, if the lock of a strong cache was lost
     * @throws IllegalStateException if the transaction has ended, belongs to another thread, or has an active nested
     *     scope
     */
    Invalidation commit() throws SQLException;

    /**
     * Rolls back unless {@link #commit()} has succeeded, restores the auto-commit mode, and leaves the connection open.
     * A rollback discards the deferred invalidations, except those of {@link Cache#update}, of a cache's writer and of
     * {@link io.tiercel.CacheClient#invalidateAfter}, which may have committed independently. A second call has no effect.
     *
     * @throws SQLException if the rollback or the restoration fails; the write scope still ends
     * @throws IllegalStateException if the transaction is active, and belongs to another thread or has an active nested
     *     scope; it stays active
     */
    @Override
    void close() throws SQLException;

    /** The statements of a transaction. */
    @FunctionalInterface
    interface Work {
        /**
         * Runs the statements, on the thread that called {@link io.tiercel.CacheClient#transaction}. It must not commit
         * or close {@code connection}.
         *
         * @throws Exception to roll the transaction back
         */
        void run(Connection connection) throws Exception;
    }
}
