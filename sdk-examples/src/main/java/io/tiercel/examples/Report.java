package io.tiercel.examples;

import java.io.PrintStream;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Callable;

/** Prints what an example observes, and counts what is wrong. */
public final class Report {
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private final PrintStream out;
    private int checks;
    private int failures;

    Report(PrintStream out) {
        this.out = out;
    }

    public void section(String title) {
        out.printf("%n%s%n", title);
    }

    public void note(String text) {
        out.println("        " + text);
    }

    public void check(boolean right, String observed) {
        checks++;
        failures += right ? 0 : 1;
        out.println((right ? "  ok    " : "  WRONG ") + observed);
    }

    /** Waits for something that another node or thread does, and returns whether it happened. */
    public static boolean eventually(Callable<Boolean> condition) throws Exception {
        long start = System.nanoTime();
        while (!condition.call()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                return false;
            }
            Thread.sleep(1);
        }
        return true;
    }

    public static String millis(long nanos) {
        return String.format(Locale.ROOT, "%.3f ms", nanos / 1e6);
    }

    int conclude() {
        out.println();
        out.println(
                failures == 0 ? "All " + checks + " checks passed." : failures + " of " + checks + " checks FAILED.");
        return failures == 0 ? 0 : 1;
    }
}
