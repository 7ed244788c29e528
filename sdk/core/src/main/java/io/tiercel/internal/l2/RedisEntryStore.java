package io.tiercel.internal.l2;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.l2.LeaseRequest.Mode;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Protocol.Command;

/** Sends one cache's reads and lease requests to Redis, except for keys whose invalidation has not reached it. */
public final class RedisEntryStore<K, V> {
    private static final Script ACQUIRE = new Script("lease-acquire");
    private static final Script RENEW = new Script("lease-renew");
    private static final long LEASE_MARGIN_MILLIS = 5000;
    private static final Long REPLACED_FOREIGN_VALUE = 2L;
    private static final byte[] ANY_TOKEN = Bytes.of("*");
    private static final byte[] NX = Bytes.of("NX");
    private static final byte[] PX = Bytes.of("PX");
    private static final byte[] OK = Bytes.of("OK");
    private static final byte[] KEEP = Bytes.of("keep");
    private static final byte[] WATCH = Bytes.of("watch");

    public final EntryWriter<K, V> writer;
    public final VersionRegistry.Registration registration;
    public final RedisCacheContext<V> context;
    private final RedisRouter redis;
    private final EntryDecoder<K, V> decoder;
    private final StaleKeys staleKeys;
    private final EntrySizeEstimate entrySize = new EntrySizeEstimate();
    private final LeaseRenewer renewer;
    private final long maxLoadNanos;
    private final long leaseMillis;
    private final byte[] leaseTtl;

    private record Attempt<K, V>(LeaseRequest<K, V> request, RedisOp op) {}

    public RedisEntryStore(
            RedisCacheContext<V> context,
            List<ReadInterceptor<K, V>> interceptors,
            StaleKeys staleKeys,
            LeaseRenewer renewer,
            long maxLoadNanos) {
        this.context = context;
        this.redis = context.redis();
        this.registration = context.registration();
        this.writer = new EntryWriter<>(context, entrySize);
        this.decoder = new EntryDecoder<>(context, interceptors, entrySize);
        this.staleKeys = staleKeys;
        this.renewer = renewer;
        this.maxLoadNanos = maxLoadNanos;
        this.leaseMillis = NANOSECONDS.toMillis(maxLoadNanos) + LEASE_MARGIN_MILLIS;
        this.leaseTtl = Bytes.of(leaseMillis);
    }

    boolean isReachable(CacheKey<K> key) {
        return redis.isReachable(key.redisKey());
    }

    Map<CacheKey<K>, RemoteEntryState<V>> readEntries(Collection<CacheKey<K>> keys) {
        return queryUnlessStale(keys, key -> key, trusted -> {
            List<EntryDecoder.Reply<K>> reads = new ArrayList<>(trusted.size());
            List<RedisOp> ops = new ArrayList<>(trusted.size());
            for (CacheKey<K> key : trusted) {
                ops.add(RedisOp.get(key.redisKey()).expectBytes(entrySize.getBytes()));
                reads.add(new EntryDecoder.Reply<>(key, ops.getLast()));
            }
            long requestedAt = redis.clock.now();
            redis.execute(ops);
            return decoder.decodeReplies(reads, requestedAt);
        });
    }

    /** Executes {@code read}, whose reply is the key's entry, and decodes that. */
    public RemoteEntryState<V> readEntry(CacheKey<K> key, RedisOp read) {
        return requireNonNull(queryUnlessStale(List.of(key), each -> each, _ -> {
                    long requestedAt = redis.clock.now();
                    return decoder.decodeReplies(
                            List.of(new EntryDecoder.Reply<>(key, redis.execute(read))), requestedAt);
                })
                .get(key));
    }

    /** Decodes the entry that a script has returned. */
    public RemoteEntryState<V> decodeEntry(CacheKey<K> key, RedisOp script) {
        return decoder.decodeReplies(List.of(new EntryDecoder.Reply<>(key, script)), redis.clock.now())
                .getOrDefault(key, new RemoteEntryState.Unreachable<>());
    }

    /** A key that {@code query} gives no state is unreachable. */
    private <T> Map<CacheKey<K>, RemoteEntryState<V>> queryUnlessStale(
            Collection<T> items,
            Function<T, CacheKey<K>> keyOf,
            Function<List<T>, Map<CacheKey<K>, RemoteEntryState<V>>> query) {
        int replayCount = staleKeys.getReplayCount();
        List<T> trusted = new ArrayList<>(items);
        trusted.removeIf(
                item -> staleKeys.isStale(context.cache(), keyOf.apply(item).id()));
        Map<CacheKey<K>, RemoteEntryState<V>> states = trusted.isEmpty() ? new HashMap<>() : query.apply(trusted);
        if (staleKeys.getReplayCount() != replayCount) {
            states.values().removeIf(state -> state instanceof RemoteEntryState.Present);
        }
        if (states.size() < items.size()) {
            items.forEach(item -> states.putIfAbsent(keyOf.apply(item), new RemoteEntryState.Unreachable<>()));
        }
        return states;
    }

    /** Decides how to request a key that another caller has leased. A successor's lease is never succeeded again. */
    Mode chooseContendedMode(CacheKey<K> key, EntryHeader lease) {
        var server = redis.getServerClock(key.redisKey());
        if (server == null) {
            return Mode.WATCH;
        }
        if (!renewer.isHolderAlive(lease.token(), server.toLocalNanos(lease.leaseRenewedAt()))) {
            return Mode.TAKE;
        }
        boolean takesOver = lease.kind() == EntryHeader.Kind.LEASE
                && !lease.hasFlag(EntryHeader.SUCCESSOR)
                && context.validator().mayHaveInvalidated(server.toLocalNanos(lease.writtenAt()));
        return takesOver ? Mode.TAKE_OVER : Mode.WATCH;
    }

    LeaseRenewer.Holder beginLoad() {
        return renewer.beginLoad(maxLoadNanos);
    }

    /** Listens for the end of the watched leases. Call it before Redis is asked to announce that. */
    LeaseWaiters.@Nullable Waiter watchLeases(List<LeaseRequest<K, V>> requests) {
        List<String> ids = new ArrayList<>();
        for (LeaseRequest<K, V> request : requests) {
            if (request.mode() == Mode.WATCH) {
                ids.add(request.key().id());
            }
        }
        return ids.isEmpty() ? null : renewer.waiters.addWaiter(context.cache().name(), ids);
    }

    /** Requests each lease. A key that is not acquired is read instead. */
    Map<CacheKey<K>, RemoteEntryState<V>> acquireLeases(List<LeaseRequest<K, V>> requests, LeaseRenewer.Holder holder) {
        return queryUnlessStale(requests, LeaseRequest::key, trusted -> {
            if (!registration.ensureListed(leaseMillis)) {
                return new HashMap<>();
            }
            long now = redis.clock.now();
            RedisOp capture = context.validator().captureVersions();
            List<Attempt<K, V>> attempts = sendRequests(trusted, holder.token, true, capture);
            Lease lease = new Lease(holder.token, capture == null || capture.isFailed() ? 0 : capture.requireLong());
            Map<CacheKey<K>, RemoteEntryState<V>> states = HashMap.newHashMap(attempts.size());
            List<EntryDecoder.Reply<K>> others = new ArrayList<>();
            for (Attempt<K, V> attempt : attempts) {
                if (isAcquired(attempt.op)) {
                    holder.renewal = () -> renewLeases(trusted, lease.token());
                    cleanUpReplaced(attempt.op, attempt.request.seen());
                    states.put(attempt.request.key(), new RemoteEntryState.Acquired<>(lease));
                } else {
                    others.add(new EntryDecoder.Reply<>(attempt.request.key(), attempt.op));
                }
            }
            states.putAll(others.isEmpty() ? Map.of() : decoder.decodeReplies(others, now));
            return states;
        });
    }

    /** A key that looked vacant most likely is, and SET NX costs Redis a fraction of a script, which is the fallback. */
    private List<Attempt<K, V>> sendRequests(
            List<LeaseRequest<K, V>> requests, long token, boolean optimistic, @Nullable RedisOp capture) {
        List<Attempt<K, V>> attempts = new ArrayList<>(requests.size());
        List<RedisOp> ops = new ArrayList<>(capture == null ? List.of() : List.of(capture));
        for (LeaseRequest<K, V> request : requests) {
            Long now = redis.toServerMillis(request.key().redisKey(), redis.clock.now());
            if (now != null) {
                int flags = request.mode() == Mode.TAKE_OVER ? EntryHeader.SUCCESSOR : 0;
                RedisOp op = createRequest(
                        request, EntryHeader.createLease(token, now, flags).toBytes(), optimistic);
                ops.add(
                        optimistic && request.seen() instanceof RemoteEntryState.Vacant
                                ? op
                                : op.expectBytes(entrySize.getBytes()));
                attempts.add(new Attempt<>(request, ops.getLast()));
            }
        }
        redis.execute(ops);
        List<LeaseRequest<K, V>> occupied = new ArrayList<>();
        attempts.removeIf(each -> !each.op.isFailed() && each.op.getReply() == null && occupied.add(each.request));
        if (!occupied.isEmpty()) {
            attempts.addAll(sendRequests(occupied, token, false, null));
        }
        return attempts;
    }

    private RedisOp createRequest(LeaseRequest<K, V> request, byte[] lease, boolean optimistic) {
        byte[] key = request.key().redisKey();
        return switch (request.mode()) {
            case FORCE -> RedisOp.perKey(ACQUIRE, key, lease, leaseTtl, ANY_TOKEN, KEEP);
            case WATCH -> RedisOp.perKey(ACQUIRE, key, lease, leaseTtl, Bytes.EMPTY, WATCH);
            case TAKE, TAKE_OVER -> {
                if (request.seen() instanceof RemoteEntryState.Occupied<V> seen) {
                    byte[] keep = seen instanceof RemoteEntryState.Present ? KEEP : Bytes.EMPTY;
                    yield RedisOp.perKey(ACQUIRE, key, lease, leaseTtl, encodeExpectedState(seen.header()), keep);
                }
                yield optimistic
                        ? RedisOp.command(Command.SET, key, lease, NX, PX, leaseTtl)
                        : RedisOp.perKey(ACQUIRE, key, lease, leaseTtl, Bytes.EMPTY, Bytes.EMPTY);
            }
        };
    }

    /** A fill keeps its lease's token. So a ninth byte says that the key must still be leased, and not filled since. */
    private static byte[] encodeExpectedState(EntryHeader seen) {
        return Arrays.copyOf(EntryHeader.encodeToken(seen.token()), seen.leaseRenewedAt() == 0 ? 8 : 9);
    }

    private static boolean isAcquired(RedisOp op) {
        return op.getReply() instanceof Long || (op.getReply() instanceof byte[] bytes && Arrays.equals(bytes, OK));
    }

    private void cleanUpReplaced(RedisOp acquisition, RemoteEntryState<V> seen) {
        if (REPLACED_FOREIGN_VALUE.equals(acquisition.getReply())) {
            decoder.reportUnreadable("Tiercel did not write it");
        } else if (seen instanceof RemoteEntryState.Unusable<V> replaced) {
            context.chunkStore().deleteChunks(replaced.chunks());
        }
    }

    /** The script ignores the keys that do not hold the token. */
    private void renewLeases(List<LeaseRequest<K, V>> requests, long token) {
        List<RedisOp> ops = new ArrayList<>();
        for (LeaseRequest<K, V> request : requests) {
            byte[] key = request.key().redisKey();
            Long now = redis.toServerMillis(key, redis.clock.now());
            if (now != null) {
                ops.add(RedisOp.perKey(RENEW, key, EntryHeader.encodeToken(token), EntryHeader.encodeTimes(now)));
            }
        }
        redis.execute(ops);
    }
}
