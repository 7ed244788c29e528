package io.tiercel.testkit;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A server that runs as a child process in a directory of its own. */
final class LocalServer implements ServerControl {
    private final List<String> command;
    private final Path directory;
    private final String readyText;
    private volatile @Nullable ChildProcess process;
    private boolean discarded;

    /** Readiness is read from the server's own log: a probe of the port could be answered by another program. */
    LocalServer(List<String> command, Path directory, String readyText) {
        this.command = List.copyOf(command);
        this.directory = directory;
        this.readyText = readyText;
    }

    @Override
    public synchronized void start() {
        if (discarded) {
            throw new IllegalStateException("this server is closed: start a new one");
        }
        ChildProcess started =
                ChildProcess.start(command.get(0), new ProcessBuilder(command).directory(directory.toFile()));
        process = started;
        try {
            started.awaitLine(readyText, Waits.LIMIT);
        } catch (RuntimeException e) {
            started.kill();
            throw e;
        }
    }

    @Override
    public void kill() {
        ChildProcess current = process;
        if (current != null) {
            current.kill();
        }
    }

    @Override
    public void freeze() {
        running().freeze();
    }

    @Override
    public void thaw() {
        running().thaw();
    }

    private ChildProcess running() {
        ChildProcess current = process;
        if (current == null || !current.isAlive()) {
            throw new IllegalStateException("this server is not running: call restart() first");
        }
        return current;
    }

    @Override
    public boolean isRunning() {
        ChildProcess current = process;
        return current != null && current.isAlive();
    }

    @Override
    public synchronized void discard() {
        discarded = true;
        kill();
        Scratch.delete(directory);
    }
}
