package io.tiercel.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.failsafe.CircuitBreaker;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.Futures;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.model.Bytes;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisRedirectionException;

/**
 * Owns all connections to one primary. Only its maintenance task connects, so calls fail immediately while the server
 * is unreachable, and find the connections open once it has recovered.
 */
final class PrimaryConnectionManager {
    private static final Logger LOG = LoggerFactory.getLogger(PrimaryConnectionManager.class);
    private static final Duration MAINTENANCE_INTERVAL = Duration.ofMillis(250);
    private static final long CLOCK_SYNC_INTERVAL_NANOS = SECONDS.toNanos(1);
    private static final long READ_ONLY_RECONNECT_INTERVAL_NANOS = SECONDS.toNanos(5);
    private static final int MAX_CONNECTIONS = 16;
    /** One connection per this much round-trip time: a caller then waits about this long for one, at any latency. */
    private static final long RTT_NANOS_PER_CONNECTION = 100_000;

    final ServerClock serverClock = new ServerClock();
    final SubscriptionMonitor subscriptionMonitor;
    /** Completes when the first connection attempt ends: with its failure, or with null. */
    final CompletableFuture<@Nullable RuntimeException> firstAttempt = new CompletableFuture<>();

    volatile Primary primary;
    private final ConnectionContext context;
    private final Clock clock;
    private final RedisListener listener;
    /** Delays reconnecting to a server that repeatedly accepts connections and then times out. */
    private final CircuitBreaker<Object> timeoutBreaker = CircuitBreaker.builder()
            .withFailureThreshold(3, Duration.ofSeconds(10))
            .withDelay(Duration.ofSeconds(2))
            .build();

    private final AtomicBoolean outageLogged = new AtomicBoolean();
    private volatile Scheduler.@Nullable RepeatingTask maintenanceTask;
    /** Closed while the primary is not connected. */
    private volatile Combiner combiner;

    private volatile RuntimeException lastFailure = new JedisConnectionException("not connected yet");
    private volatile Outage outage;
    private volatile long connectedAt;
    private volatile boolean closed;
    private Future<?> clockSync = CompletableFuture.completedFuture(null);
    private long clockSyncedAt;
    private long writesCheckedAt;

    /** The current or the latest time without connections. */
    private record Outage(long startedAt, CompletableFuture<@Nullable Void> ended) {}

    PrimaryConnectionManager(Primary primary, ConnectionContext context, RedisListener listener) {
        this.primary = primary;
        this.context = context;
        this.clock = context.scheduler().clock;
        this.listener = listener;
        this.outage = new Outage(clock.now(), new CompletableFuture<>());
        this.subscriptionMonitor = new SubscriptionMonitor(clock, this::openSubscription);
        this.combiner = new Combiner(List.of(), context.scheduler(), _ -> {});
        combiner.close(lastFailure);
    }

    void start() {
        maintenanceTask = context.scheduler().scheduleRepeating("primary", MAINTENANCE_INTERVAL, this::runMaintenance);
    }

    void execute(List<RedisOp> ops) {
        Combiner current = combiner;
        if (current.isClosed()) {
            ops.forEach(op -> op.complete(lastFailure));
        } else {
            current.execute(ops);
        }
    }

    boolean isConnected() {
        return !combiner.isClosed();
    }

    /** Waits for the connections, but only until the outage has lasted {@code maxOutageNanos}. */
    boolean awaitConnected(long maxOutageNanos) throws InterruptedException {
        Outage current = outage;
        return isConnected()
                || (Futures.await(current.ended, current.startedAt + maxOutageNanos - clock.now()) && !closed);
    }

    String describeLastFailure() {
        return primary.address() + ": " + lastFailure.getMessage();
    }

    /** Reconnects, because the host name may now resolve to a new primary, as after a managed service's failover. */
    void onReadOnlyError(RuntimeException error) {
        Combiner current = combiner;
        if (clock.now() - connectedAt > READ_ONLY_RECONNECT_INTERVAL_NANOS) {
            current.close(error);
        }
    }

    private synchronized void runMaintenance() {
        if (closed) {
            return;
        }
        long now = clock.now();
        if (now - writesCheckedAt >= context.timeout().toNanos()) {
            writesCheckedAt = now;
            combiner.abortStalledWrites();
        }
        RuntimeException failure = null;
        try {
            subscriptionMonitor.runMaintenance();
        } catch (RuntimeException e) {
            failure = e;
        }
        try {
            if (isConnected()) {
                syncClock();
            } else if (failure != null && subscriptionMonitor.getActive() == null) {
                recordFailure(failure);
            } else if (timeoutBreaker.tryAcquirePermit()) {
                connect();
            }
        } catch (RuntimeException e) {
            failure = e;
            recordFailure(e);
        }
        firstAttempt.complete(failure);
    }

    private void connect() {
        List<PipelinedConnection> connections = new ArrayList<>();
        try {
            PipelinedConnection first = openPipelinedConnection();
            connections.add(first);
            long targetCount = Math.min(MAX_CONNECTIONS, measureRoundTripNanos(first) / RTT_NANOS_PER_CONNECTION);
            while (connections.size() < targetCount) {
                connections.add(openPipelinedConnection());
            }
            if (!context.isCluster()) {
                verifyNonClusterServer(first);
            }
            RedisOp info = RedisOp.keyless(Command.INFO);
            first.execute(List.of(info));
            ServerIdentity identity = ServerIdentity.parseInfo(info);
            var continuity = identity.compareWith(context.identities().get(primary.address()));
            listener.beforeConnect(primary, continuity, op -> first.execute(List.of(op)));
            context.identities().put(primary.address(), identity);
        } catch (RuntimeException e) {
            connections.forEach(PipelinedConnection::close);
            throw e;
        } finally {
            if (timeoutBreaker.isHalfOpen()) {
                timeoutBreaker.recordSuccess();
            }
        }
        combiner.abort();
        connectedAt = clock.now();
        combiner = new Combiner(connections, context.scheduler(), this::onConnectionFailure);
        outage.ended.complete(null);
        if (outageLogged.getAndSet(false)) {
            LOG.info("Redis at {} is back", primary.address());
        }
        listener.afterConnect();
    }

    private PipelinedConnection openPipelinedConnection() {
        return openConnection((connection, channel) -> new PipelinedConnection(connection, channel, context));
    }

    private Subscription openSubscription() {
        Subscription subscription =
                openConnection((connection, channel) -> new Subscription(connection, channel, clock));
        context.scheduler().startThread("bus", () -> {
            subscription.readMessages(listener);
            triggerMaintenance();
        });
        return subscription;
    }

    /** Passes a new connection and its bus channel to {@code wrapper}, and closes the connection if that fails. */
    private <T> T openConnection(BiFunction<Connection, byte[], T> wrapper) {
        Connection connection = context.topology().connect(primary.address());
        try {
            // Each Cluster primary has its own channel, because messages relayed between nodes can be lost silently.
            String channel = context.namespace() + "bus:" + context.topology().getDatabase(connection);
            return wrapper.apply(connection, Bytes.of(context.isCluster() ? channel + ":" + primary.id() : channel));
        } catch (RuntimeException e) {
            PipelinedConnection.abort(connection);
            throw e;
        }
    }

    private long measureRoundTripNanos(PipelinedConnection connection) {
        long minNanos = Long.MAX_VALUE;
        for (int i = 0; i < 8 && minNanos >= 2 * RTT_NANOS_PER_CONNECTION; i++) {
            minNanos = Math.min(minNanos, sampleServerClock(connection::execute));
        }
        return minNanos;
    }

    /** Throws if the server is still loading its data, or is a Cluster node that was configured as a single server. */
    private void verifyNonClusterServer(PipelinedConnection connection) {
        String namespace = context.namespace();
        RedisOp probe = RedisOp.command(Command.MGET, Bytes.of(namespace + "a"), Bytes.of(namespace + "b"));
        connection.execute(List.of(probe));
        RuntimeException failure = probe.getFailure();
        if (failure instanceof JedisRedirectionException
                || (failure != null && String.valueOf(failure.getMessage()).startsWith("CROSSSLOT"))) {
            throw new JedisDataException("the server is a Cluster node; use a redis-cluster:// address");
        } else if (failure != null) {
            throw failure;
        }
    }

    /**
     * Also detects a broken idle connection, which the combiner then reports. It is asynchronous, so that maintenance
     * never blocks on a stalled write. A failed sample is skipped.
     */
    private void syncClock() {
        long now = clock.now();
        if (now - clockSyncedAt >= CLOCK_SYNC_INTERVAL_NANOS && clockSync.isDone()) {
            clockSyncedAt = now;
            clockSync = CompletableFuture.runAsync(() -> sampleServerClock(this::execute), context.ioExecutor());
        }
    }

    /** Sends {@code TIME} through {@code executor}, and returns the round-trip time in nanoseconds. */
    private long sampleServerClock(Consumer<List<RedisOp>> executor) {
        RedisOp time = RedisOp.keyless(Command.TIME);
        long sentAt = clock.now();
        executor.accept(List.of(time));
        long receivedAt = clock.now();
        RuntimeException failure = time.getFailure();
        if (failure != null) {
            throw failure;
        }
        serverClock.addSample(time.requireList(), sentAt, receivedAt);
        return receivedAt - sentAt;
    }

    private void onConnectionFailure(RuntimeException cause) {
        outage = new Outage(clock.now(), new CompletableFuture<>());
        if (cause.getCause() instanceof SocketTimeoutException) {
            timeoutBreaker.recordFailure();
        }
        recordFailure(cause);
        triggerMaintenance();
    }

    private void recordFailure(RuntimeException cause) {
        lastFailure = new JedisConnectionException(context.topology().describeFailure(cause));
        if (!closed && !outageLogged.getAndSet(true)) {
            LOG.warn(
                    "Redis cannot be used ({}). Reads go to the loaders, and invalidations are queued.",
                    describeLastFailure());
        }
    }

    private void triggerMaintenance() {
        Scheduler.RepeatingTask task = maintenanceTask;
        if (task != null && !closed) {
            task.triggerRun();
        }
    }

    void close() {
        closed = true;
        requireNonNull(maintenanceTask).stop();
        synchronized (this) {
            subscriptionMonitor.close();
            combiner.abort();
            firstAttempt.complete(null);
            outage.ended.complete(null);
        }
    }
}
