package io.tiercel.ops;

import static io.tiercel.ops.MeterValues.getMeterValue;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.ClientTestBase;
import io.tiercel.api.Alert;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.metrics.Meters;
import io.tiercel.internal.model.RedisKeys;
import io.tiercel.internal.monitoring.AlertDispatcher;
import io.tiercel.internal.monitoring.ServerMonitor;
import io.tiercel.internal.redis.Primary;
import io.tiercel.internal.redis.RedisListener;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import io.tiercel.internal.redis.RedisSettings;
import io.tiercel.internal.redis.RedisUri;
import io.tiercel.internal.redis.Topology;
import io.tiercel.testkit.RedisCluster;
import io.tiercel.testkit.RedisSentinel;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

class MonitorTest extends ClientTestBase {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final String SET_KEYS_SCRIPT =
            "for i = ARGV[1] + 1, ARGV[2] + 0 do redis.call('SET', 'k' .. i, 'v') end";
    private static final String PING_SCRIPT = "for i = 1, ARGV[1] + 0 do redis.call('PING') end";
    /** Several milliseconds of work. It cannot poll TIME, which newer servers freeze during a script. */
    private static final String BUSY_LOOP_SCRIPT = "for i = 1, 3000000 do end";

    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final AlertRecorder alertRecorder = new AlertRecorder();

    private void startMonitoringClient(String uri) {
        clients.createClient(
                uri,
                builder -> builder.meterRegistry(registry)
                        .monitorRedis(Duration.ofMillis(50))
                        .onAlert(alertRecorder));
    }

    private static String getAddress(RedisServer server) {
        return "127.0.0.1:" + server.port();
    }

    @Test
    void everyPrimaryOfAClusterIsRead() throws Exception {
        try (RedisCluster cluster = RedisCluster.start()) {
            for (int i = 0; i < 100; i++) {
                cluster.jedis().set("k" + i, "v");
            }
            startMonitoringClient(cluster.uri());

            List<Alert> receivedAlerts = List.of(
                    alertRecorder.awaitNextAlert(), alertRecorder.awaitNextAlert(), alertRecorder.awaitNextAlert());
            for (RedisServer primary : cluster.primaries()) {
                try (Jedis admin = primary.connect()) {
                    assertThat(getMeterValue(registry, "tiercel.redis.keys", "server", getAddress(primary)))
                            .isEqualTo((double) admin.dbSize());
                    assertThat(receivedAlerts).anyMatch(alert -> alert.subject().equals(getAddress(primary)));
                    assertThat(admin.configGet("slowlog-log-slower-than")).containsValue("10000");
                }
            }
            assertThat(receivedAlerts).allSatisfy(alert -> {
                assertThat(alert.kind()).isEqualTo(Alert.Kind.MONITOR_BLIND);
                assertThat(alert.message()).contains("starts at 10000 microseconds", "slowlog-log-slower-than");
            });
        }
    }

    @Test
    void theMetersAndAlertsFollowASentinelFailover() throws Exception {
        try (RedisSentinel sentinel = RedisSentinel.start()) {
            String old = getAddress(sentinel.awaitPrimary());
            startMonitoringClient(sentinel.uri());
            assertThat(alertRecorder.awaitNextAlert().subject()).isEqualTo(old);

            String successor = getAddress(sentinel.failover());

            assertThat(alertRecorder.awaitNextAlert())
                    .isEqualTo(new Alert(Alert.Kind.MONITOR_BLIND, old, false, "it is no longer a primary"));
            assertThat(alertRecorder.awaitNextAlert().subject()).isEqualTo(successor);
            assertThat(registry.get("tiercel.redis.keys").gauges())
                    .map(gauge -> gauge.getId().getTag("server"))
                    .containsExactly(successor);
        }
    }

    /** Calls the monitor directly, on a fake clock. */
    @Nested
    class OneServer {
        private final AtomicLong time = new AtomicLong();
        private final Clock clock = new Clock(time::get);
        private final Scheduler scheduler = new Scheduler(clock);
        private final AlertDispatcher alerts = new AlertDispatcher(alertRecorder, scheduler);
        private RedisServer server;
        private Jedis admin;
        private RedisRouter redis;
        private ServerMonitor monitor;

        @BeforeEach
        void startMonitor() {
            server = RedisServer.start("--slowlog-log-slower-than", "1000");
            admin = server.connect();
            RedisSettings settings = new RedisSettings(RedisUri.parse(server.uri()), TIMEOUT, null, null, null, null);
            redis = new RedisRouter(
                    Topology.of(settings, new Clock(System::nanoTime)), RedisKeys.withPrefix(""), TIMEOUT, scheduler);
            redis.start(new RedisListener() {
                @Override
                public void onMessage(byte[] message) {}

                @Override
                public void beforeConnect(Primary primary, Continuity continuity, Consumer<RedisOp> server) {}

                @Override
                public void afterConnect() {}
            });
            monitor = new ServerMonitor(redis, Meters.of(registry, "test"), alerts);
        }

        @AfterEach
        void stopMonitor() {
            admin.close();
            redis.close();
            scheduler.close();
            server.close();
        }

        private List<String> pollServer() throws InterruptedException {
            monitor.run();
            return alertRecorder.drainAlerts(alerts);
        }

        /** On a busy machine any command can be slow, so the slow log is reset before each poll. */
        private List<String> simulateMinutes(int count, int commandsEach) throws InterruptedException {
            for (int i = 0; i < count; i++) {
                admin.eval(PING_SCRIPT, 0, Integer.toString(commandsEach));
                admin.slowlogReset();
                time.addAndGet(SECONDS.toNanos(60));
                monitor.run();
            }
            return alertRecorder.drainAlerts(alerts);
        }

        @Test
        void memoryAlertsOverEightyPercent() throws Exception {
            admin.setrange("big", 20_000_000, "x");
            assertThat(pollServer()).isEmpty();
            double used = getMeterValue(registry, "tiercel.redis.memory.used.bytes");
            assertThat(used).isBetween(20e6, 30e6);

            admin.configSet("maxmemory", Long.toString((long) (used / 0.77)));
            assertThat(pollServer()).isEmpty();
            admin.configSet("maxmemory", Long.toString((long) (used / 0.83)));
            assertThat(pollServer()).containsExactly("+MEMORY_HIGH");
            assertThat(getMeterValue(registry, "tiercel.redis.memory.max.bytes"))
                    .isEqualTo(Math.floor(used / 0.83));
            admin.del("big");
            assertThat(pollServer()).containsExactly("-MEMORY_HIGH");
        }

        @Test
        void connectionsAlertOverEightyPercent() throws Exception {
            admin.configSet("maxclients", "30");
            List<Jedis> others = new ArrayList<>();
            for (long open = admin.clientList().lines().count(); open < 24; open++) {
                others.add(server.connect());
            }
            assertThat(simulateMinutes(1, 0)).isEmpty();
            assertThat(getMeterValue(registry, "tiercel.redis.connections")).isEqualTo(24);
            assertThat(getMeterValue(registry, "tiercel.redis.connections.max")).isEqualTo(30);

            others.add(server.connect());
            assertThat(simulateMinutes(1, 0)).containsExactly("+CONNECTIONS_HIGH");
            others.forEach(Jedis::close);
        }

        @Test
        void moreThanTenSlowCommandsInAMinuteAlert() throws Exception {
            admin.eval(BUSY_LOOP_SCRIPT);
            assertThat(pollServer()).isEmpty();
            for (int i = 0; i < 10; i++) {
                admin.eval(BUSY_LOOP_SCRIPT);
            }
            assertThat(pollServer()).containsExactly("+SLOW_COMMANDS");
            assertThat(getMeterValue(registry, "tiercel.redis.slow.commands"))
                    .isBetween(11.0, (double) admin.slowlogLen());
            admin.slowlogReset();
            assertThat(pollServer()).containsExactly("-SLOW_COMMANDS");
        }

        @Test
        void aSlowLogThatCannotRecordSlowCommandsIsReported() throws Exception {
            for (List<String> setting : List.of(
                    List.of("slowlog-log-slower-than", "1001", "1000"),
                    List.of("slowlog-log-slower-than", "-1", "1000"),
                    List.of("slowlog-max-len", "0", "128"))) {
                admin.configSet(setting.get(0), setting.get(1));
                assertThat(simulateMinutes(1, 0)).containsExactly("+MONITOR_BLIND");
                assertThat(getMeterValue(registry, "tiercel.redis.monitor.blind"))
                        .isEqualTo(1);
                admin.configSet(setting.get(0), setting.get(2));
                assertThat(simulateMinutes(1, 0)).containsExactly("-MONITOR_BLIND");
            }
        }

        @Test
        void aRefusedCommandIsReportedAndIsNotAnOutage() throws Exception {
            for (String command : List.of("config", "slowlog", "info")) {
                admin.aclSetUser("default", "-" + command);
                assertThat(pollServer()).containsExactly("+MONITOR_BLIND");
                assertThat(Double.isNaN(getMeterValue(registry, "tiercel.redis.keys")))
                        .isEqualTo(command.equals("info"));
                admin.aclSetUser("default", "+" + command);
                assertThat(simulateMinutes(1, 0)).containsExactly("-MONITOR_BLIND");
            }
        }

        @Test
        void keyCountAlertsOnOverFiftyPercentGrowthInTenMinutes() throws Exception {
            admin.eval(SET_KEYS_SCRIPT, 0, "0", "4000");
            assertThat(simulateMinutes(12, 0)).isEmpty();
            admin.eval(SET_KEYS_SCRIPT, 0, "4000", "6000");
            assertThat(simulateMinutes(1, 0)).isEmpty();
            admin.set("one more", "v");
            assertThat(simulateMinutes(1, 0)).containsExactly("+KEY_SURGE");
            assertThat(getMeterValue(registry, "tiercel.redis.keys")).isEqualTo(6001);
            assertThat(simulateMinutes(10, 0)).containsExactly("-KEY_SURGE");
        }

        @Test
        void commandsAlertWhenTheirRateMoreThanDoubles() throws Exception {
            assertThat(simulateMinutes(12, 12_000)).isEmpty();
            assertThat(simulateMinutes(1, 23_000)).isEmpty();
            assertThat(simulateMinutes(1, 25_000)).containsExactly("+COMMAND_SURGE");
            assertThat(simulateMinutes(1, 12_000)).containsExactly("-COMMAND_SURGE");
            assertThat(getMeterValue(registry, "tiercel.redis.commands")).isBetween(204_000.0, 205_000.0);
        }

        @Test
        void growthOnASmallServerDoesNotAlert() throws Exception {
            assertThat(simulateMinutes(12, 10)).isEmpty();
            admin.eval(SET_KEYS_SCRIPT, 0, "0", "900");
            assertThat(simulateMinutes(1, 3000)).isEmpty();
        }

        @Test
        void anUnavailableServerHasNoMeterValuesAndItsRestartIsNotASpike() throws Exception {
            assertThat(simulateMinutes(12, 0)).isEmpty();
            server.kill();
            assertThat(pollServer()).isEmpty();
            assertThat(getMeterValue(registry, "tiercel.redis.keys")).isNaN();

            server.restart();
            admin.close();
            admin = server.connect();
            await().atMost(TIMEOUT).until(() -> redis.countConnectedPrimaries() == 1);
            admin.eval(SET_KEYS_SCRIPT, 0, "0", "20000");
            assertThat(simulateMinutes(1, 0)).isEmpty();
            assertThat(getMeterValue(registry, "tiercel.redis.keys")).isEqualTo(20_000);
        }
    }
}
