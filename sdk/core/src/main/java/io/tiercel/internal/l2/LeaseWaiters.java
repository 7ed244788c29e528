package io.tiercel.internal.l2;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.tiercel.internal.model.InvalidationCommand;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/** The callers on this node that wait for other callers' leases to end. */
public final class LeaseWaiters {
    private final Map<String, Set<Waiter>> waitersByKey = new ConcurrentHashMap<>();

    /** Wakes the callers whose lease the command may have ended. */
    public void wakeWaiters(InvalidationCommand command) {
        if (waitersByKey.isEmpty()) {
            return;
        }
        String key = command.cacheName() + ' ' + command.id();
        switch (command.kind()) {
            case TAG, CACHE -> waitersByKey.values().forEach(waiters -> waiters.forEach(Waiter::wake));
            case KEY, REPLACED, LEASE_ENDED ->
                waitersByKey.getOrDefault(key, Set.of()).forEach(Waiter::wake);
            case WRITTEN -> {}
        }
    }

    Waiter addWaiter(String cacheName, List<String> ids) {
        Waiter waiter = new Waiter(ids.stream().map(id -> cacheName + ' ' + id).toList());
        for (String key : waiter.keys) {
            waitersByKey.compute(key, (_, existing) -> {
                Set<Waiter> waiters = existing != null ? existing : ConcurrentHashMap.newKeySet();
                waiters.add(waiter);
                return waiters;
            });
        }
        return waiter;
    }

    final class Waiter {
        private final List<String> keys;
        private final CountDownLatch woken = new CountDownLatch(1);

        private Waiter(List<String> keys) {
            this.keys = keys;
        }

        private void wake() {
            woken.countDown();
        }

        /** Returns when one of the leases has ended, or after {@code nanos}. */
        boolean await(long nanos) throws InterruptedException {
            return woken.await(nanos, NANOSECONDS);
        }

        void close() {
            for (String key : keys) {
                waitersByKey.computeIfPresent(
                        key, (_, waiters) -> waiters.remove(this) && waiters.isEmpty() ? null : waiters);
            }
        }
    }
}
