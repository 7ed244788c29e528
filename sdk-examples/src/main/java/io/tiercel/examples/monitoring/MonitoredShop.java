package io.tiercel.examples.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.api.Alert;
import io.tiercel.api.Cache;
import io.tiercel.examples.Database;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;

/** One node with everything switched on: meters at {@code /metrics}, the Redis monitor, alerts and the auditor. */
final class MonitoredShop implements AutoCloseable {
    private static final int PRODUCTS = 200;

    final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    final CacheClient client;
    final Cache<Long, Integer> prices;

    private final Database database = new Database();
    private final Cache<Long, Long> lastViews;
    private final HttpServer http;
    private final Random customers = new Random(1);

    MonitoredShop(String redis, Consumer<Alert> pager) throws SQLException, IOException {
        database.execute("CREATE TABLE product AS SELECT x AS id, 100 AS price, 0 AS viewer FROM SYSTEM_RANGE(1, "
                + PRODUCTS + ")");
        client = CacheClient.builder()
                .redis(redis)
                .redisTimeout(Duration.ofSeconds(5)) // So that a busy laptop is not taken for an outage.
                .meterRegistry(registry)
                .monitorRedis(Duration.ofMillis(500))
                .onAlert(pager)
                .build();
        prices = client.cache("shop:price", Long.class, Integer.class)
                .ttl(Duration.ofMinutes(10))
                .loader(id -> database.find("SELECT price FROM product WHERE id = ?", row -> row.getInt(1), id))
                .audit(0.05, Duration.ofSeconds(1))
                .build();
        lastViews = client.cache("shop:last-viewer", Long.class, Long.class)
                .ttl(Duration.ofMinutes(10))
                .writeBehind((viewers, removed) -> saveViewers(viewers))
                .build();

        http = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        http.createContext("/metrics", this::scrape);
        http.start();
    }

    private void saveViewers(Map<Long, Long> viewers) throws SQLException {
        for (Map.Entry<Long, Long> view : viewers.entrySet()) {
            database.execute("UPDATE product SET viewer = ? WHERE id = ?", view.getValue(), view.getKey());
        }
    }

    private void scrape(HttpExchange exchange) throws IOException {
        try (exchange) {
            byte[] body = registry.scrape().getBytes(UTF_8);
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    /** The host and port for Prometheus to scrape. */
    String target() {
        return "127.0.0.1:" + http.getAddress().getPort();
    }

    /** A hundred reads, a few for products that do not exist; one view; and one proper change of price. */
    void serveCustomers() {
        for (int i = 0; i < 100; i++) {
            prices.get(customers.nextLong(1, PRODUCTS + 10));
        }
        long product = customers.nextLong(1, PRODUCTS);
        lastViews.put(product, customers.nextLong(1000));
        prices.update(product, () -> raisePrice(product));
    }

    /** It invalidates nothing by itself. */
    void raisePrice(long product) throws SQLException {
        database.execute("UPDATE product SET price = price + 1 WHERE id = ?", product);
    }

    @Override
    public void close() {
        http.stop(0);
        client.close();
        database.close();
    }
}
