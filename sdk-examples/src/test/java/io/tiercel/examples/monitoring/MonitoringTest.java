package io.tiercel.examples.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.micrometer.core.instrument.binder.cache.CaffeineCacheMetrics;
import io.tiercel.api.Alert;
import io.tiercel.api.Cache;
import io.tiercel.binlog.BinlogReader;
import io.tiercel.binlog.TableMappings;
import io.tiercel.examples.Examples;
import io.tiercel.testkit.DatabaseServer;
import io.tiercel.testkit.RedisServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Holds the files of docs/monitoring against promtool and a real Prometheus, which ./dev puts on the PATH. */
class MonitoringTest {
    private static final Path FILES =
            Path.of("../docs/monitoring").toAbsolutePath().normalize();

    private static List<String> find(String regex, String file) throws IOException {
        return Pattern.compile(regex)
                .matcher(Files.readString(FILES.resolve(file)))
                .results()
                .map(match -> match.group(1))
                .distinct()
                .toList();
    }

    @Test
    void theExamplePassesItsOwnChecks() throws Exception {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        int status = Examples.run(new PrintStream(output, true, UTF_8), "monitoring");
        System.out.print(output.toString(UTF_8));
        assertThat(output.toString(UTF_8)).contains("All 3 checks passed");
        assertThat(status).isZero();
    }

    @Test
    void promtoolShowsARuleForEachKindOfAlertFiringAndNotFiring() throws Exception {
        List<String> rules = find("- alert: (\\w+)", "alerts.yml");
        assertThat(rules).hasSameSizeAs(Alert.Kind.values());
        assertThat(find("alertname: (\\w+)\\s+exp_alerts:\\s+- ", "alerts.test.yml"))
                .isEqualTo(rules);
        assertThat(find("alertname: (\\w+), exp_alerts: \\[]", "alerts.test.yml"))
                .isEqualTo(rules);

        Process promtool = new ProcessBuilder("promtool", "test", "rules", "alerts.test.yml")
                .directory(FILES.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(promtool.getInputStream().readAllBytes(), UTF_8);
        assertThat(promtool.waitFor()).as(output).isZero();
    }

    @Test
    void aRealPrometheusHasDataForEveryDashboardQueryAndEveryRule(@TempDir Path directory) throws Exception {
        JsonNode dashboard = JsonMapper.shared().readTree(FILES.resolve("dashboard.json"));
        List<String> queries = dashboard.findValuesAsString("expr");
        List<String> variables = find("label_values\\((\\w+)", "dashboard.json");
        List<String> ruleMeters = find("\\b((?:tiercel|cache)_\\w+)", "alerts.yml");
        assertThat(List.of(queries, variables, ruleMeters)).noneMatch(List::isEmpty);

        List<Alert> alerts = new CopyOnWriteArrayList<>();

        try (RedisServer redis = MonitoringExample.startRedis();
                MonitoredShop shop = new MonitoredShop(redis.uri(), alerts::add);
                Prometheus prometheus = new Prometheus(directory, FILES.resolve("alerts.yml"), shop.target());
                DatabaseServer database = DatabaseServer.start();
                BinlogReader reader = follow(database, shop)) {
            // The application's own Caffeine has meters of the same names, with other tags.
            CaffeineCacheMetrics.monitor(
                    shop.registry, Caffeine.newBuilder().recordStats().build(key -> key), "own");
            await().atMost(Duration.ofMinutes(1)).until(reader::isLeader);
            execute(database, "TRUNCATE TABLE product");
            shop.prices.get(200L);
            shop.raisePrice(200);

            await().pollInSameThread()
                    .atMost(Duration.ofMinutes(2))
                    .ignoreExceptionsInstanceOf(IOException.class)
                    .untilAsserted(() -> {
                        shop.serveCustomers();
                        for (int i = 0; i < 200; i++) {
                            shop.prices.get(200L);
                        }
                        assertThat(alerts).map(Alert::kind).contains(Alert.Kind.STALE_ENTRY, Alert.Kind.BINLOG_CLEARED);
                        assertThat(prometheus.query("ALERTS{alertstate='firing'}"))
                                .map(series -> series.at("/metric/alertname").asString())
                                .contains("TiercelStaleEntry", "TiercelBinlogCleared");
                        for (List<String> group : List.of(queries, variables, ruleMeters)) {
                            for (String query : group) {
                                assertThat(prometheus.query(withAllSelected(query)))
                                        .as(query)
                                        .anyMatch(series -> !series.at("/value/1")
                                                .asString()
                                                .equals("NaN"));
                            }
                        }
                    });
            assertThat(prometheus.query("cache_gets_total{cache='own'}")).hasSize(2);
        }
    }

    /** The shop's own database has no binlog, so a reader on its registry follows a table elsewhere. */
    private static BinlogReader follow(DatabaseServer database, MonitoredShop shop) throws SQLException {
        execute(database, "CREATE TABLE product (id BIGINT PRIMARY KEY)");
        Cache<Long, String> titles = shop.client
                .cache("shop:title", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .build();
        return BinlogReader.builder(TableMappings.builder(shop.client)
                        .table(database.database() + ".product")
                        .clear(titles)
                        .build())
                .server("127.0.0.1:" + database.port())
                .credentials(database.user(), database.password())
                .meterRegistry(shop.registry)
                .start();
    }

    private static void execute(DatabaseServer database, String sql) throws SQLException {
        try (Connection connection = DriverManager.getConnection(database.jdbcUrl());
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** Fills in the variables as Grafana does when the dashboard opens. */
    private static String withAllSelected(String query) {
        return query.replace("$job", ".*").replace("$cache", ".*").replace("$__rate_interval", "1m");
    }
}
