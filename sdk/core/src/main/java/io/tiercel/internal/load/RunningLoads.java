package io.tiercel.internal.load;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.concurrent.ThrottledLog;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The loader calls of a whole client: their shared permits, their deadlines, and the call that each thread is inside. */
public final class RunningLoads {
    private static final long OVERDUE_GRACE_NANOS = MILLISECONDS.toNanos(100);

    final PermitPool permits;

    /** For {@link LoadLimiter#acquireLeaseSlot}; only each cache has a limit. */
    final PermitPool leaseSlots;

    final CompletableFuture<@Nullable Void> closed = new CompletableFuture<>();
    final int maxConcurrent;
    final Duration permitWait;
    final Executor detachedExecutor;
    final ScopedValue<LoadLimiter.Frame> frame = ScopedValue.newInstance();
    /** Each loader call until it returns, which may be long after its caller has. */
    final Map<FutureTask<?>, Deadline> deadlines = new ConcurrentHashMap<>();

    private final ThrottledLog log;
    private volatile List<String> overdueCacheNames = List.of();

    record Deadline(String cacheName, long at, boolean detached) {}

    public RunningLoads(int maxConcurrent, Duration permitWait, Scheduler scheduler) {
        this.permits = new PermitPool(maxConcurrent, scheduler.clock);
        this.leaseSlots = new PermitPool(Integer.MAX_VALUE, scheduler.clock);
        this.log = new ThrottledLog(RunningLoads.class, scheduler.clock);
        this.maxConcurrent = maxConcurrent;
        this.permitWait = permitWait;
        // Twice the limit, as a thread releases its permit a moment before it is idle.
        this.detachedExecutor =
                scheduler.newDirectPool("loader", Math.clamp(2L * maxConcurrent + 8, 1, Integer.MAX_VALUE));
    }

    /** The innermost loader call of this thread. A subtask that inherits the binding does not share its permit. */
    LoadLimiter.@Nullable Frame getFrame() {
        return frame.isBound() && frame.get().thread().equals(Thread.currentThread()) ? frame.get() : null;
    }

    /** Interrupts the loads that are past their deadline, and releases their callers. */
    public void cancelOverdueLoads(long now) {
        cancelLoads(deadline -> now > deadline.at);
        overdueCacheNames = deadlines.values().stream()
                .filter(deadline -> now > deadline.at + OVERDUE_GRACE_NANOS)
                .map(Deadline::cacheName)
                .toList();
        String problem = describeOverdueLoads();
        if (problem != null) {
            log.warn(problem, null);
        }
    }

    public int countOverdueLoads() {
        return overdueCacheNames.size();
    }

    /** Null unless some loaders have ignored the interrupt at their deadline. */
    public @Nullable String describeOverdueLoads() {
        List<String> names = overdueCacheNames;
        return names.isEmpty()
                ? null
                : names.size() + " loads of " + new TreeSet<>(names)
                        + " are overdue: they still run after loadTimeout, and hold their permits; give the loaders a socket or query timeout";
    }

    /** From here on nothing enforces a deadline, so no caller may be left waiting for another thread. */
    public void close() {
        closed.complete(null);
        permits.close();
        leaseSlots.close();
        cancelLoads(Deadline::detached);
    }

    private void cancelLoads(Predicate<Deadline> condition) {
        deadlines.forEach((load, deadline) -> {
            if (condition.test(deadline)) {
                load.cancel(true);
            }
        });
    }
}
