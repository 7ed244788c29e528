package io.tiercel.internal.client;

import static java.util.Objects.requireNonNull;

import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.Counter;
import io.tiercel.api.DistributedLock;
import io.tiercel.api.Health;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Ranking;
import io.tiercel.api.TypeToken;
import io.tiercel.internal.concurrent.ByteBudget;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.IdleTasks;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.counter.CounterBuilder;
import io.tiercel.internal.counter.FixedWindowCounter;
import io.tiercel.internal.format.Compression;
import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.invalidation.Recovery;
import io.tiercel.internal.invalidation.WriteScopes;
import io.tiercel.internal.jdbc.Outbox;
import io.tiercel.internal.key.IdFormat;
import io.tiercel.internal.l1.L1Memory;
import io.tiercel.internal.l1.ValidityWindow;
import io.tiercel.internal.load.RunningLoads;
import io.tiercel.internal.lock.LockFactory;
import io.tiercel.internal.metrics.Meters;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.ClientState;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.MemoryLimits;
import io.tiercel.internal.model.RedisKeys;
import io.tiercel.internal.monitoring.AlertDispatcher;
import io.tiercel.internal.monitoring.ClientMonitor;
import io.tiercel.internal.monitoring.EvictionMonitor;
import io.tiercel.internal.monitoring.ServerMonitor;
import io.tiercel.internal.ranking.RankingBuilder;
import io.tiercel.internal.ranking.RankingExpiry;
import io.tiercel.internal.ranking.SortedSetRanking;
import io.tiercel.internal.redis.RedisSettings;
import io.tiercel.internal.redis.Topology;
import io.tiercel.internal.value.ValueType;
import io.tiercel.internal.writebehind.RedisWriteQueue;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.ObjectMapper;

/** One client: what its caches share, its background tasks, and its life cycle. */
public final class ClientRuntime {
    private static final Logger LOG = LoggerFactory.getLogger(ClientRuntime.class);
    private static final Checks CHECKS = new Checks("CacheClient");
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

    /** The part of {@link #CLOSE_TIMEOUT} that draining leaves to the other steps. */
    private static final Duration STOP_TIME = Duration.ofSeconds(1);

    private static final Duration MAX_JOIN_TIME = Duration.ofSeconds(3);

    /** No user's cache has version 0, so a ranking and a cache may share a name. */
    private static final int RANKING_VERSION = 0;

    public final ClientState state = new ClientState();
    public final WriteScopes scopes;
    final RedisKeys keys;
    final Duration redisTimeout;
    final @Nullable ObjectMapper objectMapper;
    final Scheduler scheduler;
    final ValidityWindow validity = new ValidityWindow();
    final @Nullable RedisServices remote;
    final Invalidator invalidator;
    final RunningLoads runningLoads;
    final L1Memory l1Memory;
    final ByteBudget writeHistoryBudget = new ByteBudget(MemoryLimits.WRITE_HISTORY_BYTES);
    final IdleTasks idleTasks;
    final AsyncCalls asyncCalls;
    final Meters meters;
    final AlertDispatcher alerts;
    final ClientMonitor monitor;

    /** Quick tasks that run twenty times a second. */
    final List<Runnable> maintenanceTasks = new CopyOnWriteArrayList<>();

    /** They are drained first at close, while everything still works. */
    final List<RedisWriteQueue<?, ?>> writeQueues = new CopyOnWriteArrayList<>();

    /** Each returns a problem for {@link Health}, or null, without I/O. */
    final List<Supplier<@Nullable String>> healthChecks = new CopyOnWriteArrayList<>();

    private final Set<String> cacheNames = ConcurrentHashMap.newKeySet();
    private final List<Scheduler.RepeatingTask> repeatingTasks = new CopyOnWriteArrayList<>();
    private final AtomicBoolean closing = new AtomicBoolean();
    public volatile @Nullable Outbox outbox;

    private ClientRuntime(
            ClientOptions options, @Nullable Topology topology, @Nullable RedisSettings settings, Clock clock) {
        this.keys = options.keys;
        this.redisTimeout = options.redisTimeout;
        this.objectMapper = options.objectMapper;
        this.scheduler = new Scheduler(clock);
        this.alerts = new AlertDispatcher(options.alertListener, scheduler);
        this.remote = topology == null
                ? null
                : new RedisServices(options, topology, settings, scheduler, alerts::dispatchAlert);
        this.invalidator = remote == null
                ? new Invalidator(null, options.maxPendingInvalidations, options.secondDelete, clock)
                : remote.invalidator;
        this.scopes = new WriteScopes(invalidator, state);
        this.runningLoads = new RunningLoads(options.maxConcurrentLoads, options.loadWait, scheduler);
        this.l1Memory = new L1Memory(options.maxLocalBytes);
        this.idleTasks = new IdleTasks(clock);
        healthChecks.add(runningLoads::describeOverdueLoads);
        this.asyncCalls = new AsyncCalls(scheduler, state);
        this.meters = Meters.of(options.meterRegistry, options.name);

        this.monitor = new ClientMonitor(alerts);
    }

    /** Starts a client, which has L1 only if {@code topology} is null. If that fails, nothing is left running. */
    public static ClientRuntime start(
            ClientOptions options, @Nullable Topology topology, @Nullable RedisSettings settings, Clock clock) {
        ClientRuntime client = new ClientRuntime(options, topology, settings, clock);
        try {
            client.startTasks(options);
            client.startMonitoring(options);
            return client;
        } catch (RuntimeException | Error e) {
            client.close();
            throw e;
        }
    }

    private void startTasks(ClientOptions options) {
        scheduler.startThread("warm-up", ClientRuntime::loadJackson);
        maintenanceTasks.add(() -> runningLoads.cancelOverdueLoads(scheduler.clock.now()));
        if (remote != null) {
            Compression.loadNativeLibrary();
            remote.connect();
            maintenanceTasks.add(remote.leaseRenewer::runMaintenance);
            scheduleRepeating("heartbeat", Duration.ofMillis(250), remote.busListener::runHeartbeat);
            scheduleRepeating("ranking expiry", RankingExpiry.INTERVAL, remote.rankingExpiry::sweepSets);
            scheduleRepeating("recovery", Recovery.INTERVAL, requireNonNull(invalidator.recovery)::runIfClaimed);
        }
        tickClock();
        var _ = scheduler.scheduleOnTimer(Clock.TICK_NANOS, this::tickClock);
        scheduler.scheduleRepeating(
                "maintenance", Duration.ofMillis(50), () -> maintenanceTasks.forEach(Runnable::run));
        scheduleRepeating(
                "idle tasks",
                IdleTasks.INTERVAL,
                () -> idleTasks.wakeTasks(
                        remote == null ? 0 : validity.getSubscribedAt() + invalidator.getConnectionCount()));
        scheduleRepeating("invalidations", Duration.ofMillis(25), invalidator::runMaintenance);
        if (options.outboxDatabase != null) {
            outbox = new Outbox(options.outboxDatabase, options.outboxTable, keys, invalidator);
            scheduleRepeating("outbox", Duration.ofSeconds(1), outbox::drainTable);
        }
    }

    private static void loadJackson() {
        try {
            ValueType.preloadJackson();
        } catch (LinkageError e) {
            LOG.debug("Jackson cannot be loaded; building the first cache reports it", e);
        }
    }

    private void startMonitoring(ClientOptions options) {
        meters.registerGauge("tiercel.bus.up", () -> validity.isBusUp() ? 1 : 0);
        meters.registerGauge(
                "tiercel.breakers.open",
                () -> getHealth().primaries() - getHealth().primariesUp());
        meters.registerGauge("tiercel.invalidations.pending", invalidator.pending::getBacklogSize);
        meters.registerGauge("tiercel.reads.bypassed", () -> state.isBypassed() ? 1 : 0);
        meters.registerGauge("tiercel.loads.overdue", runningLoads::countOverdueLoads);
        meters.registerGauge("tiercel.local.bytes", l1Memory.budget::getUsedBytes);
        meters.registerCounter("tiercel.clears.automatic", invalidator.automaticClears::getCount);
        meters.registerCounter("tiercel.data.losses", () -> remote == null ? 0 : remote.redisOnlyData.getLossCount());
        if (options.monitorPeriod != null || options.alertListener != null) {
            monitor.watchClient(options.name, this::getHealth, options.meterRegistry);
            scheduleRepeating("client monitor", ClientMonitor.INTERVAL, monitor);
        }

        if (remote != null) {
            var evictionMonitor = new EvictionMonitor(remote.redis, remote.redisOnlyData, alerts);
            meters.registerCounter("tiercel.data.evictions", evictionMonitor::getEvictionCount);
            scheduleRepeating("eviction monitor", EvictionMonitor.INTERVAL, evictionMonitor);
        }
        if (remote != null && options.monitorPeriod != null) {
            scheduleRepeating("server monitor", options.monitorPeriod, new ServerMonitor(remote.redis, meters, alerts));
        }
    }

    /** It must never block: L1's expiry and validity both depend on it. */
    private void tickClock() {
        scheduler.clock.tick();
        if (remote != null) {
            validity.update(remote.redis.getBusCoverage(), scheduler.clock.coarseNow());
        }
    }

    /** Repeats a task until the client begins to close. */
    void scheduleRepeating(String name, Duration interval, Runnable task) {
        repeatingTasks.add(scheduler.scheduleRepeating(name, interval, task));
    }

    /** Starts a task of one cache, which runs until the client begins to close. */
    void startCacheTask(Scheduler.RepeatingTask task) {
        repeatingTasks.add(task);
        task.triggerRun();
    }

    /** Builds a cache under a name that is then taken, unless building fails. */
    <K, V> Cache<K, V> openCache(CacheOptions<K, V> options) {
        state.checkOpen();
        String versionedName = options.name + ":v" + options.version;
        if (!cacheNames.add(versionedName)) {
            throw options.checks.rejectCall(
                    "this client has built it already; build it once and share it between threads");
        }
        Meters cacheMeters = meters.withTags("cache", options.name, "version", "" + options.version)
                .createChild();
        try {
            Cache<K, V> cache = new CacheFactory<>(this, options, cacheMeters).createCache();
            monitor.watchCache(versionedName, cache::stats);
            return cache;
        } catch (RuntimeException | Error e) {
            meters.removeChild(cacheMeters);
            cacheNames.remove(versionedName);
            throw e;
        }
    }

    RedisServices requireRedis(Checks checks, String feature) {
        state.checkOpen();
        if (remote == null) {
            throw checks.rejectCall(feature + " needs Redis; give the client redis(...)");
        }
        return remote;
    }

    public <K, V> CacheBuilder<K, V> newCacheBuilder(String name, Class<K> keyType, Type valueType) {
        state.checkOpen();
        Checks.requireCacheName("cache", CHECKS.requireNonNull("a cache's name", name));
        CHECKS.requireNonNull("the key type", keyType);
        return new CacheOptions<>(this, name, keyType, CHECKS.requireNonNull("the value type", valueType));
    }

    public Ranking.Builder newRankingBuilder(String name) {
        Checks.requireCacheName("ranking", CHECKS.requireNonNull("a ranking's name", name));
        Checks checks = new Checks("ranking \"" + name + "\"");
        return new RankingBuilder(checks, (periods, topTtl) -> {
            RedisServices services = requireRedis(checks, "it");
            Type places = new TypeToken<List<Ranking.Place>>() {}.type();
            var top = new CacheOptions<SortedSetRanking.Top, List<Ranking.Place>>(
                    this, name, SortedSetRanking.Top.class, places);
            top.version = RANKING_VERSION;
            top.ttlFrom(_ -> topTtl).localSize(100);
            var ranking = new SortedSetRanking(
                    name, checks, periods, top.build(), services.redis, services.rankingExpiry, state);
            services.rankingExpiry.addRanking(ranking);
            services.redisOnlyData.markPresent();
            return ranking;
        });
    }

    public Counter.Builder newCounterBuilder(String name) {
        Checks.requireCacheName("counter", CHECKS.requireNonNull("a counter's name", name));
        Checks checks = new Checks("counter \"" + name + "\"");
        return new CounterBuilder(checks, window -> {
            RedisServices services = requireRedis(checks, "it");
            services.redisOnlyData.markPresent();
            return new FixedWindowCounter(name, checks, window, services.redis, state);
        });
    }

    public DistributedLock createLock(String name, LockFactory.Kind kind) {
        RedisServices services = requireRedis(CHECKS, "a lock");
        var barrier = new CacheLockBarrier(services.redis, validity, asyncCalls.writes);
        return services.locks.createLock(IdFormat.escapeLabel("a lock's name", name), kind, barrier);
    }

    /** {@code tags} must already be escaped. */
    public Invalidation invalidateTags(List<String> tags) {
        asyncCalls.writes.awaitCaches(_ -> true);
        return scopes.invalidate(
                tags.stream().distinct().map(InvalidationCommand::forTag).toList());
    }

    public Health getHealth() {
        String problem = healthChecks.stream()
                .map(Supplier::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        if (remote == null) {
            return new Health(0, 0, true, 0, state.isBypassed(), problem);
        }
        int primaries = Math.max(1, remote.redis.getPrimaries().size());
        int primariesUp = remote.redis.countConnectedPrimaries();
        int backlogSize = invalidator.pending.getBacklogSize();
        String connectionError = remote.redis.getConnectionError();
        return new Health(
                primaries,
                primariesUp,
                validity.isBusUp(),
                backlogSize,
                state.isBypassed(),
                connectionError != null ? connectionError : problem);
    }

    /** Returns false if another call has begun to close the client. */
    public boolean close() {
        if (!closing.compareAndSet(false, true)) {
            return false;
        }
        // An interrupt would cut the waits below short, and leave writes unsent and threads running.
        boolean interrupted = Thread.interrupted();
        long deadline = scheduler.clock.now() + CLOSE_TIMEOUT.toNanos();
        if (!asyncCalls.writes.awaitAllThreads(CLOSE_TIMEOUT.toNanos() / 2)) {
            LOG.warn("close() found asynchronous writes that did not end in time; those that have not started fail");
        }
        writeQueues.forEach(RedisWriteQueue::triggerDrain);
        List<Runnable> steps = new ArrayList<>();
        writeQueues.forEach(queue -> steps.add(() -> queue.close(deadline - STOP_TIME.toNanos())));
        steps.addAll(List.of(
                state::close,
                runningLoads::close,
                asyncCalls::close,
                () -> repeatingTasks.forEach(Scheduler.RepeatingTask::stop),
                invalidator::close));
        if (remote != null) {
            steps.add(() -> remote.close(Duration.ofNanos(Math.max(0, deadline - scheduler.clock.now()))));
        }
        steps.addAll(List.of(
                () -> scheduler.close(Math.min(deadline, scheduler.clock.now() + MAX_JOIN_TIME.toNanos())),
                meters::close,
                ClientRuntime::clearTypeCaches));
        for (Runnable step : steps) {
            try {
                step.run();
            } catch (RuntimeException e) {
                LOG.warn("a step of closing the client failed; the other steps still run", e);
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return true;
    }

    private static void clearTypeCaches() {
        try {
            ValueType.clearTypeCaches();
        } catch (LinkageError e) {
            LOG.debug("Jackson was never loaded", e);
        }
    }
}
