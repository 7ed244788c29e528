package io.tiercel.internal.concurrent;

import io.micrometer.context.ContextSnapshotFactory;

/** Carries a caller's thread locals to another thread, if Micrometer's context-propagation library is present. */
public final class ContextPropagation {
    private static final boolean LIBRARY_PRESENT =
            ContextPropagation.class.getClassLoader().getResource("io/micrometer/context/ContextSnapshotFactory.class")
                    != null;

    private ContextPropagation() {}

    /** Returns a task that runs {@code task} with the registered thread locals that this thread has now. */
    public static Runnable wrapTask(Runnable task) {
        return LIBRARY_PRESENT ? Snapshots.FACTORY.captureAll().wrap(task) : task;
    }

    /** Loaded only if the library is. */
    private static final class Snapshots {
        static final ContextSnapshotFactory FACTORY =
                ContextSnapshotFactory.builder().build();
    }
}
