package io.tiercel.internal.concurrent;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Owns every thread of a client, so that closing it ends them all. One timer thread starts tasks, and workers run those
 * that may block. An idle task holds no thread.
 *
 * <p>The client's own tasks run on platform threads: virtual threads that compute would delay the heartbeat, on which L1's
 * validity depends. What belongs to one cache or one call runs on a virtual thread, so their number costs no thread.
 */
public final class Scheduler {

    public final Clock clock;
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private final Set<Thread> virtualThreads = ConcurrentHashMap.newKeySet();
    private final ThreadFactory virtualFactory = Thread.ofVirtual()
            .name("tiercel-task")
            .inheritInheritableThreadLocals(false)
            .factory();
    private final List<ExecutorService> pools = new CopyOnWriteArrayList<>();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, newThreadFactory("timer"));
    private final ThreadPoolExecutor workers = newDirectPool("worker", Integer.MAX_VALUE);
    private volatile boolean closed;

    public Scheduler(Clock clock) {
        this.clock = clock;
        pools.add(timer);
        timer.setRemoveOnCancelPolicy(true);
        timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
        workers.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    }

    /** A pool that holds no thread while idle, and rejects tasks beyond {@code queueCapacity}. */
    public ThreadPoolExecutor newQueuedPool(String name, int maxThreads, int queueCapacity) {
        return newPool(name, maxThreads, maxThreads, new LinkedBlockingQueue<>(queueCapacity));
    }

    /** A pool that starts each task at once, or rejects it. */
    public ThreadPoolExecutor newDirectPool(String name, int maxThreads) {
        return newPool(name, 0, maxThreads, new SynchronousQueue<>());
    }

    private ThreadPoolExecutor newPool(String name, int coreThreads, int maxThreads, BlockingQueue<Runnable> queue) {
        var pool = new ThreadPoolExecutor(coreThreads, maxThreads, 10, SECONDS, queue, newThreadFactory(name));
        pool.allowCoreThreadTimeOut(true);
        pools.add(pool);
        return pool;
    }

    /** Runs a task that never blocks on the timer thread, after each {@code intervalNanos}, until it is cancelled. */
    public Future<?> scheduleOnTimer(long intervalNanos, Runnable task) {
        return timer.scheduleWithFixedDelay(task, intervalNanos, intervalNanos, NANOSECONDS);
    }

    /** Runs a task that never blocks on the timer thread, once, after {@code delayNanos}. */
    public Future<?> scheduleOnce(long delayNanos, Runnable task) {
        return timer.schedule(task, delayNanos, NANOSECONDS);
    }

    /** Runs the task on a worker now, and again {@code interval} after each run ends, whatever it throws. */
    public RepeatingTask scheduleRepeating(String name, Duration interval, Runnable task) {
        RepeatingTask repeating = new RepeatingTask(name, interval, workers, () -> {
            task.run();
            return true;
        });
        repeating.triggerRun();
        return repeating;
    }

    /**
     * Runs a task of one cache on a virtual thread, and again {@code interval} after each run that returns true or throws.
     * After one that returns false it costs nothing until {@link RepeatingTask#wake}. The caller starts the first run.
     */
    public RepeatingTask createCacheTask(String name, Duration interval, BooleanSupplier task) {
        return new RepeatingTask(name, interval, this::startVirtualThread, task);
    }

    /** Runs a task on a worker, which is a platform thread. */
    public void executeOnWorker(Runnable task) {
        workers.execute(task);
    }

    /** Starts nothing once the scheduler is closed. */
    public void startVirtualThread(Runnable task) {
        Thread thread = virtualFactory.newThread(() -> {
            try {
                task.run();
            } finally {
                virtualThreads.remove(Thread.currentThread());
            }
        });
        virtualThreads.add(thread);
        if (closed) {
            virtualThreads.remove(thread);
        } else {
            thread.start();
        }
    }

    /** Each thread that it creates is a daemon, and is interrupted and joined at close. */
    public Executor newThreadExecutor(String name) {
        return task -> startThread(name, task);
    }

    public void startThread(String name, Runnable task) {
        newThreadFactory(name).newThread(task).start();
    }

    public ThreadFactory newThreadFactory(String name) {
        return task -> {
            threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
            // A caller's inheritable thread locals, such as its tenant, must not leak into shared threads.
            Thread thread = new Thread(null, task, "tiercel-" + name, 0, false);
            thread.setDaemon(true);
            threads.add(thread);
            return thread;
        };
    }

    /** Clears an interrupt flag that user code has left on a worker. Only {@link #close()} may end a worker's task. */
    public void clearInterruptUnlessClosed() {
        if (Thread.interrupted() && closed) {
            Thread.currentThread().interrupt();
        }
    }

    public void close() {
        close(clock.now() + SECONDS.toNanos(3));
    }

    /** Interrupts every thread, and waits for it until {@code deadline}. A loader that ignores interrupts outlives that. */
    public void close(long deadline) {
        closed = true;
        List<Thread> others = Stream.concat(threads.stream(), virtualThreads.stream())
                .filter(thread -> !thread.equals(Thread.currentThread()))
                .toList();
        pools.forEach(ExecutorService::shutdownNow);
        others.forEach(Thread::interrupt);
        try {
            for (Thread thread : others) {
                NANOSECONDS.timedJoin(thread, deadline - clock.now());
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /** A task that runs again and again. Its runs never overlap, and each happens-before the next. */
    public final class RepeatingTask {
        private final String name;
        private final Duration interval;
        private final Executor executor;
        private final BooleanSupplier task;
        private final ThrottledLog log = new ThrottledLog(Scheduler.class, clock);
        private Future<?> nextRun = CompletableFuture.completedFuture(null);
        private boolean running;
        private boolean rerunRequested;
        private volatile boolean stopped;
        private volatile boolean wakeRequested;

        private RepeatingTask(String name, Duration interval, Executor executor, BooleanSupplier task) {
            this.executor = executor;
            this.name = name;
            this.interval = interval;
            this.task = task;
        }

        /** Starts a run now, or as soon as the current one ends. */
        public synchronized void triggerRun() {
            rerunRequested = running;
            if (!running && !stopped) {
                // If no thread can be started this throws, and nextRun stays scheduled.
                executor.execute(this::runAndReschedule);
                running = true;
                nextRun.cancel(false);
            }
        }

        /** Makes sure that a run begins within the interval. It is cheap while one is already due. */
        public void wake() {
            if (!wakeRequested) {
                synchronized (this) {
                    wakeRequested = true;
                    if (!running && nextRun.isDone()) {
                        scheduleNextRun();
                    }
                }
            }
        }

        private void scheduleNextRun() {
            if (!stopped) {
                nextRun = scheduleOnTimer(
                        interval.toNanos(),
                        () -> runAndLogFailure(() -> {
                            triggerRun();
                            return true;
                        }));
            }
        }

        /** Lets the current run finish, and starts no other. */
        public synchronized void stop() {
            stopped = true;
            nextRun.cancel(false);
        }

        private void runAndReschedule() {
            wakeRequested = false;
            boolean busy = runAndLogFailure(task);
            synchronized (this) {
                running = false;
                if (busy || wakeRequested) {
                    scheduleNextRun();
                }
                if (rerunRequested) {
                    triggerRun();
                }
            }
        }

        private boolean runAndLogFailure(BooleanSupplier step) {
            try {
                return step.getAsBoolean();
            } catch (RuntimeException | Error e) {
                if (!stopped && !closed) {
                    log.warn("background task \"" + name + "\" failed, and will run again", e);
                }
                return true;
            }
        }
    }
}
