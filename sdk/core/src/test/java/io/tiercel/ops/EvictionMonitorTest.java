package io.tiercel.ops;

import static io.tiercel.TestSupport.runCommands;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.ops.MeterValues.getMeterValue;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Alert;
import io.tiercel.api.Counter;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.model.RedisKeys;
import io.tiercel.internal.monitoring.AlertDispatcher;
import io.tiercel.internal.monitoring.EvictionMonitor;
import io.tiercel.internal.redis.RedisListener;
import io.tiercel.internal.redis.RedisOnlyData;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.RedisSettings;
import io.tiercel.internal.redis.RedisUri;
import io.tiercel.internal.redis.Topology;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.SetParams;

/** Most tests call the monitor directly, on a fake clock. */
class EvictionMonitorTest extends RedisTestBase {
    private static final Duration TIMEOUT = Duration.ofHours(1);

    private final AtomicLong time = new AtomicLong();
    private final Scheduler scheduler = new Scheduler(new Clock(time::get));
    private final AlertRecorder alertRecorder = new AlertRecorder();
    private final AlertDispatcher alerts = new AlertDispatcher(alertRecorder, scheduler);
    private final RedisOnlyData redisOnlyData = new RedisOnlyData(alerts::dispatchAlert);
    private RedisRouter router;
    private EvictionMonitor monitor;

    @BeforeEach
    void startMonitor() {
        var settings = new RedisSettings(RedisUri.parse(redis.server().uri()), TIMEOUT, null, null, null, null);
        router = new RedisRouter(
                Topology.of(settings, new Clock(System::nanoTime)), RedisKeys.withPrefix(""), TIMEOUT, scheduler);
        router.start(new RedisListener() {});
        monitor = new EvictionMonitor(router, redisOnlyData, alerts);
    }

    @AfterEach
    void stopMonitor() {
        router.close();
        scheduler.close();
    }

    private List<String> pollAfter(int seconds) throws InterruptedException {
        time.addAndGet(Duration.ofSeconds(seconds).toNanos());
        monitor.run();
        return alertRecorder.drainAlerts(alerts);
    }

    /** Stores {@code keyCount} keys, and makes the server evict every key that has a TTL. */
    private void evictKeys(int keyCount) {
        runCommands(redis.server(), admin -> {
            for (int i = 0; i < keyCount; i++) {
                admin.set("filler:" + i, "value", SetParams.setParams().px(TIMEOUT.toMillis()));
            }
            admin.configSet("maxmemory-policy", "volatile-lru");
            admin.configSet("maxmemory", "1");
            waitUntil(() -> admin.keys("filler:*").isEmpty());
            admin.configSet("maxmemory", "0");
        });
    }

    @Test
    void evictionsAlertOnceAndResolveAfterFiveMinutesWithoutAny() throws Exception {
        redisOnlyData.markPresent();
        assertThat(pollAfter(2)).isEmpty();

        evictKeys(3);
        assertThat(pollAfter(1)).as("before the poll interval").isEmpty();
        assertThat(pollAfter(1)).containsExactly("+KEYS_EVICTED");
        evictKeys(2);
        assertThat(pollAfter(200)).isEmpty();
        assertThat(pollAfter(200)).isEmpty();
        assertThat(pollAfter(100)).containsExactly("-KEYS_EVICTED");
        assertThat(monitor.getEvictionCount()).isEqualTo(5);
    }

    @Test
    void earlierEvictionsAndAResetOfTheStatisticsRaiseNothing() throws Exception {
        assertThat(pollAfter(2)).isEmpty();
        evictKeys(3);
        assertThat(pollAfter(2)).isEmpty();
        redisOnlyData.markPresent();
        assertThat(pollAfter(2)).isEmpty();
        runCommands(redis.server(), Jedis::configResetStat);
        assertThat(pollAfter(2)).isEmpty();
        assertThat(monitor.getEvictionCount()).isZero();

        evictKeys(1);
        assertThat(pollAfter(2)).containsExactly("+KEYS_EVICTED");
    }

    @Test
    void aRefusedInfoIsNeitherAnErrorNorABaseline() throws Exception {
        evictKeys(3);
        redisOnlyData.markPresent();
        runCommands(redis.server(), admin -> admin.aclSetUser("default", "-info"));
        assertThat(pollAfter(2)).isEmpty();
        assertThat(router.getConnectionError()).isNull();

        runCommands(redis.server(), admin -> admin.aclSetUser("default", "+info"));
        assertThat(pollAfter(2)).isEmpty();
    }

    @Test
    void aClientWithACounterAlertsWithoutTheRedisMonitor() throws Exception {
        MeterRegistry registry = new SimpleMeterRegistry();
        Counter counter = clients.createClient(
                        redis.server().uri(),
                        builder -> builder.meterRegistry(registry).onAlert(alertRecorder))
                .counter("api:quota")
                .window(TIMEOUT)
                .build();

        // The first evictions may precede the baseline.
        waitUntil(() -> {
            counter.increment("ada");
            evictKeys(1);
            return getMeterValue(registry, "tiercel.data.evictions") > 0;
        });

        Alert alert = alertRecorder.awaitNextAlert();
        assertThat(alert.kind()).isEqualTo(Alert.Kind.KEYS_EVICTED);
        assertThat(alert.subject()).isEqualTo("127.0.0.1:" + redis.server().port());
        assertThat(alert.message()).contains("noeviction");
    }
}
