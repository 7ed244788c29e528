package io.tiercel.internal.l2;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.RedissonProvider;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RLock;
import redis.clients.jedis.Protocol.Command;

/**
 * Distinguishes a slow load from a dead one. A quick load is covered by its leases alone. One that outlasts them takes
 * one Redisson lock, named by its token, which the watchdog keeps for as long as the process lives. Until it has the
 * lock, as when Redisson is starting or is refused, it renews its leases instead. All of that happens in the background,
 * so the loading thread can be interrupted at any point and leave nothing behind.
 */
public final class LeaseRenewer {
    private static final long LOCK_AFTER_NANOS = MILLISECONDS.toNanos(100);
    private static final long RENEW_INTERVAL_NANOS = MILLISECONDS.toNanos(400);

    /** How long after its last renewal a lease with no lock counts as alive. */
    private static final long GRACE_NANOS = SECONDS.toNanos(2);

    final LeaseWaiters waiters;
    private final RedisRouter redis;
    private final RedissonProvider redisson;
    private final long firstToken = new SecureRandom().nextLong();
    private final AtomicLong tokenCount = new AtomicLong();
    private final Map<Long, Holder> holders = new ConcurrentHashMap<>();

    public LeaseRenewer(RedisRouter redis, RedissonProvider redisson, LeaseWaiters waiters) {
        this.waiters = waiters;
        this.redis = redis;
        this.redisson = redisson;
    }

    /** Begins a load that counts as dead after {@code maxNanos}, even if it still runs. */
    Holder beginLoad(long maxNanos) {
        Holder holder = new Holder(maxNanos);
        holders.put(holder.token, holder);
        return holder;
    }

    boolean isHolderAlive(long token, long renewedAt) {
        if (Long.compareUnsigned(token - firstToken, tokenCount.get()) < 0) {
            return holders.containsKey(token);
        }
        RedisOp lockExists = RedisOp.command(Command.EXISTS, getLockKey(token));
        return Math.abs(redis.clock.now() - renewedAt) < GRACE_NANOS
                || Objects.equals(redis.execute(lockExists).getReply(), 1L);
    }

    private byte[] getLockKey(long token) {
        return redis.keys.getInternalKey("lock:load:" + HexFormat.of().toHexDigits(token));
    }

    public void runMaintenance() {
        for (Holder holder : holders.values()) {
            long now = redis.clock.now();
            if (now - holder.startedAt > holder.maxNanos) {
                holder.close();
            } else if (now - holder.startedAt > LOCK_AFTER_NANOS) {
                holder.keepAlive(now);
            }
        }
    }

    /** The holder of one batch's leases. */
    final class Holder {
        final long token = firstToken + tokenCount.getAndIncrement();
        private final long startedAt = redis.clock.now();
        private final long maxNanos;
        private final CompletableFuture<Void> closed = new CompletableFuture<>();

        /** Renews the leases; null until some are acquired, and once the lock covers them. */
        volatile @Nullable Runnable renewal;

        private boolean lockRequested;
        private long renewedAt = startedAt;

        private Holder(long maxNanos) {
            this.maxNanos = maxNanos;
        }

        private void keepAlive(long now) {
            Runnable renewLeases = renewal;
            if (renewLeases == null) {
                return;
            }
            // The application's own Redisson may hold a dead node's lock for half a minute, and may rename it.
            var client = lockRequested || !redisson.isOwned() ? null : redisson.getIfReady();
            if (client != null) {
                lockRequested = true;
                acquireLock(client.getLock(Bytes.toText(getLockKey(token))));
            }
            if (now - renewedAt > RENEW_INTERVAL_NANOS) {
                renewedAt = now;
                renewLeases.run();
            }
        }

        @SuppressWarnings("FutureReturnValueIgnored") // A lock that fails, or fails to unlock, expires by itself.
        private void acquireLock(RLock lock) {
            long owner = token & Long.MAX_VALUE;
            lock.tryLockAsync(owner).thenAccept(acquired -> {
                if (acquired) {
                    renewal = null;
                    closed.thenRun(() -> lock.unlockAsync(owner));
                }
            });
        }

        void close() {
            holders.remove(token);
            closed.complete(null);
        }
    }
}
