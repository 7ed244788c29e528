package io.tiercel.internal.load;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.tiercel.internal.concurrent.Clock;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Permits under a shared limit and a limit for each queue. Waiters are served in order within a queue, and the queues in
 * turn. A waiter that times out or is interrupted is removed in constant time, which a fair semaphore's does not.
 *
 * <p>A waiter at a high position in its queue is refused before its timeout, if the queue moves too slowly to reach it. Otherwise a
 * burst would time out all at once, and take so long to unwind that its last callers missed their deadline.
 *
 * <p>Invariant: while a shared permit is free, no queue has both a free permit and a waiter.
 */
final class PermitPool {
    private static final int MIN_POSITION_FOR_EARLY_REFUSAL = 4096;

    private final SequencedSet<PermitQueue> readyQueues = new LinkedHashSet<>();
    private final List<PermitQueue> queues = new ArrayList<>();
    private final Clock clock;
    private int availablePermits;
    private boolean closed;

    private static final class Waiter {
        final CountDownLatch released = new CountDownLatch(1);
        final long ticket;
        final long grantCountAtArrival;
        boolean granted;

        Waiter(long ticket, long grantCountAtArrival) {
            this.ticket = ticket;
            this.grantCountAtArrival = grantCountAtArrival;
        }
    }

    PermitPool(int limit, Clock clock) {
        this.availablePermits = limit;
        this.clock = clock;
    }

    synchronized PermitQueue createQueue(int limit) {
        queues.add(new PermitQueue(limit));
        return queues.getLast();
    }

    /** Ends every wait, and refuses each later one. */
    synchronized void close() {
        closed = true;
        queues.forEach(queue -> queue.waiters.forEach(waiter -> waiter.released.countDown()));
    }

    /** One cache's permits and waiters. */
    final class PermitQueue {
        private final SequencedSet<Waiter> waiters = new LinkedHashSet<>();
        private int availableInQueue;
        private long ticketCount;
        private long grantCount;

        private PermitQueue(int limit) {
            this.availableInQueue = limit;
        }

        /** Whether the queue's own limit leaves a permit. It takes no lock, and so is only a hint. */
        boolean hasPermit() {
            return availableInQueue > 0;
        }

        /** A free permit is taken even if the thread is interrupted, or {@code timeoutNanos} is not positive. */
        boolean tryAcquire(long timeoutNanos) throws InterruptedException {
            Waiter waiter;
            boolean mayRefuseEarly;
            synchronized (PermitPool.this) {
                boolean free = availableInQueue > 0 && availablePermits > 0;
                if (free || closed || timeoutNanos <= 0) {
                    addPermits(free ? -1 : 0);
                    return free;
                }
                waiter = new Waiter(ticketCount++, grantCount);
                mayRefuseEarly = waiters.size() > MIN_POSITION_FOR_EARLY_REFUSAL;
                waiters.add(waiter);
                enlistIfReady();
            }
            try {
                // The random time spreads the refusals of a burst.
                double share = mayRefuseEarly ? ThreadLocalRandom.current().nextDouble(0.25, 0.9) : 1;
                long firstWaitNanos = (long) (share * timeoutNanos);
                long deadline = clock.now() + timeoutNanos;
                if (!waiter.released.await(firstWaitNanos, NANOSECONDS)
                        && mayRefuseEarly
                        && mayBeReached(waiter, share)) {
                    var _ = waiter.released.await(deadline - clock.now(), NANOSECONDS);
                }
            } catch (InterruptedException e) {
                if (withdrawWaiter(waiter)) {
                    release();
                }
                throw e;
            }
            return withdrawWaiter(waiter);
        }

        /** Whether the queue would reach {@code waiter} in time at twice its rate so far, once that share of its wait is over. */
        private boolean mayBeReached(Waiter waiter, double elapsedShare) {
            synchronized (PermitPool.this) {
                long position =
                        waiters.isEmpty() ? 0 : Math.min(waiter.ticket - waiters.getFirst().ticket, waiters.size());
                double expectedGrants = (grantCount - waiter.grantCountAtArrival) * (1 - elapsedShare) / elapsedShare;
                return position <= Math.max(MIN_POSITION_FOR_EARLY_REFUSAL, 2 * expectedGrants);
            }
        }

        /** Returns whether it was granted a permit. */
        private boolean withdrawWaiter(Waiter waiter) {
            synchronized (PermitPool.this) {
                if (waiters.remove(waiter) && waiters.isEmpty()) {
                    readyQueues.remove(this);
                }
                return waiter.granted;
            }
        }

        void release() {
            Waiter next = null;
            synchronized (PermitPool.this) {
                addPermits(1);
                enlistIfReady();
                if (!readyQueues.isEmpty()) {
                    PermitQueue queue = readyQueues.removeFirst();
                    next = queue.waiters.removeFirst();
                    next.granted = true;
                    queue.grantCount++;
                    queue.addPermits(-1);
                    queue.enlistIfReady();
                }
            }
            if (next != null) {
                next.released.countDown();
            }
        }

        private void addPermits(int count) {
            availableInQueue += count;
            availablePermits += count;
        }

        private void enlistIfReady() {
            if (availableInQueue > 0 && !waiters.isEmpty()) {
                readyQueues.add(this);
            }
        }
    }
}
