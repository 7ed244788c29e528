package io.tiercel.soak;

import java.util.List;

/** Calls that run through one fault at a time, and are checked after each. */
interface SoakWorkload extends AutoCloseable {
    List<String> listFaults();

    /** Makes calls during {@code fault} and its recovery, and returns the violations of the guarantees. */
    List<String> runRound(String fault) throws Exception;

    long countCalls();

    @Override
    void close();
}
