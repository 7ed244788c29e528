package io.tiercel.internal.prefetch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tiercel.internal.concurrent.Backoff;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/** Reloads a cache's pinned keys once in each period, on the node that is first to claim that period. */
public final class PinnedKeys<K> {
    private final Settings<K> settings;
    private final Prefetcher<K, ?> prefetcher;
    private final @Nullable RedisRouter redis;
    private final Duration claimTtl;
    private final Backoff localClaim;

    public record Settings<K>(Duration period, Callable<? extends Collection<? extends K>> keys) {
        public Duration getPollInterval() {
            return period.dividedBy(10);
        }
    }

    public PinnedKeys(Settings<K> settings, Prefetcher<K, ?> prefetcher, @Nullable RedisRouter redis) {

        this.settings = settings;
        this.prefetcher = prefetcher;
        this.redis = redis;

        // A claim is never released. It ends one poll early, so that no gap is longer than the period.
        this.claimTtl = settings.period.minus(settings.getPollInterval());
        this.localClaim = new Backoff(prefetcher.context().clock(), claimTtl, claimTtl);
    }

    public void reloadIfDue() {
        if (localClaim.isDue() && tryClaimPeriod()) {
            prefetcher.reloadKeys(
                    prefetcher.context().checks().callUserCode("the source of pinned keys", settings.keys));
        }
    }

    private boolean tryClaimPeriod() {
        if (redis != null) {
            var cache = prefetcher.keyFactory();
            byte[] key = redis.keys.getInternalKey("pinned:" + cache.cacheName() + ":v" + cache.version());
            byte[] ttl = Bytes.of(Math.max(1, claimTtl.toMillis()));
            RedisOp claim = RedisOp.command(Command.SET, key, Bytes.EMPTY, Bytes.of("NX"), Bytes.of("PX"), ttl);
            if (redis.execute(claim).getReply() == null) {
                // Redis is not asked again until the other node's claim has ended.
                if (redis.execute(RedisOp.command(Command.PTTL, key)).getReply() instanceof Long millis) {
                    localClaim.extendDelay(MILLISECONDS.toNanos(Math.max(0, millis)));
                }
                return false;
            }
        }
        localClaim.postponeAttempt();
        return true;
    }
}
