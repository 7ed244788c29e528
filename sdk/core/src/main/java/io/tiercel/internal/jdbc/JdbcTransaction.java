package io.tiercel.internal.jdbc;

import io.tiercel.api.Invalidation;
import io.tiercel.api.Transaction;
import io.tiercel.internal.invalidation.WriteScope;
import io.tiercel.internal.invalidation.WriteScopes;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.InvalidationCommand;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A {@link WriteScope} that ends with a JDBC commit or rollback. */
public final class JdbcTransaction implements Transaction {
    private static final Checks CHECKS = new Checks("transaction");

    private final Connection connection;
    private final boolean previousAutoCommit;
    private final WriteScopes scopes;
    private final WriteScope scope;
    private final @Nullable Outbox outbox;
    private boolean ended;
    private boolean committed;
    private boolean closed;

    public JdbcTransaction(Connection connection, WriteScopes scopes, @Nullable Outbox outbox) throws SQLException {
        WriteScope outer = scopes.getCurrent();
        if (outer != null && outer.usesConnection(connection)) {
            throw CHECKS.rejectCall(
                    "connection already has an active Transaction; reuse it, or pass another connection to begin()");
        }
        this.connection = connection;
        this.previousAutoCommit = connection.getAutoCommit();
        connection.setAutoCommit(false);
        this.scopes = scopes;
        this.outbox = outbox;
        this.scope = scopes.openScope(connection);
    }

    /** Runs the work in a transaction on a connection of its own. */
    public static Invalidation runWork(DataSource database, Work work, WriteScopes scopes, @Nullable Outbox outbox) {
        CHECKS.requireNonNull("work", work);
        return CHECKS.callUserCode("the work or its commit", () -> {
            try (Connection connection = database.getConnection();
                    Transaction transaction = new JdbcTransaction(connection, scopes, outbox)) {
                work.run(connection);
                return transaction.commit();
            }
        });
    }

    @Override
    public Connection connection() {
        return connection;
    }

    @Override
    public Invalidation commit() throws SQLException {
        checkCurrent();
        List<InvalidationCommand> commands = scope.prepareCommit();
        List<String> rowIds = outbox == null ? List.of() : outbox.insertCommands(connection, commands);
        ended = true;
        try {
            connection.commit();
        } catch (SQLException | RuntimeException | Error e) {
            scope.endAfterFailure(e);
            throw e;
        }
        committed = true;
        Invalidation result = scope.end(true);
        if (outbox != null && result == Invalidation.DONE) {
            outbox.markDelivered(rowIds);
        }
        return result;
    }

    @Override
    public void close() throws SQLException {
        if (closed) {
            return;
        }
        if (!ended) {
            checkCurrent();
        }
        closed = true;
        try {
            // Restoring auto-commit would commit whatever is left.
            if (!committed) {
                connection.rollback();
            }
            connection.setAutoCommit(previousAutoCommit);
        } finally {
            if (!ended) {
                ended = true;
                scope.end(false);
            }
        }
    }

    private void checkCurrent() {
        if (ended || !scope.equals(scopes.getCurrent())) {
            String wrongOrder = "end it on the thread that began it, and after any that began inside it";
            throw CHECKS.rejectCall(ended ? "it has ended already" : wrongOrder);
        }
    }
}
