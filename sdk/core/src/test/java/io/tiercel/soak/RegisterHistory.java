package io.tiercel.soak;

import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One round's atomic operations of all threads on two shared keys. One is a counter, whose history is checked for
 * linearizability if no call failed. Into the other they put unique values and take them out again, each at most once.
 */
final class RegisterHistory {
    private final String counterKey;
    private final String slotKey;
    private final Queue<CounterHistory.Call> calls = new ConcurrentLinkedQueue<>();
    private final Set<Long> storedValues = ConcurrentHashMap.newKeySet();
    private final Queue<Long> takenValues = new ConcurrentLinkedQueue<>();
    private final AtomicLong ticks = new AtomicLong();
    private final AtomicInteger failureCount = new AtomicInteger();

    <V> RegisterHistory(int round, DurabilityNode<V> node) {
        this.counterKey = "counter-" + round;
        this.slotKey = "slot-" + round;
        node.registers.put(counterKey, node.createValue(0));
    }

    <V> void callRegister(DurabilityNode<V> node, SplittableRandom random) {
        try {
            recordCall(node, random.nextInt(5));
        } catch (CacheException e) {
            failureCount.incrementAndGet();
            throw e;
        }
    }

    private <V> void recordCall(DurabilityNode<V> node, int kind) {
        Cache<String, V> cache = node.registers;
        long startTick = ticks.incrementAndGet();
        if (kind == 0) {
            V written = cache.compute(counterKey, (_, current) -> node.createValue(node.getVersion(current) + 1));
            calls.add(new CounterHistory.Call(true, node.getVersion(written), startTick, ticks.incrementAndGet()));
        } else if (kind <= 2) {
            V current = cache.putIfAbsent(counterKey, node.createValue(0));
            long version = node.getVersion(current);
            long readTick = ticks.incrementAndGet();
            calls.add(new CounterHistory.Call(false, version, startTick, readTick));
            if (current != null && cache.replace(counterKey, current, node.createValue(version + 1))) {
                calls.add(new CounterHistory.Call(true, version + 1, readTick, ticks.incrementAndGet()));
            }
        } else if (kind == 3) {
            if (cache.putIfAbsent(slotKey, node.createValue(startTick)) == null) {
                storedValues.add(startTick);
            }
        } else {
            takeValue(node);
        }
    }

    private <V> void takeValue(DurabilityNode<V> node) {
        V taken = node.registers.getAndRemove(slotKey);
        if (taken != null) {
            takenValues.add(node.getVersion(taken));
        }
    }

    <V> List<String> findViolations(DurabilityNode<V> node) {
        takeValue(node);
        long count = node.getVersion(node.registers.getAndRemove(counterKey));
        long incrementCount =
                calls.stream().filter(CounterHistory.Call::increment).count();
        List<String> violations = new ArrayList<>();
        if (count < incrementCount || count > incrementCount + failureCount.get()) {
            violations.add("the counter is " + count + " after " + incrementCount + " increments and " + failureCount
                    + " failed calls");
        }
        Set<Long> distinct = Set.copyOf(takenValues);
        if (distinct.size() < takenValues.size()
                || storedValues.stream()
                                .filter(value -> !distinct.contains(value))
                                .count()
                        > failureCount.get()) {
            violations.add("a value was taken twice, or never");
        }
        if (failureCount.get() == 0) {
            violations.addAll(
                    CounterHistory.of(calls.toArray(CounterHistory.Call[]::new)).findViolations());
        }
        return violations;
    }
}
