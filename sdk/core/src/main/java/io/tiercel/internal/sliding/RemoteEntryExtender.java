package io.tiercel.internal.sliding;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.l2.ReadInterceptor;
import io.tiercel.internal.l2.RedisCacheContext;
import io.tiercel.internal.l2.RemoteEntryState;
import io.tiercel.internal.l2.RemoteEntryState.Present;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.Script;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import redis.clients.jedis.Protocol.Command;

/** Extends in Redis each entry that is read from there and is due, with its chunks and versions, in one round trip. */
public record RemoteEntryExtender<K, V>(RedisCacheContext<V> context, SlidingTtl ttl) implements ReadInterceptor<K, V> {
    private static final Script EXTEND = new Script("extend");

    @Override
    public Map<CacheKey<K>, RemoteEntryState<V>> afterRead(
            Map<CacheKey<K>, RemoteEntryState<V>> states, long requestedAt) {
        Map<CacheKey<K>, RemoteEntryState<V>> extended = new HashMap<>();
        Map<CacheKey<K>, List<RedisOp>> opsByKey = new HashMap<>();
        states.forEach((key, state) -> {
            if (state instanceof Present<V> read
                    && read.entry().isDue(requestedAt)
                    && read.entry().isServable(requestedAt)) {
                var entry = ttl.extendEntry(read.entry(), context.cache(), requestedAt);
                Present<V> present = new Present<>(read.header(), read.chunks(), entry);
                extended.put(key, present);
                opsByKey.put(key, createExtension(key, present, requestedAt));
            }
        });
        if (!extended.isEmpty()) {
            context.redis()
                    .execute(opsByKey.values().stream().flatMap(List::stream).toList());
        }
        opsByKey.forEach((key, ops) -> {
            if (ops.isEmpty() || !Objects.equals(ops.getFirst().getReply(), 1L)) {
                extended.remove(key);
            }
        });
        return extended;
    }

    /** The first operation extends the entry itself. There are none if invalidations might not reach it for that long. */
    private List<RedisOp> createExtension(CacheKey<K> key, Present<V> extended, long now) {
        long keepUntil = extended.entry().lifetime.keepUntil();
        long keepMillis = Math.max(1, NANOSECONDS.toMillis(keepUntil - now));
        Long until = context.redis().toServerMillis(key.redisKey(), keepUntil);
        List<RedisOp> ops = new ArrayList<>();
        if (until != null && context.registration().ensureListed(keepMillis)) {

            byte[] token = EntryHeader.encodeToken(extended.header().token());
            byte[] millis = Bytes.of(keepMillis);
            ops.add(RedisOp.perKey(EXTEND, key.redisKey(), token, EntryHeader.encodeTimes(until, until), millis));
            ops.addAll(context.validator().extendVersions(extended.entry().content, keepMillis));
            var chunks = extended.chunks();
            if (chunks != null) {
                ops.addAll(context.chunkStore()
                        .createOps(chunks, chunk -> RedisOp.command(Command.PEXPIRE, chunk, millis)));
            }
        }
        return ops;
    }
}
