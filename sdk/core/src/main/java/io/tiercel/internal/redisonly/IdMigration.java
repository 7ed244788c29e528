package io.tiercel.internal.redisonly;

import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.invalidation.InvalidationSender;
import io.tiercel.internal.invalidation.PendingInvalidations;
import io.tiercel.internal.key.CacheKeyFactory;
import io.tiercel.internal.key.IdDigests;
import io.tiercel.internal.l2.RedisCacheContext;
import io.tiercel.internal.l2.VersionRegistry;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.SparedPuts;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.Script;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import redis.clients.jedis.Protocol.Command;

/**
 * Moves a value from its plain id to the digest of that id, when it is first missed or removed there.
 *
 * <p>A move is fenced as a load is: it leases the new key, reads the old one, and stores only if it still has the lease.
 * It deletes the old key last. A removal first completes the move, or else deletes both keys, so no move can undo it.
 */
public final class IdMigration<K> {
    private static final Script ADOPT = new Script("entry-adopt");
    private static final byte[] LEASE_MILLIS = Bytes.of(2000);

    private final CacheKeyFactory<K> keyFactory;
    private final IdDigests digests;
    private final VersionRegistry.Registration registration;
    private final RedisRouter redis;
    private final InvalidationSender sender;
    private final PendingInvalidations pending;

    public IdMigration(
            CacheKeyFactory<K> keyFactory,
            IdDigests digests,
            RedisCacheContext<?> context,
            InvalidationSender sender,
            PendingInvalidations pending) {
        this.keyFactory = keyFactory;
        this.digests = digests;
        this.registration = context.registration();
        this.redis = context.redis();
        this.sender = sender;
        this.pending = pending;
    }

    /** Starts using digests, and tells the nodes that do not yet. */
    public void announceDigests() {
        enableDigests();
        sender.publishCommand(new InvalidationCommand(
                InvalidationCommand.Kind.LEASE_ENDED, keyFactory.cacheName(), IdDigests.PREFIX, SparedPuts.NONE));
    }

    private void enableDigests() {
        if (digests.enable()) {
            registration.recordDigestIds();
        }
    }

    /** Follows another node to digests, and extends the invalidations of a node that uses plain ids to the digest. */
    public void observeCommand(InvalidationCommand command) {
        if (IdDigests.isDigest(command.id())) {
            enableDigests();
        } else if (digests.isEnabled() && command.kind() == InvalidationCommand.Kind.KEY) {
            pending.addToBacklog(List.of(new InvalidationCommand(
                    command.kind(), command.cacheName(), IdDigests.computeDigest(command.id()), command.sparedPuts())));
        }
    }

    String formatPlainId(CacheKey<K> key) {
        return keyFactory.ids().formatPlainId(key.key());
    }

    /** Returns whether the plain id is now known to hold nothing. */
    boolean moveEntry(CacheKey<K> key) {
        byte[] plainKey = redis.keys.getEntryKey(keyFactory.cacheName(), keyFactory.version(), formatPlainId(key));
        RedisOp read = redis.execute(RedisOp.get(plainKey));
        Long now = redis.toServerMillis(key.redisKey(), redis.clock.now());
        if (read.isFailed() || now == null || findPutValue(read).length == 0) {
            return !read.isFailed();
        }
        byte[] lease = EntryHeader.createLease(ThreadLocalRandom.current().nextLong(), now, 0)
                .toBytes();
        RedisOp acquisition =
                RedisOp.command(Command.SET, key.redisKey(), lease, Bytes.of("NX"), Bytes.of("PX"), LEASE_MILLIS);
        boolean moved =
                redis.execute(acquisition).getReply() != null ? adoptEntry(key, plainKey, lease) : hasEntry(key);
        // The message drops the copies that nodes with plain ids have in L1, without naming the id.
        return moved
                && !redis.execute(RedisOp.command(Command.UNLINK, plainKey)).isFailed()
                && !sender.publishCommand(InvalidationCommand.forCache(keyFactory.cacheName())
                                .withSparedPuts(SparedPuts.ALL))
                        .isFailed();
    }

    private boolean adoptEntry(CacheKey<K> key, byte[] plainKey, byte[] lease) {
        RedisOp read = redis.execute(RedisOp.get(plainKey));
        RedisOp adopt = RedisOp.script(ADOPT, List.of(key.redisKey()), lease, findPutValue(read));
        return Objects.equals(redis.execute(adopt).getReply(), 1L) && !read.isFailed();
    }

    /** Whether the digest holds a put value, which is then newer than the one under the plain id. */
    private boolean hasEntry(CacheKey<K> key) {
        return findPutValue(redis.execute(RedisOp.get(key.redisKey()))).length > 0;
    }

    /** The entry in the reply if it is a put value, and otherwise no bytes. */
    private static byte[] findPutValue(RedisOp read) {
        byte[] entry = read.getReply() instanceof byte[] bytes ? bytes : Bytes.EMPTY;
        EntryHeader header = EntryHeader.read(entry);
        return header != null && header.hasFlag(EntryHeader.PUT) ? entry : Bytes.EMPTY;
    }
}
