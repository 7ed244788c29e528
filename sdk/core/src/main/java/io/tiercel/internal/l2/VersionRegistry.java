package io.tiercel.internal.l2;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.StorageMode;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/**
 * The versions of one cache that may have entries in Redis. A version is listed before it leases a key, and an
 * invalidation reads the list after the database write. So a load that the invalidation does not reach began after that
 * write.
 *
 * <p>Beside the list, and for as long, Redis records that a {@link StorageMode#REDIS_ONLY} cache holds put values.
 */
public final class VersionRegistry {
    private static final Script REGISTER = new Script("version-register");
    private static final Pattern ITEM = Pattern.compile("(\\d{1,9})=(\\d{1,15})");

    /** Registering this often repairs a list that Redis has lost. */
    private static final long REGISTER_INTERVAL_NANOS = SECONDS.toNanos(1);

    /** The longest that an invalidation which read the list before its repair takes to arrive on the bus. */
    private static final long MAX_BUS_DELAY_NANOS = SECONDS.toNanos(2);

    private static final long MARGIN_NANOS = MINUTES.toNanos(10);

    private final RedisRouter redis;
    private final byte[] listKey;
    private final byte[] storageModeKey;
    private final byte[] digestsKey;
    private final Map<Integer, Long> listedUntilByVersion = new ConcurrentHashMap<>();
    private final List<Registration> registrations = new CopyOnWriteArrayList<>();
    private volatile byte[] lastList = Bytes.EMPTY;
    private volatile long unlistedUntil = Long.MIN_VALUE;

    public VersionRegistry(String cacheName, RedisRouter redis) {
        this.redis = redis;
        this.listKey = redis.keys.getInternalKey("versions:" + cacheName);
        this.storageModeKey = redis.keys.getInternalKey("storage:" + cacheName);
        this.digestsKey = redis.keys.getInternalKey("digests:" + cacheName);
    }

    public RedisOp createRead() {
        return RedisOp.get(listKey);
    }

    /** Adds the versions in a reply. Each is remembered until its time, even if Redis loses the list. */
    public void mergeReply(RedisOp read) {
        Long now = redis.toServerMillis(listKey, redis.clock.now());
        if (now != null && read.getReply() instanceof byte[] list && !Arrays.equals(list, lastList)) {
            for (var item = ITEM.matcher(Bytes.toText(list)); item.find(); ) {
                listedUntilByVersion.merge(Integer.valueOf(item.group(1)), Long.valueOf(item.group(2)), Math::max);
            }

            listedUntilByVersion.values().removeIf(until -> until < now);
            lastList = list;
        }
    }

    /** Never empty: an invalidation needs some key to publish with. */
    public Set<Integer> getKnownVersions() {
        Set<Integer> known = Set.copyOf(listedUntilByVersion.keySet());
        return known.isEmpty() ? Set.of(1) : known;
    }

    /** Whether some node has recorded that the cache holds values which exist only in Redis. */
    public boolean hasRedisOnlyValues() {
        return redis.execute(createStorageModeRead()).getReply() != null;
    }

    /** The reply is not null if {@link #hasRedisOnlyValues}. */
    public RedisOp createStorageModeRead() {
        return RedisOp.get(storageModeKey);
    }

    /** Whether some node has recorded that the cache's ids are stored as digests. */
    public boolean hasDigestIds() {
        return redis.execute(RedisOp.get(digestsKey)).getReply() != null;
    }

    /** Starts using a version on this node. */
    public Registration openVersion(int version) {
        listedUntilByVersion.put(version, Long.MAX_VALUE);
        Registration registration = new Registration(version);
        registrations.add(registration);
        return registration;
    }

    /** Lists each version that may have entries from this node. Returns whether Redis confirmed it. */
    public boolean registerAgain() {
        long now = redis.clock.now();
        return registrations.stream()
                .allMatch(each -> each.listedUntil.get() <= now || each.register(each.listedUntil.get(), now));
    }

    /** Whether an invalidation received since {@code time} may have read a list that lacked a version of this node. */
    public boolean wasUnlistedSince(long time) {
        return time < unlistedUntil;
    }

    /** Keeps one version in the list. */
    public final class Registration {
        final int version;
        private final AtomicLong listedUntil = new AtomicLong(Long.MIN_VALUE);
        private volatile long nextRegisterAt;
        private volatile boolean redisOnly;
        private volatile boolean digestIds;

        private Registration(int version) {
            this.version = version;
        }

        /** An operation that reads the list; pass it to {@link #mergeList} once it has run. */
        public RedisOp createListRead() {
            return createRead();
        }

        public void mergeList(RedisOp read) {
            mergeReply(read);
        }

        /** Whether no other version of the cache is known to have entries. */
        public boolean isOnlyVersion() {
            return listedUntilByVersion.size() == 1;
        }

        /** Records {@link StorageMode#REDIS_ONLY} in Redis before the next entry is stored, and from then on. */
        public void recordRedisOnly() {
            if (!redisOnly) {
                redisOnly = true;
                nextRegisterAt = 0;
            }
        }

        /** As {@link #recordRedisOnly}, for ids that are digests. */
        public void recordDigestIds() {
            digestIds = true;
            nextRegisterAt = 0;
        }

        /** Makes sure that invalidations reach an entry that is stored now for {@code keepMillis}; false if it cannot. */
        public boolean ensureListed(long keepMillis) {
            long now = redis.clock.now();
            long needed = now + MILLISECONDS.toNanos(keepMillis);
            if (needed > listedUntil.get() || now >= nextRegisterAt) {
                register(Math.max(listedUntil.get(), needed + MARGIN_NANOS), now);
            }
            return needed <= listedUntil.get();
        }

        private boolean register(long until, long now) {
            nextRegisterAt = now + REGISTER_INTERVAL_NANOS;
            boolean wasListed = listedUntil.get() > now;
            long ttlMillis = NANOSECONDS.toMillis(until - now) + 1;
            RedisOp register = RedisOp.script(REGISTER, List.of(listKey), Bytes.of(version), Bytes.of(ttlMillis));
            List<RedisOp> ops = new ArrayList<>(List.of(register));
            if (redisOnly) {
                ops.add(RedisOp.set(storageModeKey, Bytes.of("REDIS_ONLY"), ttlMillis));
            }
            if (digestIds) {
                ops.add(RedisOp.set(digestsKey, Bytes.of("SHA-256"), ttlMillis));
            }
            redis.execute(ops);
            if (register.getReply() instanceof byte[] list) {
                mergeReply(register);
                listedUntil.accumulateAndGet(until, Math::max);
                if (wasListed && list[0] == '+') {
                    unlistedUntil = redis.clock.now() + MAX_BUS_DELAY_NANOS;
                }
            }
            return !register.isFailed();
        }
    }
}
