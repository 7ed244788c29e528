package io.tiercel;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Runs tasks on dedicated daemon threads, and collects their results. */
public final class TestThreads {
    private static final long RESULT_TIMEOUT_SECONDS = 150;

    private TestThreads() {}

    public static <T> Future<T> startTask(Callable<T> task) {
        return startTask(Thread.ofPlatform().daemon(), task);
    }

    public static <T> Future<T> startTask(Thread.Builder threadBuilder, Callable<T> task) {
        FutureTask<T> future = new FutureTask<>(task);
        threadBuilder.name("test-caller").start(future);
        return future;
    }

    /** Starts {@code threadCount} threads, each of which passes its index to {@code task}. */
    public static <T> List<Future<T>> startTasks(int threadCount, IntFunction<T> task) {
        return IntStream.range(0, threadCount)
                .mapToObj(index -> startTask(() -> task.apply(index)))
                .toList();
    }

    /** As {@link #startTasks}, and waits for every task to complete. */
    public static void runConcurrently(int threadCount, IntConsumer task) throws Exception {
        awaitResults(startTasks(threadCount, index -> {
            task.accept(index);
            return true;
        }));
    }

    /** Starts {@code count} callers, and returns once each is {@code TIMED_WAITING}, as a follower of a load is. */
    public static <T> List<Future<T>> startWaitingCallers(int count, Callable<T> call) {
        return startWaitingCallers(Thread.ofPlatform().daemon(), count, call);
    }

    public static <T> List<Future<T>> startWaitingCallers(Thread.Builder threadBuilder, int count, Callable<T> call) {
        List<Thread> threads = new CopyOnWriteArrayList<>();
        List<Future<T>> calls = IntStream.range(0, count)
                .mapToObj(caller -> startTask(threadBuilder, () -> {
                    threads.add(Thread.currentThread());
                    return call.call();
                }))
                .toList();
        TestSupport.waitUntil(() -> threads.size() == count
                && threads.stream().allMatch(thread -> thread.getState() == Thread.State.TIMED_WAITING));
        return calls;
    }

    public static <T> T awaitResult(Future<T> future) throws Exception {
        return future.get(RESULT_TIMEOUT_SECONDS, SECONDS);
    }

    public static <T> List<T> awaitResults(List<Future<T>> futures) throws Exception {
        List<T> results = new ArrayList<>();
        for (Future<T> future : futures) {
            results.add(awaitResult(future));
        }
        return results;
    }
}
