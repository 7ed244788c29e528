package io.tiercel.internal.invalidation;

import io.tiercel.api.DistributedLock;
import io.tiercel.api.Invalidation;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.SparedPuts;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One write or transaction on one thread, with the commands that wait for its end. */
public final class WriteScope {
    /** Each mark is renewed every second, so a scope with this many marks whole caches from then on. */
    private static final int MAX_MARKS = 10_000;

    boolean selfCommitting;
    private final WriteScopes scopes;
    private final @Nullable WriteScope outer;
    private final @Nullable Object connection;
    private final Set<InvalidationCommand> commands = new LinkedHashSet<>();
    private final Set<InvalidationCommand> commandsOnRollback = new LinkedHashSet<>();
    private final Set<InvalidationCommand> markedClears = new HashSet<>();
    private final List<CrashMarks.Mark> marks = new ArrayList<>(1);
    private final Deque<DistributedLock.Held> locks = new ArrayDeque<>(0);
    private final Map<Object, Runnable> deferredWrites = new LinkedHashMap<>(0);
    private final List<Runnable> undoActions = new ArrayList<>(0);
    private boolean hasTagCommands;
    private boolean hasOutdatedMarks;

    WriteScope(WriteScopes scopes, @Nullable WriteScope outer, @Nullable Object connection) {
        this.scopes = scopes;
        this.outer = outer;
        this.connection = connection;
    }

    /** Adds commands for the end of the scope. Where the commit can come at any moment, it marks them now. */
    public void addCommands(List<InvalidationCommand> more) {
        List<InvalidationCommand> added = new ArrayList<>(more.size());
        for (InvalidationCommand command : more) {
            if (commands.add(command)) {
                added.add(command);
                hasTagCommands |= command.kind() == InvalidationCommand.Kind.TAG;
            }
        }
        if (connection == null) {
            createMark(added);
        } else if (selfCommitting) {
            commandsOnRollback.addAll(more);
            createMark(more);
        }
    }

    public void addCommandOnRollback(InvalidationCommand command) {
        commandsOnRollback.add(command);
    }

    private void createMark(List<InvalidationCommand> added) {
        Invalidator invalidator = scopes.invalidator;
        var widened = added.stream().map(invalidator.pending::widenSafely).filter(markedClears::add);
        marks.addAll(invalidator.createMark(marks.size() < MAX_MARKS ? added : widened.toList()));
    }

    /** Keeps the deferred command of this key, if there is one, from removing a value that is being put. */
    public void sparePut(InvalidationCommand command) {
        if (commands.remove(command)) {
            commands.add(command.withSparedPuts(SparedPuts.ALL));
            hasOutdatedMarks = true;
        }
    }

    public boolean hasCommand(InvalidationCommand command) {
        return commands.contains(command);
    }

    /** The writes of {@code owner} that wait for the end of the scope; null if there are none. */
    public @Nullable Runnable getDeferredWrites(Object owner) {
        Runnable writes = deferredWrites.get(owner);
        return writes == null && outer != null ? outer.getDeferredWrites(owner) : writes;
    }

    /** Runs {@code writes} once the scope's work has returned, and drops them if it throws. */
    public void deferWrites(Object owner, Runnable writes) {
        deferredWrites.put(owner, writes);
    }

    /** Runs {@code undo} if the nested work that is now running throws. */
    public void addUndoAction(Runnable undo) {
        undoActions.add(undo);
    }

    void runNested(Consumer<WriteScope> work) {
        int undoCount = undoActions.size();
        try {
            work.accept(this);
        } catch (RuntimeException | Error e) {
            while (undoActions.size() > undoCount) {
                undoActions.removeLast().run();
            }
            throw e;
        }
    }

    /** Keeps a lock until the commands have been sent. */
    public void holdLock(DistributedLock.Held lock) {
        locks.push(lock);
    }

    /** Whether this thread may have changed the key, so that no tier can be right for it. */
    public boolean mayHaveChanged(CacheContext cache, String id) {
        return (cache.tagged() && hasTagCommands)
                || commands.contains(InvalidationCommand.forKey(cache.name(), id))
                || commands.contains(InvalidationCommand.forCache(cache.name()))
                || (outer != null && outer.mayHaveChanged(cache, id));
    }

    public boolean isInTransaction() {
        return connection != null || (outer != null && outer.isInTransaction());
    }

    public boolean usesConnection(Object other) {
        return other.equals(connection) || (outer != null && outer.usesConnection(other));
    }

    /** Marks a transaction's commands, just before its commit, and returns them. */
    public List<InvalidationCommand> prepareCommit() {
        marks.addAll(scopes.invalidator.createMark(commands));
        return List.copyOf(commands);
    }

    public Invalidation end(boolean committed) {
        scopes.restoreScope(outer);
        try {
            Invalidation result = sendCommands(committed ? commands : commandsOnRollback);
            deferredWrites.values().forEach(Runnable::run);
            return result;
        } finally {
            releaseLocks();
        }
    }

    private Invalidation sendCommands(Set<InvalidationCommand> due) {
        if (!due.isEmpty()) {
            return scopes.invalidator.invalidate(List.copyOf(due), marks);
        }
        scopes.invalidator.invalidateLater(List.of(), marks);
        return Invalidation.DONE;
    }

    /**
     * Ends a scope whose write threw, and may have committed nevertheless. One that timed out may even commit later, so
     * its marks are left to expire, as a dead writer's are.
     */
    public void endAfterFailure(Throwable failure) {
        deferredWrites.clear();
        marks.forEach(CrashMarks.Mark::stopRenewing);
        if (hasOutdatedMarks) {
            // The scope's end removes the old marks, which would also delete the values that were put since.
            scopes.invalidator.createMark(commands).forEach(CrashMarks.Mark::stopRenewing);
        } else {
            marks.clear();
        }
        try {
            end(true);
        } catch (RuntimeException e) {
            failure.addSuppressed(e);
        }
    }

    private void releaseLocks() {
        RuntimeException failure = null;
        for (DistributedLock.Held lock : locks) {
            try {
                lock.close();
            } catch (RuntimeException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
