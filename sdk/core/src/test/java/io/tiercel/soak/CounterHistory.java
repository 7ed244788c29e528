package io.tiercel.soak;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.tiercel.CacheClient;
import io.tiercel.TestThreads;
import io.tiercel.api.Action;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Calls on one counter in a strong cache, and whether they are linearizable. Each increment returns the value that it
 * wrote, so only one order can explain them: by value, each increment before the reads that saw it. The history is
 * linearizable if that order counts up in ones and never puts a call before one that had ended when it began.
 */
public final class CounterHistory {
    /** The end of an increment that threw: it may take effect at any later time. */
    static final long NEVER = Long.MAX_VALUE;

    private final Queue<Call> calls = new ConcurrentLinkedQueue<>();
    private final Queue<CacheException> failures = new ConcurrentLinkedQueue<>();
    private final AtomicLong ticks = new AtomicLong();
    private final AtomicLong row = new AtomicLong();

    record Call(boolean increment, long value, long startTick, long endTick) {}

    static CounterHistory of(Call... calls) {
        CounterHistory history = new CounterHistory();
        history.calls.addAll(List.of(calls));
        return history;
    }

    /** Has each node read and increment until the counter has reached the target and the faults have ended. */
    public static CounterHistory recordCalls(List<CacheClient> nodes, int target, Action faults) throws Exception {
        CounterHistory history = new CounterHistory();
        AtomicBoolean finished = new AtomicBoolean();
        List<Future<?>> callers = new ArrayList<>();
        for (CacheClient node : nodes) {
            Cache<Long, Long> counter = node.cache("strong:counter", Long.class, Long.class)
                    .ttl(Duration.ofHours(1))
                    .strong()
                    .loader(id -> history.readRowSlowly())
                    .build();
            for (Runnable call : List.<Runnable>of(() -> history.read(counter), () -> history.increment(counter))) {
                callers.add(TestThreads.startTask(() -> {
                    do {
                        call.run();
                        LockSupport.parkNanos(1_000_000);
                    } while (!finished.get() || (history.row.get() < target && history.failures.size() < 5000));
                    return null;
                }));
            }
        }
        try {
            faults.run();
        } finally {
            finished.set(true);
        }
        for (Future<?> caller : callers) {
            caller.get(2, MINUTES);
        }
        return history;
    }

    /** The delay allows a lost update or a stale fill, unless the lock prevents it. */
    private long readRowSlowly() {
        long value = row.get();
        LockSupport.parkNanos(500_000);
        return value;
    }

    private void read(Cache<Long, Long> counter) {
        long startTick = ticks.incrementAndGet();
        try {
            long value = counter.get(1L);
            calls.add(new Call(false, value, startTick, ticks.incrementAndGet()));
        } catch (CacheException e) {
            failures.add(e);
        }
    }

    private void increment(Cache<Long, Long> counter) {
        long startTick = ticks.incrementAndGet();
        long endTick = NEVER;
        AtomicLong written = new AtomicLong();
        try {
            counter.update(1L, () -> {
                written.set(readRowSlowly() + 1);
                row.set(written.get());
            });
            endTick = ticks.incrementAndGet();
        } catch (CacheException e) {
            failures.add(e);
        }
        if (written.get() > 0) {
            calls.add(new Call(true, written.get(), startTick, endTick));
        }
    }

    public List<CacheException> getFailureCount() {
        return List.copyOf(failures);
    }

    long countDistinctValuesRead() {
        Set<Long> values = new HashSet<>();
        calls.stream().filter(call -> !call.increment).forEach(call -> values.add(call.value));
        return values.size();
    }

    public List<String> findViolations() {
        List<Call> order = new ArrayList<>(calls);
        order.sort(Comparator.comparingLong(Call::value)
                .thenComparing(call -> !call.increment)
                .thenComparingLong(Call::startTick));
        List<String> violations = new ArrayList<>();
        long counter = 0;
        Call latest = new Call(false, 0, 0, 0);
        for (Call call : order) {
            if (call.value != counter + (call.increment ? 1 : 0)) {
                violations.add(call + " cannot follow the value " + counter);
            } else if (call.endTick < latest.startTick) {
                violations.add(latest + " must come before " + call + ", which had ended when it began");
            }
            counter = call.value;
            latest = call.startTick > latest.startTick ? call : latest;
        }
        return violations;
    }
}
