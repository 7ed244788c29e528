package io.tiercel.internal.admin;

import io.tiercel.api.Invalidation;
import io.tiercel.internal.client.ClientOptions;
import io.tiercel.internal.client.RedisServices;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.format.ChunkRef;
import io.tiercel.internal.format.Compression;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.format.Envelope;
import io.tiercel.internal.key.IdDigests;
import io.tiercel.internal.key.IdFormat;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.RedisKeys;
import io.tiercel.internal.model.SparedPuts;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisSettings;
import io.tiercel.internal.redis.RedisUri;
import io.tiercel.internal.redis.Topology;
import io.tiercel.internal.tags.TagStore;
import io.tiercel.internal.writebehind.QueueStore;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.zip.DataFormatException;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Protocol.Command;

/**
 * The command-line tool's entry into core: key names, the entry format, discovery, and the invalidator of a node that has
 * no caches. No signature names a type of another internal package. Not thread-safe.
 *
 * <p>Use an instance in one of two ways. Without {@link #joinBus()}, it discovers the primaries and opens plain
 * connections, which need no permission beyond the commands sent on them. After it, it reads and invalidates under its
 * key prefix, and a failed read throws {@link io.tiercel.api.UnavailableException}.
 */
public final class CacheAdmin implements AutoCloseable {
    public static final int MAX_KEY_BYTES = RedisKeys.MAX_KEY_BYTES;
    public static final int HEADER_BYTES = EntryHeader.SIZE;
    /** The implicit tag of every tagged entry. */
    public static final String ALL_TAGS = InvalidationCommand.ALL_TAGS;

    /**
     * A parsed Redis URI.
     *
     * @param mode {@code standalone}, {@code sentinel} or {@code cluster}, as {@code HELLO} reports it
     * @param masterName empty except with Sentinel
     */
    public record Address(
            String mode, List<HostAndPort> hosts, String masterName, int database, boolean tls, Credentials login) {}

    /** A login. Its {@code toString()} leaves the password out. */
    public record Credentials(
            @Nullable String user, @Nullable String password) {
        @Override
        public String toString() {
            return String.valueOf(user);
        }
    }

    /** TLS material; null selects the JVM's default. */
    public record KeyStores(
            @Nullable TrustManagerFactory trust, @Nullable KeyManagerFactory identity) {}

    /** A primary. {@code id} is empty outside Cluster. */
    public record PrimaryInfo(String id, HostAndPort address, IntPredicate ownsSlot) {}

    /** A cache's versions (none if Redis does not list it), whether it holds put values with no database copy, and whether its ids are digests. */
    public record CacheInfo(List<Integer> versions, boolean hasRedisOnlyValues, boolean hasDigestIds) {}

    public record QueueInfo(long writeCount, long deadLetterCount) {}

    /** {@code leaseOnly}: the key holds a lease and no value. {@code leased}: a load or a refresh is in progress. */
    public record Flags(boolean leaseOnly, boolean leased, boolean absent, boolean put, boolean compressed) {}

    /**
     * An entry's header. Times are epoch milliseconds on the server's clock.
     *
     * @param chunkPaths arguments for {@link #getInternalKey}; empty if the entry is not chunked
     */
    public record Header(
            Flags flags, long writtenAt, long freshUntil, long keepUntil, int shape, List<String> chunkPaths) {}

    /** What follows the header. {@code invalidatedTag} is the first tag whose version has changed, if any. */
    public record Payload(List<String> tags, @Nullable String invalidatedTag, int storedBytes, ByteBuffer value) {}

    /** An incomplete invalidation is never retried. {@code connectionError} is null while all primaries are reachable. */
    public record Outcome(boolean complete, @Nullable String connectionError) {}

    private final Scheduler scheduler = new Scheduler(new Clock(Clock.SYSTEM_NANO_TIME));
    private final Topology topology;
    private final RedisServices services;

    /** Opens no connection and starts no thread. {@code prefix} is a result of {@link #normalizePrefix}. */
    public CacheAdmin(Address address, Credentials sentinel, KeyStores stores, Duration timeout, String prefix) {
        RedisUri.Kind kind = RedisUri.Kind.valueOf(address.mode.toUpperCase(Locale.ROOT));
        String master = kind == RedisUri.Kind.SENTINEL ? address.masterName : null;
        RedisUri uri = new RedisUri(
                kind, address.tls, address.hosts, address.login.user, address.login.password, address.database, master);
        var settings = new RedisSettings(uri, timeout, sentinel.user, sentinel.password, stores.trust, stores.identity);
        ClientOptions options = new ClientOptions();
        options.keys = new RedisKeys(prefix);
        options.redisTimeout = timeout;
        topology = Topology.of(settings, scheduler.clock);
        services = new RedisServices(options, topology, settings, scheduler, _ -> {});
    }

    /** Parses a URI as a client does. The {@link IllegalArgumentException} for a bad one never quotes it. */
    public static Address parseAddress(String text) {
        RedisUri uri = RedisUri.parse(text);
        String mode = uri.kind().name().toLowerCase(Locale.ROOT);
        Credentials login = new Credentials(uri.user(), uri.password());
        return new Address(mode, uri.hosts(), Objects.toString(uri.masterName(), ""), uri.database(), uri.tls(), login);
    }

    /** Validates a {@code keyPrefix}, and returns it as it appears in keys. */
    public static String normalizePrefix(String prefix) {
        return RedisKeys.withPrefix(prefix).prefix();
    }

    public static boolean isValidCacheName(String name) {
        return Checks.isCacheName(name);
    }

    /** Throws {@link IllegalArgumentException} if a client would reject {@code tag}. */
    public static void validateTag(String tag) {
        IdFormat.escapeLabel("a tag", tag);
    }

    public static String escapeId(String text) {
        return IdFormat.escapeText(text);
    }

    public static boolean isDigestId(String id) {
        return IdDigests.isDigest(id);
    }

    /** Returns the id under which a cache with {@link CacheInfo#hasDigestIds()} stores the key of {@code escapedId}. */
    public static String computeDigestId(String escapedId) {
        return IdDigests.computeDigest(escapedId);
    }

    public static byte[] getEntryKey(String prefix, String cacheName, int version, String escapedId) {
        return new RedisKeys(prefix).getEntryKey(cacheName, version, escapedId);
    }

    /** Returns the key of internal data. An empty {@code path} gives the namespace that all such keys start with. */
    public static byte[] getInternalKey(String prefix, String path) {
        return new RedisKeys(prefix).getInternalKey(path);
    }

    /** Returns null if {@code stored} does not start with an entry's header. */
    public static @Nullable Header readHeader(byte[] stored) {
        EntryHeader header = EntryHeader.read(stored);
        if (header == null) {
            return null;
        }
        ChunkRef ref = ChunkRef.read(stored);
        List<String> chunks = ref == null ? List.of() : ref.listKeyPaths();
        Flags flags = new Flags(
                header.kind() == EntryHeader.Kind.LEASE,
                header.isLeased(),
                header.kind() == EntryHeader.Kind.ABSENT,
                header.hasFlag(EntryHeader.PUT),
                header.hasFlag(EntryHeader.COMPRESSED));
        return new Header(flags, header.writtenAt(), header.freshUntil(), header.keepUntil(), header.shape(), chunks);
    }

    public List<PrimaryInfo> discoverPrimaries() {
        return topology.discoverPrimaries().stream()
                .map(primary -> new PrimaryInfo(primary.id(), primary.address(), primary::ownsSlot))
                .toList();
    }

    /** Opens a connection that the caller must close. */
    public Connection openConnection(HostAndPort address) {
        return topology.connect(address);
    }

    /** Returns the messages of {@code failure} and its causes as one line with no password. */
    public String describeFailure(Throwable failure) {
        return topology.describeFailure(failure);
    }

    /** Connects and subscribes as a node does. Throws only if Redis rejects the settings. */
    public void joinBus() {
        services.connect();
    }

    /** Runs a command whose first argument is its key, following Cluster redirections. Returns null for a nil reply. */
    public @Nullable Object execute(Command command, byte[]... args) {
        return services.redis.execute(RedisOp.command(command, args)).requireReply();
    }

    public CacheInfo readCacheInfo(String cacheName) {
        var registry = services.sender.versions.getRegistry(cacheName);
        RedisOp read = services.redis.execute(registry.createRead());
        registry.mergeReply(read);
        List<Integer> versions = read.requireReply() == null ? List.of() : List.copyOf(registry.getKnownVersions());
        return new CacheInfo(versions, registry.hasRedisOnlyValues(), registry.hasDigestIds());
    }

    public QueueInfo readQueueInfo(String cacheName) {
        QueueStore queue = new QueueStore(cacheName, services.redis);
        return new QueueInfo(queue.countWrites(), queue.countDeadLetters());
    }

    /**
     * Decodes an entry, and compares the versions of its tags with those in Redis.
     *
     * @param chunks the values at {@link Header#chunkPaths()}, in order
     * @throws DataFormatException if a node would reject the entry as corrupt. Chunks that are too large to join
     *     fail the checksum.
     */
    public Payload readPayload(Header header, byte[] stored, List<byte[]> chunks) throws DataFormatException {
        byte[] entry = chunks.isEmpty() ? stored : Objects.requireNonNullElse(ChunkRef.join(stored, chunks), stored);
        if (header.flags.compressed) {
            Compression.loadNativeLibrary();
        }
        try {
            Envelope envelope = Envelope.decode(entry);

            ByteBuffer value = ByteBuffer.wrap(envelope.bytes()).position(envelope.offset());
            return new Payload(
                    List.copyOf(envelope.tags().keySet()), findInvalidatedTag(envelope), entry.length, value);
        } catch (Envelope.UnreadableException e) {
            throw new DataFormatException(e.getMessage());
        }
    }

    private @Nullable String findInvalidatedTag(Envelope envelope) {
        for (var tag : envelope.tags().entrySet()) {
            RedisOp read = services.redis.execute(services.tagStore.createRead(tag.getKey()));
            read.requireReply();
            if (!tag.getValue()
                    .equals(TagStore.parseVersion(read, envelope.header().hasFlag(EntryHeader.PUT)))) {
                return tag.getKey();
            }
        }
        return null;
    }

    /** Makes later invalidations reach {@code version} too, in case Redis has lost it from the cache's list. */
    public void includeVersion(String cacheName, int version) {
        services.sender.versions.getRegistry(cacheName).openVersion(version);
    }

    public Outcome invalidateKey(String cacheName, String escapedId) {
        return invalidate(InvalidationCommand.forKey(cacheName, escapedId));
    }

    public Outcome invalidateTag(String escapedTag) {
        return invalidate(InvalidationCommand.forTag(escapedTag));
    }

    public Outcome clearCache(String cacheName) {
        return invalidate(InvalidationCommand.forCache(cacheName));
    }

    private Outcome invalidate(InvalidationCommand command) {
        Invalidation status = services.invalidator.invalidateOnce(List.of(), List.of(command));
        return new Outcome(status == Invalidation.DONE, services.redis.getConnectionError());
    }

    /** Makes every node clear the cache's L1, and changes nothing in Redis. Nodes never replay this message. */
    public void clearLocalCaches(String cacheName) {
        InvalidationCommand message = InvalidationCommand.forCache(cacheName).withSparedPuts(SparedPuts.ALL);
        services.sender.publishCommand(message).requireReply();
    }

    @Override
    public void close() {
        services.close(Duration.ofSeconds(3));
        scheduler.close();
    }
}
