package io.tiercel.benchmarks.harness;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Threads that start together. */
public final class Crowd {
    private Crowd() {}

    /** What the thread with this number does. */
    public interface Task {
        void run(int thread) throws Exception;
    }

    /** Returns when all have ended, with the nanoseconds since their start. A task's failure is thrown. */
    public static long run(int threads, Task task) throws Exception {
        return run(Thread.ofPlatform().daemon(), threads, task);
    }

    public static long run(Thread.Builder builder, int threads, Task task) throws Exception {
        CountDownLatch ready = new CountDownLatch(threads);
        CountDownLatch go = new CountDownLatch(1);
        List<FutureTask<Long>> ends = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            int number = i;
            ends.add(new FutureTask<>(() -> {
                ready.countDown();
                go.await();
                task.run(number);
                return System.nanoTime();
            }));
            builder.name("crowd-" + i).start(ends.get(i));
        }
        ready.await();
        long start = System.nanoTime();
        go.countDown();
        long took = 0;
        for (FutureTask<Long> end : ends) {
            took = Math.max(took, end.get(3, MINUTES) - start);
        }
        return took;
    }

    /** Checks the condition until it holds, and returns whether it did in time. */
    public static boolean await(Duration limit, Duration between, BooleanSupplier condition) {
        long end = System.nanoTime() + limit.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - end > 0) {
                return false;
            }
            pause(between);
        }
        return true;
    }

    /** Runs the action on another thread, after the delay. */
    public static CompletableFuture<Void> after(Duration delay, Runnable action) {
        return CompletableFuture.runAsync(action, CompletableFuture.delayedExecutor(delay.toNanos(), NANOSECONDS));
    }

    /** Sleeps where no checked exception may be thrown. */
    public static void pause(Duration time) {
        long end = System.nanoTime() + time.toNanos();
        for (long left = time.toNanos();
                left > 0 && !Thread.currentThread().isInterrupted();
                left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }
}
