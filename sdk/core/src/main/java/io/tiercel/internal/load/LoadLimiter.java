package io.tiercel.internal.load;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.failsafe.CircuitBreaker;
import dev.failsafe.RateLimiter;
import io.tiercel.api.Action;
import io.tiercel.api.CacheException;
import io.tiercel.api.DeadlineException;
import io.tiercel.api.OverloadException;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.ContextPropagation;
import io.tiercel.internal.concurrent.Futures;
import io.tiercel.internal.load.LoadSource.Origin;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.metrics.CacheMetrics;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.Checks;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs one cache's loader calls within its limits.
 *
 * <p>A nested load runs on its outer load's permit, and an outer load releases its permit while it waits for another
 * caller's load. So nested loaders cannot deadlock on the limit.
 */
public final class LoadLimiter {
    private static final int LEASE_SLOTS_PER_PERMIT = 8;
    private static final int MIN_LEASE_SLOTS = 256;

    private final String cacheName;
    private final Checks checks;
    private final Clock clock;
    private final CacheMetrics metrics;
    private final long timeoutNanos;
    private final Limits limits;
    private final RunningLoads running;
    private final PermitPool.PermitQueue permits;
    private final PermitPool.PermitQueue leaseSlots;
    private final ScopedValue<Predicate<Object>> isEncoding = ScopedValue.newInstance();
    private final @Nullable RateLimiter<Object> rateLimiter;
    private final @Nullable CircuitBreaker<Object> breaker;

    /**
     * A loader call in progress.
     *
     * @param thread the thread that runs it
     * @param owner the thread that the outermost load is for
     * @param permit shared with nested loads; null for a load that needs none
     */
    record Frame(
            LoadLimiter limiter,
            Collection<?> keys,
            @Nullable Frame outer,
            Thread thread,
            Thread owner,
            @Nullable Permit permit) {}

    public LoadLimiter(CacheContext context, Limits limits, RunningLoads running) {
        this.checks = context.checks();
        this.clock = context.clock();
        this.metrics = context.metrics();
        this.timeoutNanos = context.loadTimeoutNanos();
        this.limits = limits;
        this.running = running;
        this.cacheName = context.name();
        this.permits = running.permits.createQueue(limits.concurrent());
        this.leaseSlots = running.leaseSlots.createQueue(Math.clamp(
                (long) LEASE_SLOTS_PER_PERMIT * Math.min(limits.concurrent(), running.maxConcurrent),
                MIN_LEASE_SLOTS,
                Integer.MAX_VALUE));
        this.rateLimiter = limits.perSecond() == 0
                ? null
                : RateLimiter.smoothBuilder(limits.perSecond(), Duration.ofSeconds(1))
                        .build();
        this.breaker = limits.breakerFailures() == 0
                ? null
                : CircuitBreaker.builder()
                        .withFailureThreshold(limits.breakerFailures())
                        .withSuccessThreshold(1)
                        .withDelay(limits.breakerPause())
                        .build();
    }

    /** Calls the loader for these keys. Every failure is thrown as a {@link CacheException}. */
    <T> T callLoader(List<?> keys, LoadSource<?, ?> source, Callable<T> loader) {
        Frame outer = running.getFrame();
        Thread owner = getOwnerThread();
        Origin origin = source.origin();
        Permit permit = admitLoad(origin, outer == null, running.permitWait.toNanos() - source.waitedNanos());
        boolean detached =
                limits.detached() && (origin == Origin.BUILDER || origin == Origin.BACKGROUND) && outer == null;
        FutureTask<T> task = new FutureTask<>(loader);
        long startedAt = clock.now();
        running.deadlines.put(task, new RunningLoads.Deadline(cacheName, startedAt + timeoutNanos, detached));
        boolean succeeded = false;
        try {
            if (detached) {
                running.detachedExecutor.execute(
                        ContextPropagation.wrapTask(() -> runTask(task, keys, null, owner, permit)));
            } else {
                runTask(task, keys, outer, owner, permit);
            }
            T value = awaitTask(task);
            succeeded = true;
            return value;
        } catch (RejectedExecutionException _) {
            running.deadlines.remove(task);
            requireNonNull(permit).release();
            throw rejectLoad("no thread is free for its loader");
        } finally {
            recordOutcome(succeeded, clock.now() - startedAt);
        }
    }

    /** A load whose caller was interrupted says nothing about the database, and counts as neither. */
    private void recordOutcome(boolean succeeded, long nanos) {
        if (!succeeded && Thread.currentThread().isInterrupted()) {
            if (breaker != null && breaker.isHalfOpen()) {
                // Failsafe has no other way to return the permit of a trial.
                breaker.open();
                breaker.halfOpen();
            }
            return;
        }
        metrics.recordLoad(succeeded ? CacheEvent.LOAD : CacheEvent.LOAD_FAILURE, nanos);
        if (breaker != null && succeeded) {
            breaker.recordSuccess();
        } else if (breaker != null) {
            breaker.recordFailure();
        }
    }

    /**
     * Waits until this caller may take leases, and returns the action that ends that. Each lease must be renewed until its
     * load has run, so only a few callers for each permit wait with one. The others wait here, at no cost to Redis.
     *
     * @param waitStartedAt when the caller's {@code loadWait} began
     */
    public Runnable acquireLeaseSlot(long waitStartedAt) {
        if (running.getFrame() != null) {
            return () -> {};
        }
        long timeout = waitStartedAt + running.permitWait.toNanos() - clock.now();
        if (!checks.callUserCode("the wait for a load permit", () -> leaseSlots.tryAcquire(timeout))) {
            throw rejectByLimit();
        }
        return leaseSlots::release;
    }

    public boolean hasLeaseSlot() {
        return leaseSlots.hasPermit();
    }

    /** Whether the user has asked for the builder's loaders to run on other threads than their callers'. */
    public boolean isDetached() {
        return limits.detached();
    }

    private @Nullable Permit admitLoad(Origin origin, boolean outermost, long waitNanos) {
        if (breaker != null && breaker.isOpen() && !breaker.getRemainingDelay().isZero()) {
            throw rejectByBreaker(breaker);
        }
        long deadline = clock.now() + waitNanos;
        Permit permit = outermost && origin != Origin.WRITE ? new Permit() : null;
        try {
            if (rateLimiter != null && origin != Origin.WRITE) {
                awaitRate(rateLimiter, waitNanos);
            }
            if (permit != null) {
                permit.acquire(deadline);
            }
        } catch (InterruptedException e) {
            throw checks.wrapFailure("the wait for a load permit", e);
        }
        if (breaker != null && !breaker.tryAcquirePermit()) {
            if (permit != null) {
                permit.release();
            }
            throw rejectByBreaker(breaker);
        }
        return permit;
    }

    private void awaitRate(RateLimiter<Object> rate, long waitNanos) throws InterruptedException {
        Duration delay = rate.tryReservePermit(Duration.ofNanos(Math.max(0, waitNanos)));
        if (delay.isNegative()) {
            throw rejectLoad("it has reached " + limits.perSecond() + " loads a second (maxLoadsPerSecond)");
        }
        if (Futures.await(running.closed, delay.toNanos())) {
            throw newClosedException();
        }
    }

    /** The permit is released when the loader really returns: one that ignores its deadline still uses the database. */
    private void runTask(
            FutureTask<?> task, List<?> keys, @Nullable Frame outer, Thread owner, @Nullable Permit permit) {
        try {
            Permit shared = outer == null ? permit : outer.permit;
            Frame frame = new Frame(
                    this, keys.size() == 1 ? keys : new HashSet<>(keys), outer, Thread.currentThread(), owner, shared);
            ScopedValue.where(running.frame, frame).run(task);
        } finally {
            running.deadlines.remove(task);
            if (task.isCancelled()) {
                Thread.interrupted();
            }
            if (permit != null) {
                permit.release();
            }
        }
    }

    private <T> T awaitTask(FutureTask<T> task) {
        try {
            return task.get();
        } catch (CancellationException _) {
            throw newDeadlineException("its loader");
        } catch (InterruptedException e) {
            task.cancel(true);
            throw checks.wrapFailure("the load", e);
        } catch (ExecutionException e) {
            // A loader may have wrapped the interrupt of its caller, and not have restored the status.
            if (Stream.iterate(e.getCause(), Objects::nonNull, Throwable::getCause)
                    .limit(20)
                    .anyMatch(InterruptedException.class::isInstance)) {
                Thread.currentThread().interrupt();
            }
            // A nested read's error already names the cause, and keeps its type.
            throw e.getCause() instanceof CacheException nested
                    ? nested
                    : checks.wrapFailure("the loader", requireNonNull(e.getCause()));
        }
    }

    private DeadlineException newDeadlineException(String description) {
        return new DeadlineException(checks.formatMessage(
                description + " did not finish within " + NANOSECONDS.toMillis(timeoutNanos) + " ms (loadTimeout)"));
    }

    private OverloadException rejectByBreaker(CircuitBreaker<Object> open) {
        return rejectLoad("loaderBreaker is open after " + limits.breakerFailures() + " consecutive failures; retry in "
                + open.getRemainingDelay().toMillis() + " ms");
    }

    private CacheException rejectByLimit() {
        if (running.closed.isDone()) {
            return newClosedException();
        }
        return rejectLoad(
                permits.hasPermit()
                        ? "the client already runs " + running.maxConcurrent
                                + " loads (maxConcurrentLoads on the client)"
                        : "it already runs " + limits.concurrent() + " loads (maxConcurrentLoads on the cache)");
    }

    private CacheException newClosedException() {
        return checks.newCacheException("the CacheClient was closed during the wait for a load");
    }

    private OverloadException rejectLoad(String reason) {
        metrics.increment(CacheEvent.OVERLOAD);
        return new OverloadException(checks.formatMessage("a load was refused: " + reason));
    }

    public boolean isBreakerOpen() {
        return breaker != null && !breaker.isClosed();
    }

    /** The longest that the holder of a lease can take to load: the wait for a permit, and the timeout. */
    public long getMaxLoadNanos() {
        return timeoutNanos + running.permitWait.toNanos();
    }

    /** The thread for which the outermost enclosing load runs; outside a loader, the current thread. */
    public Thread getOwnerThread() {
        Frame frame = running.getFrame();
        return frame == null ? Thread.currentThread() : frame.owner;
    }

    /** Runs the encoding of a loaded value, whose user code also counts as inside the load of {@code key}. */
    void runEncoding(CacheKey<?> key, Runnable encoding) {
        ScopedValue.where(isEncoding, isEncoding.orElse(_ -> false).or(key::equals))
                .run(encoding);
    }

    /** Whether the current thread is inside this cache's load of {@code key}. */
    public boolean isLoading(CacheKey<?> key) {
        for (Frame frame = running.getFrame(); frame != null; frame = frame.outer) {
            if (frame.limiter.equals(this) && frame.keys.contains(key)) {
                return true;
            }
        }
        return isEncoding.isBound() && isEncoding.get().test(key);
    }

    /** Throws if a wait must end: at its deadline, or when the client closes. */
    public void checkDeadline(String description, long deadline) {
        if (running.closed.isDone()) {
            throw newClosedException();
        }
        if (clock.now() >= deadline) {
            throw newDeadlineException(description);
        }
    }

    /**
     * Waits for another caller's load, which may need the permit that this thread holds.
     *
     * @throws CacheException if the thread is interrupted, or cannot reacquire its permit
     */
    public void awaitWithoutPermit(String description, Action wait) {
        Frame frame = running.getFrame();
        checks.runUserCode("the wait for " + description, () -> {
            if (frame == null || frame.permit == null) {
                wait.run();
                return;
            }
            frame.permit.release();
            wait.run();
            frame.permit.acquire(clock.now() + running.permitWait.toNanos());
        });
    }

    /** One permit of the cache and one of the client. */
    final class Permit {
        private boolean held;

        void acquire(long deadline) throws InterruptedException {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            held = permits.tryAcquire(deadline - clock.now());
            if (!held) {
                throw rejectByLimit();
            }
        }

        void release() {
            if (held) {
                held = false;
                permits.release();
            }
        }
    }

    /**
     * One cache's limits on its loader.
     *
     * @param detached whether the builder's loaders run on a thread of their own
     * @param perSecond 0 for no limit
     * @param breakerFailures 0 for no breaker
     */
    public record Limits(boolean detached, int concurrent, int perSecond, int breakerFailures, Duration breakerPause) {}
}
