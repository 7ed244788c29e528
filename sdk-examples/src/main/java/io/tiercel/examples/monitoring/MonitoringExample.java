package io.tiercel.examples.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tiercel.api.Alert;
import io.tiercel.examples.Example;
import io.tiercel.examples.Report;
import io.tiercel.testkit.RedisServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;

/** What an engineer on call sees: a scrape, an alert about Redis, and the key that a write path left stale. */
public final class MonitoringExample implements Example {
    private static final String SERVE = "TIERCEL_SERVE_MINUTES";

    private final List<Alert> alerts = new CopyOnWriteArrayList<>();

    @Override
    public String name() {
        return "monitoring";
    }

    @Override
    public String summary() {
        return "Meters for Prometheus, alerts, and an auditor that finds a forgotten invalidation";
    }

    static RedisServer startRedis() {
        return RedisServer.start(
                "--maxmemory", "32mb", "--maxmemory-policy", "noeviction", "--slowlog-log-slower-than", "1000");
    }

    @Override
    public void run(Report report) throws Exception {
        String minutes = System.getenv().getOrDefault(SERVE, "0").strip();
        if (!minutes.matches("\\d{1,4}")) {
            throw new IllegalArgumentException(SERVE + " must be a whole number of minutes, such as 30");
        }
        try (RedisServer redis = startRedis();
                MonitoredShop shop = new MonitoredShop(redis.uri(), alerts::add)) {
            report.section("The shop serves 5,000 reads, and is scraped");
            for (int i = 0; i < 50; i++) {
                shop.serveCustomers();
            }
            List<String> gets = scrape(shop, "cache_gets_total{cache=\"shop:price\"");
            gets.forEach(report::note);
            double counted = gets.stream()
                    .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                    .sum();
            report.check(counted == 5000, "the tiers add up to " + Math.round(counted) + " reads");

            report.section("A write path changes the price of product 200, and forgets to invalidate");
            shop.prices.get(200L);
            shop.raisePrice(200);
            expect(report, Alert.Kind.STALE_ENTRY, "shop:price:v1:200", () -> shop.prices.get(200L));

            report.section("Something puts 27 MB into a Redis of 32 MB");
            for (int i = 0; i < 27; i++) {
                redis.jedis().set("dump:" + i, "x".repeat(1_000_000));
            }
            expect(report, Alert.Kind.MEMORY_HIGH, "127.0.0.1:" + redis.port(), () -> null);
            redis.jedis().keys("dump:*").forEach(redis.jedis()::del);

            serve(report, shop, redis, Duration.ofMinutes(Long.parseLong(minutes)));
        }
    }

    private static List<String> scrape(MonitoredShop shop, String start) throws IOException {
        try (InputStream in =
                URI.create("http://" + shop.target() + "/metrics").toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith(start))
                    .toList();
        }
    }

    private void expect(Report report, Alert.Kind kind, String subject, Callable<?> meanwhile) throws Exception {
        Report.eventually(() -> {
            meanwhile.call();
            return first(kind).isPresent();
        });
        Optional<Alert> alert = first(kind);
        report.check(
                alert.map(Alert::subject).equals(Optional.of(subject)),
                alert.map(it -> kind + " at " + it.subject() + ": " + it.message())
                        .orElse("no " + kind + " came"));
    }

    private Optional<Alert> first(Alert.Kind kind) {
        return alerts.stream().filter(alert -> alert.kind() == kind).findFirst();
    }

    private static void serve(Report report, MonitoredShop shop, RedisServer redis, Duration time)
            throws InterruptedException {
        report.section(
                time.isZero()
                        ? "To try your own Prometheus or ./dev cli on the shop, run this with " + SERVE + "=30"
                        : "Serving http://" + shop.target() + "/metrics. Try ./dev cli stats " + redis.uri());
        for (long start = System.nanoTime(); System.nanoTime() - start < time.toNanos(); ) {
            shop.serveCustomers();
            Thread.sleep(100);
        }
    }
}
