package io.tiercel.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** A process that ends with this JVM, and whose output can be awaited line by line. */
final class ChildProcess {
    private static final int MAX_UNREAD_LINES = 100_000;
    private static final int RECENT_LINES = 40;

    private final String name;
    private final Process process;
    private final Deque<String> unread = new ArrayDeque<>();
    private final Deque<String> recent = new ArrayDeque<>();
    private boolean outputEnded;

    private ChildProcess(String name, Process process) {
        this.name = name;
        this.process = process;
    }

    static ChildProcess start(String name, ProcessBuilder builder) {
        Process process;
        try {
            process = builder.redirectErrorStream(true).start();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot start " + name, e);
        }
        ChildProcess child = new ChildProcess(name, process);
        Reaper.watch(process);
        Waits.startDaemon("output", child::follow);
        return child;
    }

    /** Runs a command to its end, and fails with its output unless it succeeds. */
    static void run(List<String> command) {
        ChildProcess child = start(Path.of(command.get(0)).getFileName().toString(), new ProcessBuilder(command));
        try {
            int status = child.awaitExit(Waits.LIMIT);
            if (status != 0) {
                throw child.failure("ended with status " + status);
            }
        } finally {
            child.kill();
        }
    }

    private void follow() {
        try (BufferedReader reader = process.inputReader(UTF_8)) {
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
                keep(line);
            }
        } catch (IOException e) {
            keep("(the rest of the output was lost: " + e + ")");
        }
        waitForUninterruptibly();
        Reaper.forget(process);
        synchronized (this) {
            outputEnded = true;
            notifyAll();
        }
    }

    private synchronized void keep(String line) {
        append(unread, line, MAX_UNREAD_LINES);
        append(recent, line, RECENT_LINES);
        notifyAll();
    }

    private static void append(Deque<String> lines, String line, int limit) {
        if (lines.size() == limit) {
            lines.removeFirst();
        }
        lines.addLast(line);
    }

    /** Consumes output up to the next line that contains the text, and returns that line. */
    synchronized String awaitLine(String text, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (true) {
            String line = unread.pollFirst();
            if (line == null && outputEnded) {
                throw failure("ended with status " + process.exitValue() + " before it printed \"" + text + "\"");
            } else if (line == null) {
                awaitOutput(deadline, "did not print \"" + text + "\" within " + timeout.toMillis() + " ms");
            } else if (line.contains(text)) {
                return line;
            }
        }
    }

    synchronized int awaitExit(Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (!outputEnded) {
            awaitOutput(deadline, "did not end within " + timeout.toMillis() + " ms");
        }
        return process.exitValue();
    }

    private void awaitOutput(long deadline, String complaint) {
        long remaining = deadline - System.nanoTime();
        if (remaining <= 0) {
            throw failure(complaint);
        }
        try {
            NANOSECONDS.timedWait(this, remaining);
        } catch (InterruptedException e) {
            throw Waits.interrupted(e);
        }
    }

    void send(String line) {
        try {
            OutputStream input = process.getOutputStream();
            input.write((line + "\n").getBytes(UTF_8));
            input.flush();
        } catch (IOException e) {
            throw failure("no longer reads its input");
        }
    }

    void freeze() {
        signal("STOP");
    }

    void thaw() {
        signal("CONT");
    }

    private void signal(String signal) {
        if (!isAlive()) {
            throw failure("is not running");
        }
        run(List.of("/bin/sh", "-c", "kill -s " + signal + " " + process.pid()));
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** Sends SIGKILL to the process and to those it started, and waits for its end even when interrupted. */
    void kill() {
        if (isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            // Process.destroyForcibly would also discard output that is still unread.
            process.toHandle().destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
            waitForUninterruptibly();
        }
        Reaper.forget(process);
    }

    /**
     * {@link Process#onExit} completes on the common pool, so joining it deadlocks if the pool's only worker is waiting
     * for this process.
     */
    private void waitForUninterruptibly() {
        boolean interrupted = false;
        while (process.isAlive()) {
            try {
                process.waitFor();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized IllegalStateException failure(String what) {
        return new IllegalStateException(name + " " + what + ". Its last output:\n" + String.join("\n", recent));
    }
}
