package io.tiercel.examples;

/** A program that checks its own results. List it in {@code META-INF/services/io.tiercel.examples.Example}. */
public interface Example {
    /** What follows {@code ./dev example}. */
    String name();

    /** What it shows, in one line. */
    String summary();

    /** Runs it, and stops whatever it started. */
    void run(Report report) throws Exception;
}
