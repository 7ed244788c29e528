package io.tiercel.benchmarks.harness;

/** One part of the benchmarks. To add one, implement this and list it in {@code Main}. */
public interface Section {
    /** Chooses it on the command line, and names its block in the Markdown. */
    String name();

    String title();

    /** About how long a full run of it takes, for the progress display. */
    int seconds();

    /** Starts its own servers, measures, adds tables and goals to the run, and closes all that it opened. */
    void run(Run run) throws Exception;
}
