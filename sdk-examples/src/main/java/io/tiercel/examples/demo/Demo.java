package io.tiercel.examples.demo;

import static io.tiercel.examples.Report.eventually;
import static io.tiercel.examples.Report.millis;
import static java.util.Objects.requireNonNull;

import io.tiercel.api.CacheEntry;
import io.tiercel.examples.Database;
import io.tiercel.examples.Deployment;
import io.tiercel.examples.Example;
import io.tiercel.examples.Report;
import io.tiercel.testkit.RedisServer;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.ObjectMapper;

/** Puts {@link ProductService} through what a cache meets in production. */
public final class Demo implements Example {
    @Override
    public String name() {
        return "demo";
    }

    @Override
    public String summary() {
        return "A product service on 4 nodes: memory (L1), then Redis (L2), then the database";
    }

    @Override
    public void run(Report report) throws Exception {
        try (Database database = new Database();
                Deployment deployment = new Deployment()) {
            ProductDao dao = new ProductDao(database);
            List<ProductService> nodes = deployment.nodes(4, client -> new ProductService(client, dao));
            ProductService a = nodes.get(0);
            ProductService b = nodes.get(1);

            tiers(report, dao, a, b);
            stampede(report, dao, nodes);
            absentId(report, dao, nodes);
            staleWhileRefreshing(report, dao, a);
            update(report, a, b);
            largeValue(report, dao, a, b, deployment.redis());
        }
    }

    private static void tiers(Report report, ProductDao dao, ProductService a, ProductService b) {
        report.section("Three reads of each of 40 products (median times; a query is slowed to "
                + ProductDao.QUERY_MILLIS + " ms)");
        List<Long> misses = new ArrayList<>();
        List<Long> l2Hits = new ArrayList<>();
        List<Long> l1Hits = new ArrayList<>();
        for (long id = 1; id <= 40; id++) {
            misses.add(timeRead(a, id));
            l2Hits.add(timeRead(b, id));
            l1Hits.add(timeRead(b, id));
        }
        report.check(dao.takeQueryCount() == 40, "miss    on node A  " + median(misses));
        report.check(b.details.stats().l2Hits() == 40, "L2 hit  on node B  " + median(l2Hits));
        report.check(b.details.stats().l1Hits() == 40, "L1 hit  on node B  " + median(l1Hits));
    }

    private static void stampede(Report report, ProductDao dao, List<ProductService> nodes) throws Exception {
        report.section("A stampede: 50 threads on each node ask for a product that is not cached");
        List<String> names = Deployment.atOnce(
                nodes, 50, node -> requireNonNull(node.details.get(50L)).name());
        int answered = Collections.frequency(names, "Product 50");
        int queries = dao.takeQueryCount();
        report.check(answered == 200 && queries == 1, answered + " answers from " + queries + " query");
    }

    private static void absentId(Report report, ProductDao dao, List<ProductService> nodes) {
        report.section("An id that does not exist, asked for on each node in turn");
        long absent =
                nodes.stream().filter(node -> node.details.get(404L) == null).count();
        int queries = dao.takeQueryCount();
        report.check(absent == 4 && queries == 1, absent + " times absent from " + queries + " query");
    }

    private static void staleWhileRefreshing(Report report, ProductDao dao, ProductService node) throws Exception {
        report.section("An offer is repriced in the database, and its TTL passes");
        BigDecimal oldPrice = price(node.offers.get(60L));
        BigDecimal newPrice = new BigDecimal("14.90");
        dao.setPrice(60, newPrice);
        Thread.sleep(ProductService.OFFER_TTL.toMillis() * 3 / 2);

        CacheEntry<Product> entry = node.offers.getEntry(60L);
        report.check(
                entry.stale() && costs(entry.value(), oldPrice),
                "the next read gets " + price(entry.value()) + " from " + entry.tier()
                        + ", marked stale, without waiting");
        report.check(
                eventually(() -> costs(node.offers.get(60L), newPrice)),
                "a refresh in the background brings " + newPrice);
    }

    private static void update(Report report, ProductService a, ProductService b) throws Exception {
        report.section("Node A changes a price that node B holds in memory");
        BigDecimal oldPrice = price(b.details.get(1L));
        BigDecimal newPrice = new BigDecimal("24.90");
        a.reprice(1, newPrice);
        long updatedAt = System.nanoTime();
        boolean seen = eventually(() -> costs(b.details.get(1L), newPrice));
        report.check(
                seen,
                "node B goes from " + oldPrice + " to " + newPrice + " in " + millis(System.nanoTime() - updatedAt)
                        + ", its query included");
    }

    private static void largeValue(Report report, ProductDao dao, ProductService a, ProductService b, RedisServer redis)
            throws Exception {
        report.section("A product with a long description");
        dao.setDescription(
                70,
                IntStream.range(0, 2000)
                        .mapToObj(part -> "Part " + part + " weighs " + part * 37 % 1000 + " g and is made of steel.")
                        .collect(Collectors.joining(" ")));
        Product loaded = requireNonNull(a.details.get(70L));
        int json = new ObjectMapper().writeValueAsBytes(loaded).length;
        long stored = redis.jedis().strlen("product:detail:v1:70");
        report.check(
                stored > 0 && stored < json / 2, json + " bytes as JSON, " + stored + " bytes in Redis after zstd");
        report.check(loaded.equals(b.details.get(70L)), "node B reads an equal value");
    }

    private static long timeRead(ProductService node, long id) {
        long start = System.nanoTime();
        node.details.get(id);
        return System.nanoTime() - start;
    }

    private static String median(List<Long> nanos) {
        return "%10s".formatted(millis(nanos.stream().sorted().toList().get(nanos.size() / 2)));
    }

    private static boolean costs(@Nullable Product product, BigDecimal expected) {
        return price(product).compareTo(expected) == 0;
    }

    private static BigDecimal price(@Nullable Product product) {
        return requireNonNull(product).price();
    }
}
