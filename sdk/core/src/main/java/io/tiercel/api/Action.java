package io.tiercel.api;

/** Work that may throw, such as a database write. */
@FunctionalInterface
public interface Action {
    /** Performs the work. The method that takes this action specifies its thread and the effect of an exception. */
    void run() throws Exception;
}
