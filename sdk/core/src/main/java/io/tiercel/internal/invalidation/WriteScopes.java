package io.tiercel.internal.invalidation;

import io.tiercel.api.Invalidation;
import io.tiercel.internal.model.ClientState;
import io.tiercel.internal.model.InvalidationCommand;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the threads that are inside a database write. Such a thread may see uncommitted rows, so nothing that it loads
 * is cached or shared, and its invalidations wait until the rows are committed.
 */
public final class WriteScopes {
    public final Invalidator invalidator;
    private final ClientState clientState;

    /** Not a {@link ScopedValue}: {@code begin} and {@code commit} are separate calls. */
    @SuppressWarnings("ThreadLocalUsage") // One for each client.
    private final ThreadLocal<@Nullable WriteScope> current = new ThreadLocal<>();

    public WriteScopes(Invalidator invalidator, ClientState clientState) {
        this.invalidator = invalidator;
        this.clientState = clientState;
    }

    public @Nullable WriteScope getCurrent() {
        return clientState.isFastPathEnabled() ? null : current.get();
    }

    /**
     * Opens a scope on this thread.
     *
     * @param connection the connection whose commit Tiercel makes; null if the commit can come at any moment
     */
    public WriteScope openScope(@Nullable Object connection) {
        WriteScope scope = new WriteScope(this, current.get(), connection);
        clientState.addSlowPathReasons(1);
        current.set(scope);
        return scope;
    }

    void restoreScope(@Nullable WriteScope outer) {
        current.set(outer);
        clientState.addSlowPathReasons(-1);
    }

    /** Invalidates now, or at the end of this thread's scope. */
    public Invalidation invalidate(List<InvalidationCommand> commands) {
        invalidator.pending.requireCapacity(commands);
        return getCurrent() == null
                ? invalidator.invalidate(commands)
                : runInScope(scope -> scope.addCommands(commands));
    }

    /** Runs a write in this thread's scope, or in a new one that invalidates however the write ends. */
    public Invalidation runInScope(Consumer<WriteScope> write) {
        WriteScope outer = getCurrent();
        if (outer != null) {
            outer.runNested(write);
            return Invalidation.DEFERRED;
        }
        WriteScope scope = openScope(null);
        try {
            write.accept(scope);
        } catch (RuntimeException | Error e) {
            scope.endAfterFailure(e);
            throw e;
        }
        return scope.end(true);
    }

    /** As {@link #runInScope}, for a write that may commit by itself: its commands survive a transaction's rollback. */
    public Invalidation runSelfCommitting(Consumer<WriteScope> write) {
        return runInScope(scope -> {
            boolean previous = scope.selfCommitting;
            scope.selfCommitting = true;
            try {
                write.accept(scope);
            } finally {
                scope.selfCommitting = previous;
            }
        });
    }
}
