package io.tiercel.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Ends our processes and deletes our files when this JVM ends. A shutdown hook would miss a crash or SIGKILL, so a
 * shell does it: each line sent to it lists the live processes, and it acts on the last one when its input closes.
 */
final class Reaper {
    private static final String SCRIPT = """
            trap '' INT TERM HUP
            while read -r line; do pids=$line; done
            [ -z "$pids" ] || kill -9 $pids
            rm -rf "$1"
            """;

    private static final Set<Long> pids = new HashSet<>();
    private static @Nullable Process shell;

    private Reaper() {}

    static synchronized void start() {
        sendPids();
    }

    static synchronized void watch(Process process) {
        pids.add(process.pid());
        sendPids();
    }

    /** Called as soon as a process has ended, because the system may give its id to another. */
    static synchronized void forget(Process process) {
        if (pids.remove(process.pid())) {
            sendPids();
        }
    }

    private static void sendPids() {
        try {
            if (shell == null) {
                shell = new ProcessBuilder("/bin/sh", "-c", SCRIPT, "testkit-reaper", Scratch.ROOT.toString())
                        .redirectErrorStream(true)
                        .redirectOutput(Redirect.DISCARD)
                        .start();
            }
            String line = pids.stream().map(String::valueOf).collect(joining(" ", "", "\n"));
            OutputStream input = shell.getOutputStream();
            input.write(line.getBytes(US_ASCII));
            input.flush();
        } catch (IOException e) {
            throw new UncheckedIOException("the testkit needs /bin/sh to clean up after its servers", e);
        }
    }
}
