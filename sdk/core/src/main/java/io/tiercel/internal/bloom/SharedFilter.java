package io.tiercel.internal.bloom;

import static io.tiercel.internal.bloom.SharedFilterStore.NO_FILTER;

import io.tiercel.api.CacheException;
import io.tiercel.api.DistributedLock;
import io.tiercel.internal.lock.LockBarrier;
import io.tiercel.internal.lock.LockFactory;
import io.tiercel.internal.model.Batches;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.RedissonProvider;
import io.tiercel.internal.redis.Script;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/**
 * One cache's Bloom filter in Redis. Redisson answers "absent" for everything once a filter's key is evicted. So each
 * filter holds a few sentinel ids, added first and included in every query: without them, it is not used.
 */
public final class SharedFilter<K, V> extends BloomMissFilter<K, V> {
    private static final Script UPDATE_POINTER = new Script("bloom-pointer");

    /** No id holds a {@code #}. */
    private static final List<String> SENTINEL_IDS = List.of("#1", "#2", "#3");

    private static final Duration MAX_REBUILD_TIME = Duration.ofHours(1);

    /** The pointer outlasts a filter's age by the time that its successor may take to build. */
    private static final Duration TTL = MAX_AGE.plus(MAX_REBUILD_TIME);

    private final SharedFilterStore store;
    private final RedisRouter redis;
    private final RedissonProvider redisson;
    private final byte[] pointerKey;
    private final DistributedLock rebuildLock;
    private final Duration timeout;
    private volatile String lastGeneration = NO_FILTER;

    public SharedFilter(
            Settings<K> settings, Owner<K> owner, SharedFilterStore store, LockFactory locks, Duration timeout) {
        super(settings, owner);
        this.store = store;
        this.redis = store.redis();
        this.redisson = store.redisson();
        this.pointerKey = store.getPointerKey(context.name());
        this.rebuildLock = locks.createLock("bloom:" + context.name(), LockFactory.Kind.EXCLUSIVE, LockBarrier.NONE);
        this.timeout = timeout;
    }

    @Override
    Set<String> findAbsentIds(List<String> ids) {
        Set<String> absent = new HashSet<>();
        for (List<String> batch : Batches.partition(ids, SharedFilterStore.IDS_PER_CALL)) {
            Set<String> present = findPresentIds(batch);
            if (present == null) {
                break;
            }
            batch.stream().filter(id -> !present.contains(id)).forEach(absent::add);
        }
        return absent;
    }

    /** Null if the filter cannot be used. */
    private @Nullable Set<String> findPresentIds(List<String> ids) {
        Set<String> present = queryFilter(ids);
        if (present == null) {
            maintenanceTask.wake();
        }
        return present;
    }

    private @Nullable Set<String> queryFilter(List<String> ids) {
        String current = SharedFilterStore.parseGenerations(redis.execute(RedisOp.get(pointerKey)))
                .getFirst();
        var client = current.equals(NO_FILTER) ? null : redisson.getIfReady();
        if (client == null || !redis.isReachable(Bytes.of(store.getFilterKey(current)))) {
            return null;
        }
        try {
            List<String> query =
                    Stream.concat(ids.stream(), SENTINEL_IDS.stream()).toList();
            Set<String> present =
                    redisson.await(store.getFilter(client, current).existsAsync(query), timeout);
            if (present.containsAll(SENTINEL_IDS)) {
                return present;
            }
            updatePointer("drop", current);
            return null;
        } catch (CacheException _) {
            return null;
        }
    }

    @Override
    public boolean ready() {
        return findPresentIds(List.of()) != null;
    }

    @Override
    void rebuildNow() {
        try (var _ = rebuildLock.acquire(MAX_REBUILD_TIME)) {
            buildFilter();
        }
    }

    @Override
    boolean rebuildIfDue() {
        if (!redis.isReachable(pointerKey) || redisson.getIfReady() == null) {
            return false;
        }
        if (!checkRebuildDue()) {
            return true;
        }
        rebuildLock.tryAcquire(Duration.ZERO).ifPresent(held -> {
            try (held) {
                if (checkRebuildDue()) {
                    buildFilter();
                }
            }
        });
        return false;
    }

    /** Also retires a filter that was disabled, or has lost a key, so that it does not occupy Redis for a day. */
    private boolean checkRebuildDue() {
        String previous = lastGeneration;
        RedisOp pointer = redis.execute(RedisOp.get(pointerKey));
        pointer.requireReply();
        String current = SharedFilterStore.parseGenerations(pointer).getFirst();
        if (!previous.equals(current)) {
            retireFilter(previous);
            lastGeneration = current;
        }
        if (current.equals(NO_FILTER) || !isIntact(current)) {
            retireFilter(current);
            return true;
        }
        return readTtlMillis(pointerKey) < MAX_REBUILD_TIME.toMillis();
    }

    /** An addition recreates an evicted filter's key, nearly empty, and with no TTL. */
    private boolean isIntact(String generation) {
        String key = store.getFilterKey(generation);
        return readTtlMillis(Bytes.of(key)) > 0 && readTtlMillis(Bytes.of(key + ":config")) > 0;
    }

    private long readTtlMillis(byte[] key) {
        return redis.execute(RedisOp.command(Command.PTTL, key)).requireLong();
    }

    private void buildFilter() {
        String generation = UUID.randomUUID().toString();
        var filter = store.getFilter(redisson.get(), generation);
        String retired = generation;
        try {
            long size = settings.expectedIds() + SENTINEL_IDS.size();
            redisson.await(filter.tryInitAsync(size, settings.getTargetRate()));
            store.addIds(filter, SENTINEL_IDS.stream());
            redisson.await(filter.expireAsync(TTL.plus(MAX_REBUILD_TIME)));
            updatePointer("begin", generation).requireReply();
            consumeAllIds(ids -> store.addIds(filter, ids));
            if (!isIntact(generation)) {
                String problem = "Redis evicted its Bloom filter while it was built; give Redis more memory";
                throw context.checks().newUnavailableException(problem);
            }
            if (updatePointer("commit", generation).requireReply() instanceof byte[] replaced) {
                retired = Bytes.toText(replaced);
                lastGeneration = generation;
            }
        } finally {
            retireFilter(retired);
        }
    }

    /** The filter stays for 30 s, for callers that have just read the old pointer. */
    @SuppressWarnings("FutureReturnValueIgnored") // It has a TTL in any case.
    private void retireFilter(String generation) {
        if (!generation.equals(NO_FILTER) && !updatePointer("drop", generation).isFailed()) {
            store.getFilter(redisson.get(), generation).expireAsync(Duration.ofSeconds(30));
        }
    }

    private RedisOp updatePointer(String action, String generation) {
        byte[][] args = {Bytes.of(action), Bytes.of(generation), Bytes.of(TTL.toMillis())};
        return redis.execute(RedisOp.script(UPDATE_POINTER, List.of(pointerKey), args));
    }
}
