package io.tiercel.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tiercel.api.CacheException;
import io.tiercel.api.DeadlineException;
import io.tiercel.api.DistributedLock;
import io.tiercel.api.UnavailableException;
import io.tiercel.internal.lock.LockFactory.Kind;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.Script;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RLock;

/** A Redisson lock. It uses the asynchronous API, so that every wait has a timeout and an interrupt leaks no lock. */
record RedissonLock(
        LockFactory factory,
        Checks checks,
        String key,
        Kind kind,
        LockBarrier barrier,
        @Nullable Duration lease) implements DistributedLock {
    private static final Script SEQUENCE = new Script("sequence");
    private static final long WATCHDOG_LEASE = -1;
    private static final AtomicLong OWNER_IDS = new AtomicLong();

    /**
     * One thread's uninterrupted hold of a lock; only that thread uses it. Reentrant acquisitions are counted here and
     * not in Redis, where each would replace the lock's lease with its own: a short inner one would end the outer hold.
     */
    static final class LockHoldState {
        private final RLock lock;
        private final long threadId = Thread.currentThread().threadId();
        private final long ownerId;
        /** {@link Long#MAX_VALUE} if the watchdog renews the lock. */
        private final long expiresAt;

        private int holdCount;
        private long fencingToken;

        private LockHoldState(RLock lock, long ownerId, long expiresAt) {
            this.lock = lock;
            this.ownerId = ownerId;
            this.expiresAt = expiresAt;
        }
    }

    @Override
    public DistributedLock withLease(Duration newLease) {
        return new RedissonLock(factory, checks, key, kind, barrier, checks.requirePositive("lease", newLease));
    }

    @Override
    public Optional<Held> tryAcquire(Duration wait) {
        checks.requireNonNegative("wait", wait);
        if (!factory.redis.isReachable(Bytes.of(key))) {
            throw checks.newUnavailableException(
                    "Redis cannot be reached (" + factory.redis.getConnectionError() + ")");
        }
        var holdStates = factory.holdStates.get();
        // A holder may let its lease expire and never call close().
        holdStates.values().removeIf(held -> factory.redis.clock.now() > held.expiresAt);
        LockHoldState state = holdStates.get(key + kind);
        if (state == null || !isHeldInRedis(state)) {
            state = tryLockInRedis(wait);
            if (state == null) {
                return Optional.empty();
            }
            holdStates.put(key + kind, state);
            barrier.afterAcquire();
        }
        return Optional.of(new Acquisition(state));
    }

    private boolean isHeldInRedis(LockHoldState state) {
        return factory.redissonProvider.awaitUninterruptibly(state.lock.isHeldByThreadAsync(state.ownerId));
    }

    /**
     * Each hold has its own owner id. With the thread's id, a hold that outlived its release in Redis (a lost command, a
     * restored snapshot) would be re-entered and renewed by each later acquisition. The holder of a write lock shares its id
     * with its read lock, which Redisson then grants.
     */
    private long selectOwnerId() {
        LockHoldState writeHold = kind == Kind.READ ? factory.holdStates.get().get(key + Kind.WRITE) : null;
        return writeHold != null ? writeHold.ownerId : OWNER_IDS.incrementAndGet();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private @Nullable LockHoldState tryLockInRedis(Duration wait) {
        var redisson = factory.redissonProvider.get();
        RLock lock = switch (kind) {
            case EXCLUSIVE -> redisson.getLock(key);
            case READ -> redisson.getReadWriteLock(key).readLock();
            case WRITE -> redisson.getReadWriteLock(key).writeLock();
        };
        long ownerId = selectOwnerId();
        long leaseMillis = lease == null ? WATCHDOG_LEASE : lease.toMillis();
        var attempt = lock.tryLockAsync(wait.toMillis(), leaseMillis, MILLISECONDS, ownerId);
        try {
            boolean acquired = factory.redissonProvider.awaitBlocking(attempt, wait);
            long expiresAt = lease == null ? Long.MAX_VALUE : factory.redis.clock.now() + lease.toNanos();
            return acquired ? new LockHoldState(lock, ownerId, expiresAt) : null;
        } catch (CacheException e) {
            // The attempt is still running. If it succeeded later, the watchdog would renew the lock indefinitely.
            attempt.thenAccept(acquired -> {
                if (acquired) {
                    lock.unlockAsync(ownerId);
                }
            });
            throw e;
        }
    }

    @Override
    public Held acquire(Duration wait) {
        return tryAcquire(wait)
                .orElseThrow(() -> new DeadlineException(
                        checks.formatMessage("another owner still held it after " + wait.toMillis() + " ms")));
    }

    @Override
    public <T> T call(Duration wait, Callable<T> work) {
        checks.requireNonNull("work", work);
        try (Held _ = acquire(wait)) {
            return checks.callUserCode("the work", work);
        }
    }

    private final class Acquisition implements Held {
        private final LockHoldState state;
        private boolean released;

        Acquisition(LockHoldState state) {
            this.state = state;
            state.holdCount++;
        }

        /** Generates the token first and verifies the lock second, so the token precedes that of any later holder. */
        @Override
        public long fencingToken() {
            checkOwnerThread();
            if (state.fencingToken == 0) {
                RedisOp nextToken = RedisOp.perKey(SEQUENCE, factory.redis.keys.getInternalKey("sequence"));
                long token = factory.redis.execute(nextToken).requireLong();
                if (!isHeld()) {
                    throw newLockLostException();
                }
                state.fencingToken = token;
            }
            return state.fencingToken;
        }

        @Override
        public boolean isHeld() {
            checkOwnerThread();
            return !released && isCurrentHold() && isHeldInRedis(state);
        }

        @Override
        public void close() {
            checkOwnerThread();
            if (released) {
                return;
            }
            released = true;
            try {
                if (!isCurrentHold() || !releaseHold()) {
                    throw newLockLostException();
                }
            } catch (IllegalMonitorStateException _) {
                throw newLockLostException();
            } catch (UnavailableException e) {
                // Wrapped, because UnavailableException tells callers that their work never ran.
                String problem = "the work has run, but Redis did not confirm the release; the lock may have been lost";
                throw new CacheException(checks.formatMessage(problem + " while held"), e);
            }
        }

        /** Unlocks if this is the outermost acquisition. Returns false if an inner one finds the lock lost. */
        private boolean releaseHold() {
            if (--state.holdCount > 0) {
                return isHeldInRedis(state);
            }
            try {
                barrier.beforeRelease();
            } finally {
                factory.holdStates.get().remove(key + kind);
                factory.redissonProvider.awaitUninterruptibly(state.lock.unlockAsync(state.ownerId));
            }
            return true;
        }

        private boolean isCurrentHold() {
            return factory.holdStates.get().get(key + kind) == state;
        }

        private CacheException newLockLostException() {
            return checks.newCacheException("lost while held: its lease expired, or Redis lost it");
        }

        private void checkOwnerThread() {
            if (Thread.currentThread().threadId() != state.threadId) {
                throw checks.rejectCall("only the thread that acquired the lock may use or release it");
            }
        }
    }
}
