package io.tiercel.testkit;

/** Starts and stops one server. Its port and its files stay the same from one start to the next. */
interface ServerControl {
    /** Returns once the server answers. */
    void start();

    /** The first start, which leaves nothing behind if it fails. */
    default void startOrDiscard() {
        try {
            start();
        } catch (RuntimeException e) {
            discard();
            throw e;
        }
    }

    void kill();

    void freeze();

    void thaw();

    boolean isRunning();

    /** Kills the server and removes its files. */
    void discard();
}
