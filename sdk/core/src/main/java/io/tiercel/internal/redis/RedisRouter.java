package io.tiercel.internal.redis;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.tiercel.api.CacheException;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.Futures;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.concurrent.ThrottledLog;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.RedisKeys;
import io.tiercel.internal.redis.SentinelResolver.UnverifiedPrimaryException;
import java.security.SecureRandom;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisAskDataException;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisRedirectionException;
import redis.clients.jedis.util.JedisClusterCRC16;

/** Routes operations to the primaries of any topology, and follows redirections. */
public final class RedisRouter {
    /** A call that cannot do without Redis waits out an outage for this long. After that, calls fail at once. */
    public static final long MAX_STALL_NANOS = SECONDS.toNanos(3);

    private static final int MAX_ATTEMPTS = 6;
    private static final long RETRY_DELAY_NANOS = MILLISECONDS.toNanos(10);
    private static final Duration TOPOLOGY_REFRESH_INTERVAL = Duration.ofMillis(500);
    private static final Pattern TRANSIENT_ERROR =
            Pattern.compile("(LOADING|BUSY|CLUSTERDOWN|MASTERDOWN|TRYAGAIN|MOVED|ASK|ERR max number).*");

    /** The names of this client's keys. */
    public final RedisKeys keys;

    public final Clock clock;
    private final Topology topology;
    private final ConnectionContext context;
    private final ThrottledLog log;
    private final Map<Integer, Integer> hashTagsBySlot = new ConcurrentHashMap<>();
    private volatile SlotRoutingTable routingTable = new SlotRoutingTable(List.of());
    private volatile RuntimeException routingFailure = new JedisConnectionException("no primary is known for the key");
    private volatile Scheduler.@Nullable RepeatingTask refreshTask;
    private boolean closed;

    public RedisRouter(Topology topology, RedisKeys keys, Duration timeout, Scheduler scheduler) {
        var ioExecutor = scheduler.newDirectPool("io", 256);
        ioExecutor.setRejectedExecutionHandler((task, _) -> task.run());
        String nodeId = HexFormat.of().toHexDigits(new SecureRandom().nextLong());
        this.keys = keys;
        this.clock = scheduler.clock;
        this.topology = topology;
        this.context = new ConnectionContext(
                topology, keys.getNamespace(), nodeId, timeout, scheduler, ioExecutor, new ConcurrentHashMap<>());
        this.log = new ThrottledLog(RedisRouter.class, clock);
    }

    /**
     * Waits for the first connection attempt to each primary. An unreachable server is not an error.
     *
     * @throws CacheException if a server rejects the settings, or its certificate is rejected
     */
    public void start(RedisListener listener) {
        checkConfiguration(refreshTopology(listener));
        routingTable.managers.forEach(manager -> checkConfiguration(manager.firstAttempt.join()));
        if (topology.getKind() != RedisUri.Kind.STANDALONE) {
            refreshTask = context.scheduler()
                    .scheduleRepeating("topology", TOPOLOGY_REFRESH_INTERVAL, () -> refreshTopology(listener));
        }
    }

    private void checkConfiguration(@Nullable RuntimeException failure) {
        if (failure != null && isConfigurationError(failure)) {
            throw new CacheException(
                    "Redis at " + topology + " cannot be used as configured: " + topology.describeFailure(failure)
                            + ". Check the address, the credentials, the user's permissions and the TLS settings.");
        }
    }

    private static boolean isConfigurationError(@Nullable Throwable failure) {
        if (failure instanceof JedisDataException) {
            return !TRANSIENT_ERROR
                    .matcher(String.valueOf(failure.getMessage()))
                    .matches();
        }
        return failure != null && (failure instanceof CertificateException || isConfigurationError(failure.getCause()));
    }

    /** Returns the failure of the discovery, or null if it succeeded. */
    private synchronized @Nullable RuntimeException refreshTopology(RedisListener listener) {
        try {
            if (!closed) {
                updateRoutingTable(topology.discoverPrimaries(), listener);
            }
            return null;
        } catch (RuntimeException e) {
            String description = topology + ": " + topology.describeFailure(e);
            routingFailure = new JedisConnectionException(description);
            log.warn("Discovery of the Redis primaries failed (" + description + ")", null);
            if (e instanceof UnverifiedPrimaryException) {
                updateRoutingTable(List.of(), listener);
            }
            return e;
        }
    }

    private void updateRoutingTable(List<Primary> primaries, RedisListener listener) {
        SlotRoutingTable previous = routingTable;
        if (primaries.equals(previous.primaries)) {
            return;
        }
        List<PrimaryConnectionManager> managers = new ArrayList<>();
        for (Primary primary : primaries) {
            PrimaryConnectionManager manager = previous.findByAddress(primary.address());
            if (manager == null || !manager.primary.id().equals(primary.id())) {
                manager = new PrimaryConnectionManager(primary, context, listener);
                manager.start();
            }
            manager.primary = primary;
            managers.add(manager);
        }
        routingTable = new SlotRoutingTable(managers);
        previous.managers.stream()
                .filter(manager -> !managers.contains(manager))
                .forEach(PrimaryConnectionManager::close);
    }

    public RedisOp execute(RedisOp op) {
        execute(List.of(op));
        return op;
    }

    /**
     * Executes {@code ops} in any order, in one round trip to each primary unless they are many or large. An operation
     * that may have run is never resent. */
    public void execute(List<RedisOp> ops) {
        int start = 0;
        long cost = 0;
        for (int end = 1; end < ops.size(); end++) {
            cost += ops.get(end - 1).getCost();
            if (cost >= RedisOp.MAX_REQUEST_COST) {
                executeSlice(ops.subList(start, end));
                start = end;
                cost = 0;
            }
        }
        executeSlice(start == 0 ? ops : ops.subList(start, ops.size()));
    }

    private void executeSlice(List<RedisOp> ops) {
        List<RedisOp> pendingOps = ops;
        for (int attempt = 1; !pendingOps.isEmpty(); attempt++) {
            dispatchOps(pendingOps);
            pendingOps = prepareRetries(pendingOps, attempt);
        }
    }

    /**
     * Executes {@code firstOps} and then {@code secondOps}. Outside Cluster, both share one round trip.
     *
     * @param firstOps operations whose script is never executed in another way
     * @param secondOps operations that may be sent twice
     */
    public void executeInOrder(List<RedisOp> firstOps, List<RedisOp> secondOps) {
        if (firstOps.isEmpty() || isCluster()) {
            execute(firstOps);
            execute(secondOps);
            return;
        }
        firstOps.forEach(op -> op.sendFirst = true);
        List<RedisOp> allOps = new ArrayList<>(firstOps);
        allOps.addAll(secondOps);
        execute(allOps);
        // A script that was resent after NOSCRIPT has run after secondOps.
        if (firstOps.stream().anyMatch(op -> op.sendSource)) {
            execute(secondOps);
        }
    }

    /** Executes {@code op} on {@code primary}, without following redirections. */
    public RedisOp executeOn(Primary primary, RedisOp op) {
        PrimaryConnectionManager manager = routingTable.findByAddress(primary.address());
        if (manager == null) {
            op.complete(routingFailure);
        } else {
            manager.execute(List.of(op));
        }
        return op;
    }

    private void dispatchOps(List<RedisOp> ops) {
        SlotRoutingTable table = routingTable;
        if (table.managers.size() == 1) {
            table.managers.getFirst().execute(ops);
            return;
        }
        Map<PrimaryConnectionManager, List<RedisOp>> opsByManager = new HashMap<>();
        for (RedisOp op : ops) {
            PrimaryConnectionManager manager = op.getFailure() instanceof JedisRedirectionException redirection
                    ? table.findByAddress(redirection.getTargetNode())
                    : table.findByKey(op.routingKey);
            if (manager != null) {
                op.sendAsking = op.getFailure() instanceof JedisAskDataException;
                opsByManager.computeIfAbsent(manager, _ -> new ArrayList<>()).add(op);
            } else if (!op.isFailed()) {
                op.complete(routingFailure);
            }
        }
        // All primaries but the last are called from other threads, so that a slow one blocks only its own connection.
        List<CompletableFuture<Void>> asyncCalls = new ArrayList<>(0);
        opsByManager.forEach((manager, managerOps) -> {
            if (asyncCalls.size() < opsByManager.size() - 1) {
                asyncCalls.add(CompletableFuture.runAsync(() -> manager.execute(managerOps), context.ioExecutor()));
            } else {
                manager.execute(managerOps);
            }
        });
        asyncCalls.forEach(CompletableFuture::join);
    }

    /** Handles error replies. Returns the operations to resend (redirections, TRYAGAIN) after the retry delay. */
    private List<RedisOp> prepareRetries(List<RedisOp> ops, int attempt) {
        List<RedisOp> retries = List.of();
        for (RedisOp op : ops) {
            if (op.getFailure() instanceof JedisDataException error) {
                String message = String.valueOf(error.getMessage());
                boolean retryable = error instanceof JedisRedirectionException || message.startsWith("TRYAGAIN");
                if (retryable && attempt < MAX_ATTEMPTS) {
                    retries = retries.isEmpty() ? new ArrayList<>() : retries;
                    retries.add(op);
                    continue;
                }
                log.warn("Redis refused a command: " + topology.describeFailure(error), null);
                PrimaryConnectionManager manager = routingTable.findByKey(op.routingKey);
                if (manager != null && message.contains("READONLY")) {
                    manager.onReadOnlyError(error);
                }
            }
        }
        Scheduler.RepeatingTask task = refreshTask;
        if (!retries.isEmpty() && task != null) {
            task.triggerRun();
            Futures.awaitUninterruptibly(new CompletableFuture<>(), RETRY_DELAY_NANOS * (attempt - 1));
        }
        return retries;
    }

    /** Returns the clock of the key's primary, or null until that primary has been reached. */
    public @Nullable ServerClock getServerClock(byte[] key) {
        PrimaryConnectionManager manager = routingTable.findByKey(key);
        return manager != null && manager.serverClock.hasSample() ? manager.serverClock : null;
    }

    /** A local time on the clock of the key's primary; null if that has never been reached. */
    public @Nullable Long toServerMillis(byte[] key, long localNanos) {
        ServerClock server = getServerClock(key);
        return server == null ? null : server.toServerMillis(localNanos);
    }

    /** The interval, on the client's {@link Clock}, in which every bus message is known to have been handled. */
    public record BusCoverage(long since, long confirmedUntil) {}

    /** Returns null while no primary is known, or some primary has never been subscribed to. */
    public @Nullable BusCoverage getBusCoverage() {
        long since = Long.MIN_VALUE;
        long confirmedUntil = Long.MAX_VALUE;
        List<PrimaryConnectionManager> managers = routingTable.managers;
        for (PrimaryConnectionManager manager : managers) {
            Subscription subscription = manager.subscriptionMonitor.getActive();
            if (subscription == null) {
                return null;
            }
            since = Math.max(since, subscription.subscribedAt);
            confirmedUntil = Math.min(confirmedUntil, subscription.confirmedUntil);
        }
        return managers.isEmpty() ? null : new BusCoverage(since, confirmedUntil);
    }

    public List<Primary> getPrimaries() {
        return routingTable.primaries;
    }

    /** Returns the primary that serves {@code key}, or null if none is known. */
    public @Nullable Primary getPrimary(byte[] key) {
        PrimaryConnectionManager manager = routingTable.findByKey(key);
        return manager == null ? null : manager.primary;
    }

    public int countConnectedPrimaries() {
        return (int) routingTable.managers.stream()
                .filter(PrimaryConnectionManager::isConnected)
                .count();
    }

    public boolean isConnected(Primary primary) {
        PrimaryConnectionManager manager = routingTable.findByAddress(primary.address());
        return manager != null && manager.isConnected();
    }

    /** Returns whether the key's primary is connected. */
    public boolean isReachable(byte[] key) {
        PrimaryConnectionManager manager = routingTable.findByKey(key);
        return manager != null && manager.isConnected();
    }

    /**
     * As {@link #isReachable}, but waits while the outage is shorter than {@link #MAX_STALL_NANOS}.
     *
     * @throws CacheException if the thread is interrupted
     */
    public boolean awaitReachable(byte[] key) {
        PrimaryConnectionManager manager = routingTable.findByKey(key);
        return manager != null
                && (manager.isConnected()
                        || new Checks("Redis")
                                .callUserCode(
                                        "the wait for a connection", () -> manager.awaitConnected(MAX_STALL_NANOS))
                        || isReachable(key));
    }

    /** The time on the key's server at which a write that is sent now times out, for a script to refuse it after. */
    public byte[] createWriteDeadline(byte[] key) {
        return Bytes.of(requireNonNullElse(
                toServerMillis(key, clock.now() + context.timeout().toNanos()), 0L));
    }

    /** Returns the id of the server process that was last reached for {@code key}; empty if it is not known. */
    public String getServerId(byte[] key) {
        Primary primary = getPrimary(key);
        ServerIdentity identity = primary == null ? null : context.identities().get(primary.address());
        return identity == null ? "" : identity.runId();
    }

    /** Returns the internal key {@code kind:{n}name}, where {@code n} places it in {@code slot}. */
    public byte[] getKeyInSlot(int slot, String kind, String name) {
        int hashTag = !isCluster()
                ? 0
                : hashTagsBySlot.computeIfAbsent(
                        slot,
                        _ -> IntStream.iterate(0, tag -> tag + 1)
                                .filter(tag -> JedisClusterCRC16.getSlot(Integer.toString(tag)) == slot)
                                .findFirst()
                                .orElseThrow());
        return keys.getInternalKey(kind + ":{" + hashTag + "}" + name);
    }

    /** Returns whether every bus message that was published before this call has been handled within the timeout. */
    public boolean awaitBusMessages() {
        List<CompletableFuture<?>> pongs = new ArrayList<>();
        for (PrimaryConnectionManager manager : routingTable.managers) {
            Subscription subscription = manager.subscriptionMonitor.getActive();
            if (subscription == null || subscription.closed) {
                return false;
            }
            pongs.add(subscription.sendPing(clock.now()));
        }
        var allPongs = CompletableFuture.allOf(pongs.toArray(CompletableFuture<?>[]::new));
        return !pongs.isEmpty()
                && Futures.awaitUninterruptibly(allPongs, context.timeout().toNanos());
    }

    /** Returns why no primary is known or some primary is not connected; null if all are connected. */
    public @Nullable String getConnectionError() {
        List<PrimaryConnectionManager> managers = routingTable.managers;
        for (PrimaryConnectionManager manager : managers) {
            if (!manager.isConnected()) {
                return manager.describeLastFailure();
            }
        }
        return managers.isEmpty() ? routingFailure.getMessage() : null;
    }

    public boolean isCluster() {
        return context.isCluster();
    }

    /** Returns this client's id in bus messages. */
    public String getNodeId() {
        return context.nodeId();
    }

    /** Runs {@code work} on connections of its own to the same Redis, which also works after {@link #close()}. */
    public void runDetached(Consumer<RedisRouter> work) {
        Scheduler scheduler = new Scheduler(clock);
        RedisRouter detached = new RedisRouter(topology, keys, context.timeout(), scheduler);
        try {
            detached.start(new RedisListener() {});
            work.accept(detached);
        } finally {
            detached.close();
            scheduler.close();
        }
    }

    public void close() {
        Scheduler.RepeatingTask task = refreshTask;
        if (task != null) {
            task.stop();
        }
        synchronized (this) {
            closed = true;
            routingTable.managers.forEach(PrimaryConnectionManager::close);
            topology.close();
        }
    }
}
