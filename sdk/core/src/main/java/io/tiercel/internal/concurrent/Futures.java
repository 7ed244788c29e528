package io.tiercel.internal.concurrent;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;

/** Waits for events that are modelled as futures. */
public final class Futures {
    private Futures() {}

    /** Returns whether {@code event} has completed, in any way, within {@code timeoutNanos}. */
    public static boolean await(Future<?> event, long timeoutNanos) throws InterruptedException {
        try {
            event.get(timeoutNanos, NANOSECONDS);
        } catch (ExecutionException | TimeoutException _) {
            // The future's state tells them apart.
        }
        return event.isDone();
    }

    /** As {@link #await}, for a short wait that must not be cut off: an interrupt restarts it. The thread keeps its interrupt status. */
    public static boolean awaitUninterruptibly(Future<?> event, long timeoutNanos) {
        boolean interrupted = Thread.interrupted();
        try {
            return await(event, timeoutNanos);
        } catch (InterruptedException _) {
            interrupted = true;
            return awaitUninterruptibly(event, timeoutNanos);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
