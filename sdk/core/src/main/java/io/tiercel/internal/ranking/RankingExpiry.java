package io.tiercel.internal.ranking;

import io.tiercel.api.UnavailableException;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import redis.clients.jedis.Protocol.Command;

/**
 * Removes large sorted sets with {@code UNLINK}, because Redis would block while it freed one that reached its TTL.
 *
 * <ul>
 *   <li>The expiry of a large set is deferred, as {@code ranking-prelude.lua} describes. The due time is part of the
 *       set's own TTL, so each script has one key, and works while a Cluster slot migrates.
 *   <li>Every script unlinks a set that is due before it uses it, so no call sees an expired member.
 *   <li>A set joins a shared index before it is deferred. Any client with a ranking sweeps the whole index, so a set is
 *       also removed when no program uses its name any more.
 * </ul>
 */
public final class RankingExpiry {
    public static final Duration INTERVAL = Duration.ofSeconds(1);

    private static final Script EXPIRE = new Script("ranking-prelude", "ranking-expire");
    private static final int MAX_SETS_PER_SWEEP = 100;

    /** A node of release 0.1.0 overwrites a deferred TTL, and a deploy may shorten one. A recheck finds both. */
    private static final long MAX_RECHECK_MILLIS = 10_000;

    private final RedisRouter redis;
    private final byte[] indexKey;
    private final Queue<SortedSetRanking> uncheckedRankings = new ConcurrentLinkedQueue<>();
    private volatile boolean hasRankings;

    public RankingExpiry(RedisRouter redis) {
        this.redis = redis;
        this.indexKey = redis.keys.getInternalKey("ranking-expiry");
    }

    /** Starts the sweeps. The next one checks the stored periods of {@code ranking}, which no call may ever use. */
    public void addRanking(SortedSetRanking ranking) {
        uncheckedRankings.add(ranking);
        hasRankings = true;
    }

    /** Unlinks the set at {@code key} if it is due, and defers its expiry if it is large. */
    void checkSet(byte[] key) {
        if (executeExpire(key, false).requireLong() > 0) {
            deferExpiry(key);
        }
    }

    /** A failure is ignored: the next call on the set finds it not deferred, and tries again. */
    void deferExpiry(byte[] key) {
        if (!scheduleCheck(key, 0).isFailed()) {
            executeExpire(key, true);
        }
    }

    /** Checks the rankings that were built since the last run, and the indexed sets whose check is due. */
    public void sweepSets() {
        Long now = hasRankings ? redis.toServerMillis(indexKey, redis.clock.now()) : null;
        if (now == null) {
            return;
        }
        try {
            byte[][] args = {
                indexKey, Bytes.of(0), Bytes.of(now), Bytes.of("LIMIT"), Bytes.of(0), Bytes.of(MAX_SETS_PER_SWEEP)
            };
            List<?> dueKeys =
                    redis.execute(RedisOp.command(Command.ZRANGEBYSCORE, args)).requireList();
            dueKeys.forEach(key -> sweepSet((byte[]) key, now));
            for (SortedSetRanking ranking; (ranking = uncheckedRankings.peek()) != null; uncheckedRankings.remove()) {
                ranking.listKeptKeys().forEach(this::checkSet);
            }
        } catch (UnavailableException _) {
            // The outage is reported elsewhere, and the next run repeats the work.
        }
    }

    private void sweepSet(byte[] key, long now) {
        if (!(executeExpire(key, true).getReply() instanceof Long remainingMillis)) {
            return;
        }
        if (remainingMillis > 0) {
            scheduleCheck(key, now + Math.min(remainingMillis, MAX_RECHECK_MILLIS));
        } else {
            redis.execute(RedisOp.command(Command.ZREM, indexKey, key));
            // Another node may have indexed a new set under this key just before the ZREM.
            checkSet(key);
        }
    }

    private RedisOp scheduleCheck(byte[] key, long epochMillis) {
        return redis.execute(RedisOp.command(Command.ZADD, indexKey, Bytes.of(epochMillis), key));
    }

    private RedisOp executeExpire(byte[] key, boolean defer) {
        return redis.execute(RedisOp.perKey(EXPIRE, key, Bytes.of(defer ? 1 : 0)));
    }
}
