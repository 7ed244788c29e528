package io.tiercel.testkit;

import java.util.List;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.MigrateParams;

/**
 * A slot on its way from one primary to another. Until {@link #finish()}, the source answers {@code ASK} for every key
 * of the slot that it does not hold; afterwards it answers {@code MOVED}.
 */
public final class SlotMigration {
    private static final int BATCH = 100;
    private static final int TIMEOUT_MILLIS = 10_000;

    private final int slot;
    private final RedisServer source;
    private final RedisServer target;
    private final List<RedisServer> primaries;
    private final String targetId;

    SlotMigration(int slot, RedisServer source, RedisServer target, List<RedisServer> primaries) {
        this.slot = slot;
        this.source = source;
        this.target = target;
        this.primaries = primaries;
        this.targetId = target.call(Jedis::clusterMyId);
        String sourceId = source.call(Jedis::clusterMyId);
        target.call(jedis -> jedis.clusterSetSlotImporting(slot, sourceId));
        source.call(jedis -> jedis.clusterSetSlotMigrating(slot, targetId));
    }

    /** The primary that receives the slot. */
    public RedisServer target() {
        return target;
    }

    /** Moves up to this many of the slot's keys with {@code MIGRATE}, and returns how many it found. */
    public int moveKeys(int limit) {
        MigrateParams login = new MigrateParams();
        String password = target.password();
        if (password != null) {
            login.auth(password);
        }
        try (Jedis jedis = source.connect()) {
            byte[][] keys = jedis.clusterGetKeysInSlotBinary(slot, limit).toArray(byte[][]::new);
            if (keys.length > 0) {
                jedis.migrate(Loopback.HOST, target.port(), 0, TIMEOUT_MILLIS, login, keys);
            }
            return keys.length;
        }
    }

    /** Moves the remaining keys and hands the slot over. */
    public void finish() {
        int moved;
        do {
            moved = moveKeys(BATCH);
        } while (moved > 0);
        // The target claims the slot with a new epoch. Were that not the highest, old gossip would take the slot back.
        Waits.until(
                "the primaries to agree on the epoch",
                () -> primaries.stream().map(SlotMigration::epoch).distinct().count() == 1);
        // The target first: if the source let go before that, the two would send clients back and forth.
        assign(target);
        primaries.stream().filter(primary -> !primary.equals(target)).forEach(this::assign);
    }

    private static String epoch(RedisServer primary) {
        return primary.call(Jedis::clusterInfo).replaceAll("(?s).*cluster_current_epoch:(\\d+).*", "$1");
    }

    private void assign(RedisServer primary) {
        primary.call(jedis -> jedis.clusterSetSlotNode(slot, targetId));
    }
}
