package io.tiercel.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Another JVM on this one's class path, for tests in which an application node must really die. */
public final class ChildJvm implements AutoCloseable {
    private final ChildProcess process;

    private ChildJvm(ChildProcess process) {
        this.process = process;
    }

    /** Starts the class's {@code main} method and returns at once. */
    public static ChildJvm start(Class<?> mainClass, String... args) {
        return start(List.of(), mainClass, args);
    }

    /** Like {@link #start(Class, String...)}, with options for the JVM such as {@code -Xmx64m}. */
    public static ChildJvm start(List<String> jvmOptions, Class<?> mainClass, String... args) {
        return new ChildJvm(ChildProcess.start(mainClass.getName(), command(jvmOptions, mainClass, args)));
    }

    static ProcessBuilder command(List<String> jvmOptions, Class<?> mainClass, String... args) {
        List<String> command = new ArrayList<>(List.of(Programs.ofThisJdk("java"), "-XX:-UsePerfData"));
        command.addAll(List.of("-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"));
        command.add("--enable-native-access=ALL-UNNAMED"); // zstd-jni loads a native library.
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass.getName()));
        command.addAll(List.of(args));
        return new ProcessBuilder(command);
    }

    /** Like {@link #awaitLine(String, Duration)}, for up to a minute. */
    public String awaitLine(String text) {
        return awaitLine(text, Waits.LIMIT);
    }

    /**
     * Returns the next line of standard output or error that contains the text, and discards the lines before it. The
     * latest 100,000 unread lines are kept.
     *
     * @throws IllegalStateException with the latest output, if the child ends or the time runs out first
     */
    public String awaitLine(String text, Duration timeout) {
        return process.awaitLine(text, timeout);
    }

    /** Writes a line to the child's standard input, in UTF-8. */
    public void send(String line) {
        process.send(line);
    }

    /** Waits up to a minute for the child to end, and returns its exit status. */
    public int awaitExit() {
        return process.awaitExit(Waits.LIMIT);
    }

    /** Suspends the child, as a long garbage collection would. */
    public void freeze() {
        process.freeze();
    }

    /** Resumes a frozen child. */
    public void thaw() {
        process.thaw();
    }

    /** Ends the child with SIGKILL, so that no shutdown hook or finally block runs, and waits until it is gone. */
    public void kill() {
        process.kill();
    }

    /** The same as {@link #kill()}. */
    @Override
    public void close() {
        kill();
    }
}
