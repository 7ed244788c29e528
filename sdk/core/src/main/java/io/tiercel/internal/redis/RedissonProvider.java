package io.tiercel.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.tiercel.api.CacheException;
import io.tiercel.api.UnavailableException;
import io.tiercel.internal.concurrent.Backoff;
import io.tiercel.internal.concurrent.Futures;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.model.Checks;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.BaseConfig;
import org.redisson.config.BaseMasterSlaveServersConfig;
import org.redisson.config.Config;
import org.redisson.config.ConstantDelay;
import org.redisson.config.ReadMode;
import org.redisson.config.SubscriptionMode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.HostAndPort;

/**
 * Provides the client's Redisson instance. Starting it takes about a second and several threads, so it starts in the
 * background on first use: an application with fast loads and no locks never starts it.
 */
@SuppressWarnings("UndefinedEquals") // A CompletableFuture is equal only to itself.
public final class RedissonProvider {
    private static final Logger LOG = LoggerFactory.getLogger(RedissonProvider.class);
    /** The lock of a crashed holder expires after this time. Redisson renews it at a third of this interval. */
    private static final Duration WATCHDOG_TIMEOUT = Duration.ofSeconds(4);

    private static final Duration START_TIMEOUT = Duration.ofSeconds(20);
    private static final Duration RESTART_DELAY = Duration.ofSeconds(1);
    private static final int POOL_SIZE = 8;
    private static final Pattern ERROR_REPLY =
            Pattern.compile("((?:NOPERM|OOM|READONLY|NOREPLICAS) [ -~]{0,200}?)\\. channel:");

    private final @Nullable RedisSettings settings;
    private final Scheduler scheduler;
    private final Duration timeout;

    /** A failed future until the first start, and after a start that failed. */
    private volatile CompletableFuture<RedissonClient> client;

    private final Backoff restartBackoff;
    private boolean closed;

    /** The calls that callers are waiting for, which closing fails. */
    private final Set<CompletableFuture<?>> awaitedCalls = ConcurrentHashMap.newKeySet();

    /** Uses {@code applicationClient} if it is not null, and otherwise creates a client from {@code settings}. */
    public RedissonProvider(
            @Nullable RedissonClient applicationClient,
            @Nullable RedisSettings settings,
            Duration timeout,
            Scheduler scheduler) {
        this.restartBackoff = new Backoff(scheduler.clock, RESTART_DELAY, RESTART_DELAY);
        this.settings = applicationClient == null ? settings : null;
        this.client = applicationClient == null
                ? failedFuture(new IllegalStateException("Redisson is not started"))
                : completedFuture(applicationClient);
        this.scheduler = scheduler;
        // One lock call may be several round trips, and may wait for replicas.
        this.timeout = timeout.multipliedBy(4).plusSeconds(1);
    }

    /** Returns whether Tiercel creates the instance, in which case its watchdog timeout is known to be short. */
    public boolean isOwned() {
        return settings != null;
    }

    /** Returns the client if it has started. Otherwise starts it in the background and returns null. */
    public @Nullable RedissonClient getIfReady() {
        CompletableFuture<RedissonClient> future = startIfNeeded();
        return future.state() == Future.State.SUCCESS ? future.resultNow() : null;
    }

    public RedissonClient get() {
        return await(startIfNeeded(), START_TIMEOUT);
    }

    private CompletableFuture<RedissonClient> startIfNeeded() {
        CompletableFuture<RedissonClient> current = client;
        return current.isCompletedExceptionally() ? startIfDue() : current;
    }

    private synchronized CompletableFuture<RedissonClient> startIfDue() {
        if (closed) {
            return failedFuture(new IllegalStateException("the client is closed"));
        }
        if (client.isCompletedExceptionally() && restartBackoff.tryBeginAttempt()) {
            client = CompletableFuture.supplyAsync(
                    () -> DaemonRedisson.create(createConfig(requireNonNull(settings)), scheduler),
                    task -> scheduler.startThread("redisson", task));
        }
        return client;
    }

    /** Waits for a Redisson call, up to the default timeout. */
    public <T> T await(CompletionStage<T> call) {
        return await(call, timeout);
    }

    /** Waits for a call that itself blocks for up to {@code wait}, with the default timeout added. */
    public <T> T awaitBlocking(CompletionStage<T> call, Duration wait) {
        return await(call, wait.plus(timeout));
    }

    /** As {@link #await(CompletionStage)}, for work that other callers depend on. The thread keeps its interrupt status. */
    public <T> T awaitUninterruptibly(CompletionStage<T> call) {
        Futures.awaitUninterruptibly(call.toCompletableFuture(), timeout.toNanos());
        return await(call, Duration.ZERO);
    }

    /** As {@link #get()}, for work that other callers depend on. */
    public RedissonClient getUninterruptibly() {
        return awaitUninterruptibly(startIfNeeded());
    }

    public <T> T await(CompletionStage<T> call, Duration maxWait) {
        CompletableFuture<T> awaited = call.toCompletableFuture().copy();
        awaitedCalls.add(awaited);
        try {
            return awaited.get(maxWait.toNanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            throw new Checks("Redis").wrapFailure("a wait", e);
        } catch (TimeoutException _) {
            throw new UnavailableException("Redis did not respond within " + maxWait.toMillis() + " ms");
        } catch (ExecutionException e) {
            throw switch (requireNonNull(e.getCause())) {
                case IllegalMonitorStateException notHeld -> notHeld;
                case CacheException closing -> closing;
                case LinkageError error ->
                    new CacheException("Redisson cannot start: Tiercel needs version 4 on the class path", error);
                case Throwable cause -> new UnavailableException("the Redis command failed: " + describeFailure(cause));
            };
        } finally {
            awaitedCalls.remove(awaited);
        }
    }

    /** Redisson's messages quote commands with their arguments, so only Redis's own error replies are included. */
    private static String describeFailure(Throwable failure) {
        var errorReply = ERROR_REPLY.matcher(String.valueOf(failure.getMessage()));
        return errorReply.lookingAt() ? errorReply.group(1) : failure.getClass().getName();
    }

    private static Config createConfig(RedisSettings settings) {
        RedisUri uri = settings.uri();
        Config config = new Config()
                .setCodec(StringCodec.INSTANCE)
                .setThreads(1)
                .setNettyThreads(1)
                .setLockWatchdogTimeout(WATCHDOG_TIMEOUT.toMillis())
                .setUsername(uri.user())
                .setPassword(uri.password())
                .setSslTrustManagerFactory(settings.trustManagers())
                .setSslKeyManagerFactory(settings.keyManagers());
        String[] addresses =
                uri.hosts().stream().map(host -> formatAddress(uri, host)).toArray(String[]::new);
        BaseConfig<?> servers = switch (uri.kind()) {
            case STANDALONE ->
                config.useSingleServer()
                        .setAddress(addresses[0])
                        .setDatabase(uri.database())
                        .setConnectionMinimumIdleSize(1)
                        .setConnectionPoolSize(POOL_SIZE)
                        .setSubscriptionConnectionMinimumIdleSize(0);
            case SENTINEL ->
                usePrimariesOnly(config.useSentinelServers()
                        .addSentinelAddress(addresses)
                        .setMasterName(uri.masterName())
                        .setDatabase(uri.database())
                        .setSentinelUsername(settings.sentinelUser())
                        .setSentinelPassword(settings.sentinelPassword())
                        .setCheckSentinelsList(false));
            case CLUSTER ->
                usePrimariesOnly(config.useClusterServers()
                        .addNodeAddress(addresses)
                        .setScanInterval(1000)
                        .setCheckSlotsCoverage(false));
        };
        int timeoutMillis = Math.clamp(settings.timeout().toMillis(), 1000, Integer.MAX_VALUE);
        servers.setTimeout(timeoutMillis);
        servers.setConnectTimeout(3 * timeoutMillis);
        servers.setRetryAttempts(2);
        servers.setRetryDelay(new ConstantDelay(Duration.ofMillis(500)));
        servers.setReconnectionDelay(new ConstantDelay(Duration.ofMillis(250)));
        servers.setPingConnectionInterval(5000);
        return config;
    }

    private static BaseConfig<?> usePrimariesOnly(BaseMasterSlaveServersConfig<?> servers) {
        servers.setReadMode(ReadMode.MASTER);
        servers.setSubscriptionMode(SubscriptionMode.MASTER);
        servers.setMasterConnectionMinimumIdleSize(1);
        servers.setMasterConnectionPoolSize(POOL_SIZE);
        servers.setSlaveConnectionMinimumIdleSize(0);
        servers.setSubscriptionConnectionMinimumIdleSize(0);
        return servers;
    }

    private static String formatAddress(RedisUri uri, HostAndPort server) {
        String host = server.getHost().contains(":") ? "[" + server.getHost() + "]" : server.getHost();
        return (uri.tls() ? "rediss://" : "redis://") + host + ":" + server.getPort();
    }

    /** Shuts down an instance that Tiercel created, after waiting up to {@code maxWait} for its start to finish. */
    public void close(Duration maxWait) {
        synchronized (this) {
            closed = true;
        }
        awaitedCalls.forEach(call ->
                call.completeExceptionally(new UnavailableException("the CacheClient was closed during the wait")));
        if (isOwned() && !client.isCompletedExceptionally()) {
            try {
                await(client.thenAccept(redisson -> redisson.shutdown(0, 2, SECONDS)), maxWait);
            } catch (CacheException e) {
                LOG.debug("Redisson was not running", e);
            }
        }
    }
}
