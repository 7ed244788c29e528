package io.tiercel.internal.lock;

import io.tiercel.api.DistributedLock;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.RedissonProvider;
import java.util.HashMap;
import java.util.Map;

/** Creates the locks that callers hold: the application's, and strong mode's. */
public final class LockFactory {
    final RedisRouter redis;
    final RedissonProvider redissonProvider;

    /** The locks that the current thread holds, by key and kind. */
    final ThreadLocal<Map<String, RedissonLock.LockHoldState>> holdStates = ThreadLocal.withInitial(HashMap::new);

    public enum Kind {
        EXCLUSIVE,
        READ,
        WRITE
    }

    public LockFactory(RedisRouter redis, RedissonProvider redissonProvider) {
        this.redis = redis;
        this.redissonProvider = redissonProvider;
    }

    /** {@code name} must already be escaped. */
    public DistributedLock createLock(String name, Kind kind, LockBarrier barrier) {
        String key = Bytes.toText(redis.keys.getInternalKey((kind == Kind.EXCLUSIVE ? "lock:" : "rwlock:") + name));
        return new RedissonLock(this, new Checks("lock \"" + name + "\""), key, kind, barrier, null);
    }

    /** Starts Redisson in the background, before the first lock needs it. */
    public void startRedisson() {
        var _ = redissonProvider.getIfReady();
    }
}
