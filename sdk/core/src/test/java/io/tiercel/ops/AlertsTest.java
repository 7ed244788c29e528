package io.tiercel.ops;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.ClientExtension;
import io.tiercel.ClientTestBase;
import io.tiercel.FakeTable;
import io.tiercel.api.Alert;
import io.tiercel.api.Cache;
import io.tiercel.api.Health;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.monitoring.AlertDispatcher;
import io.tiercel.internal.monitoring.ClientMonitor;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The alerts that a client raises about itself. Most tests call the monitor directly, on a fake clock. */
class AlertsTest extends ClientTestBase {
    private static final Health HEALTHY = new Health(3, 3, true, 0, false, null);

    private final AtomicLong time = new AtomicLong();
    private final Clock clock = new Clock(time::get);
    private final Scheduler scheduler = new Scheduler(clock);
    private final AlertRecorder alertRecorder = new AlertRecorder();
    private final AlertDispatcher alerts = new AlertDispatcher(alertRecorder, scheduler);
    private final ClientMonitor monitor = new ClientMonitor(alerts);

    @AfterEach
    void closeScheduler() {
        scheduler.close();
    }

    private List<String> runMonitorFor(int seconds, Runnable eachSecond) throws InterruptedException {
        for (int i = 0; i < seconds; i++) {
            time.addAndGet(SECONDS.toNanos(1));
            eachSecond.run();
            monitor.run();
        }
        return alertRecorder.drainAlerts(alerts);
    }

    private List<String> runMonitorFor(int seconds) throws InterruptedException {
        return runMonitorFor(seconds, () -> {});
    }

    private Cache<Long, String> createMonitoredCache() {
        Cache<Long, String> users = new FakeTable()
                .newCacheBuilder(clients.buildClient(CacheClient.builder()))
                .build();
        users.put(1L, "Ada");
        monitor.watchCache("user:profile:v1", users::stats);
        return users;
    }

    private static Runnable createReadTask(Cache<Long, String> users, int hits, int misses) {
        return () -> {
            for (int i = 0; i < hits + misses; i++) {
                users.getIfPresent(i < hits ? 1L : 2L);
            }
        };
    }

    @Test
    void aHitRateUnderEightyPercentAlertsOnceAndResolves() throws Exception {
        Cache<Long, String> users = createMonitoredCache();
        assertThat(runMonitorFor(900, createReadTask(users, 80, 20))).isEmpty();
        assertThat(runMonitorFor(290, createReadTask(users, 79, 21))).isEmpty();
        assertThat(runMonitorFor(600, createReadTask(users, 79, 21))).containsExactly("+LOW_HIT_RATE");
        assertThat(runMonitorFor(60, createReadTask(users, 100, 0))).containsExactly("-LOW_HIT_RATE");
    }

    @Test
    void neitherAColdStartNorALowTrafficCacheAlerts() throws Exception {
        Cache<Long, String> users = createMonitoredCache();
        assertThat(runMonitorFor(30, createReadTask(users, 0, 100))).isEmpty();
        assertThat(runMonitorFor(600, createReadTask(users, 100, 0))).isEmpty();
        assertThat(runMonitorFor(300)).isEmpty();
        assertThat(runMonitorFor(900, createReadTask(users, 0, 3))).isEmpty();
    }

    @Test
    void anOutageAlertsOnlyAfterAMinimumDuration() throws Exception {
        AtomicReference<Health> health = new AtomicReference<>(new Health(3, 2, true, 5, false, "refused"));
        monitor.watchClient("shop", health::get, null);
        assertThat(runMonitorFor(10)).isEmpty();
        health.set(HEALTHY);
        assertThat(runMonitorFor(1)).isEmpty();

        health.set(new Health(3, 3, false, 0, false, null));
        assertThat(runMonitorFor(10)).isEmpty();
        assertThat(runMonitorFor(60)).containsExactly("+REDIS_DOWN");
        health.set(new Health(3, 3, true, 1, false, null));
        assertThat(runMonitorFor(60)).containsExactly("-REDIS_DOWN", "+INVALIDATIONS_PENDING");
    }

    @Test
    void deadLettersAlertUntilTheirCountIsZero() throws Exception {
        AtomicLong deadLetterCount = new AtomicLong();
        monitor.watchQueue("user:profile", deadLetterCount::get);
        assertThat(runMonitorFor(2)).isEmpty();
        assertThat(runMonitorFor(2, () -> deadLetterCount.set(1))).containsExactly("+DEAD_LETTERS");
        assertThat(runMonitorFor(2)).isEmpty();
        assertThat(runMonitorFor(2, () -> deadLetterCount.set(0))).containsExactly("-DEAD_LETTERS");
    }

    @Test
    void aBinlogReaderIsMonitoredThroughItsMeters() throws Exception {
        MeterRegistry registry = new SimpleMeterRegistry();
        AtomicLong lag = new AtomicLong(10);
        TimeGauge gauge =
                TimeGauge.builder("tiercel.binlog.lag", lag::get, SECONDS).register(registry);
        Counter clears = registry.counter("tiercel.binlog.clears");
        monitor.watchClient("shop", () -> HEALTHY, registry);

        assertThat(runMonitorFor(120)).isEmpty();
        assertThat(runMonitorFor(50, () -> lag.set(11))).isEmpty();
        assertThat(runMonitorFor(50)).containsExactly("+BINLOG_LAG");
        clears.increment();
        assertThat(runMonitorFor(5)).containsExactly("+BINLOG_CLEARED");
        registry.remove(gauge);
        assertThat(runMonitorFor(1)).containsExactly("-BINLOG_LAG");
    }

    @Test
    void aListenerThatThrowsStillReceivesLaterAlerts() throws Exception {
        AlertDispatcher faulty = new AlertDispatcher(
                alertRecorder.andThen(alert -> {
                    throw new IllegalStateException("the pager is broken");
                }),
                scheduler);
        faulty.dispatchAlert(new Alert(Alert.Kind.BINLOG_CLEARED, "binlog", true, "cleared"));
        assertThat(alertRecorder.drainAlerts(faulty)).containsExactly("+BINLOG_CLEARED");
    }

    @Test
    void aRestartIsADataLossForAClientWithACounter() throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            MeterRegistry registry = new SimpleMeterRegistry();
            clients.createClient(
                            redis.uri(),
                            builder -> builder.meterRegistry(registry).onAlert(alertRecorder))
                    .counter("api:quota")
                    .window(Duration.ofHours(1))
                    .build()
                    .increment("ada");

            redis.restart();

            assertThat(alertRecorder.awaitNextAlert().kind()).isEqualTo(Alert.Kind.DATA_LOSS);
            assertThat(MeterValues.getMeterValue(registry, "tiercel.data.losses"))
                    .isEqualTo(1);
        }
    }

    @Test
    void aClientNotifiesItsListenerOfARealOutageWithoutThePassword() throws Exception {
        try (RedisServer redis = RedisServer.start("--requirepass", "hunter2")) {
            List<Alert> receivedAlerts = new CopyOnWriteArrayList<>();
            CacheClient client = clients.createClient(
                    redis.uri(),
                    builder -> ClientExtension.withTimeSource(builder, () -> System.nanoTime() + time.get())
                            .name("shop")
                            .credentials(null, "hunter2")
                            .onAlert(receivedAlerts::add));
            Cache<Long, String> users = new FakeTable().newCacheBuilder(client).build();
            redis.kill();
            users.invalidate(1L);

            await().atMost(Duration.ofMinutes(1)).until(() -> {
                time.addAndGet(SECONDS.toNanos(5));
                return receivedAlerts.size() == 2;
            });
            assertThat(receivedAlerts)
                    .allMatch(alert ->
                            alert.subject().equals("shop") && !alert.message().contains("hunter2"))
                    .map(AlertRecorder::formatSummary)
                    .containsExactlyInAnyOrder("+REDIS_DOWN", "+INVALIDATIONS_PENDING");

            redis.restart();
            await().atMost(Duration.ofMinutes(1)).until(() -> receivedAlerts.size() == 4);
            assertThat(receivedAlerts)
                    .map(AlertRecorder::formatSummary)
                    .contains("-REDIS_DOWN", "-INVALIDATIONS_PENDING");
        }
    }
}
