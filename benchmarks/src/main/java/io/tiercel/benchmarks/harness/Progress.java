package io.tiercel.benchmarks.harness;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** A bar with the time left and the current step: redrawn on a terminal, else a line every ten seconds. */
public final class Progress implements AutoCloseable {
    private static final int BAR = 20;
    private static final int WIDTH = 79;
    private static final String ERASE = "\r\033[K";

    private final PrintWriter out;
    private final List<Section> sections;
    private final boolean smoke;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    @SuppressWarnings("SystemConsoleNull") // Where a JDK always has a console, the worst is escapes in a log.
    private final boolean terminal = System.console() != null;

    private @Nullable Section current;
    private long begunAt;
    private volatile String step = "";

    @SuppressWarnings("FutureReturnValueIgnored") // It runs until the timer is shut down.
    public Progress(PrintWriter out, List<Section> sections, boolean smoke) {
        this.out = out;
        this.sections = sections;
        this.smoke = smoke;
        int period = terminal ? 1 : 10;
        timer.scheduleAtFixedRate(this::draw, period, period, SECONDS);
    }

    public synchronized void begin(Section section) {
        current = section;
        begunAt = System.nanoTime();
        step = "starting";
        draw();
    }

    void step(String what) {
        step = what;
    }

    /** Makes way for the section's output. */
    public synchronized void end() {
        if (current != null) {
            out.println((terminal ? ERASE : "") + current.name() + " took " + elapsed() + " s");
        }
        current = null;
    }

    private long elapsed() {
        return NANOSECONDS.toSeconds(System.nanoTime() - begunAt);
    }

    private synchronized void draw() {
        if (current == null) {
            return;
        }
        int total = seconds(sections);
        int done =
                seconds(sections.subList(0, sections.indexOf(current))) + (int) Math.min(elapsed(), current.seconds());
        int filled = BAR * done / Math.max(1, total);
        String left = smoke ? "" : "%d:%02d left  ".formatted((total - done) / 60, (total - done) % 60);
        String line = "[" + "#".repeat(filled) + ".".repeat(BAR - filled) + "] " + left + current.name() + ": " + step;
        out.print(terminal ? ERASE + line.substring(0, Math.min(line.length(), WIDTH)) : line + "\n");
        out.flush();
    }

    private static int seconds(List<Section> some) {
        return some.stream().mapToInt(Section::seconds).sum();
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
