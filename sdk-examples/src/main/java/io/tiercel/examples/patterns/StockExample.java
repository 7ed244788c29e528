package io.tiercel.examples.patterns;

import static java.util.Objects.requireNonNull;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.examples.Database;
import io.tiercel.examples.Deployment;
import io.tiercel.examples.Example;
import io.tiercel.examples.Report;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** A flash sale. Nothing in the SQL guards the count: strong mode's lock alone keeps two buyers from one unit. */
public final class StockExample implements Example {
    private static final long ITEM = 1;
    private static final int UNITS = 40;

    @Override
    public String name() {
        return "stock";
    }

    @Override
    public String summary() {
        return "A flash sale in strong mode: never oversold, and never a stale count";
    }

    private static Cache<Long, Integer> stock(CacheClient client, Database database) {
        return client.cache("shop:stock", Long.class, Integer.class)
                .ttl(Duration.ofMinutes(10))
                .strong()
                .loader(item -> database.find("SELECT units FROM stock WHERE item = ?", row -> row.getInt(1), item))
                .build();
    }

    private static boolean buy(Cache<Long, Integer> stock, Database database) {
        if (unitsLeft(stock) == 0) {
            return false; // Once sold out, buyers are turned away with no lock and no query.
        }
        AtomicBoolean bought = new AtomicBoolean();
        stock.update(ITEM, () -> {
            int left = unitsLeft(stock); // Read again, now under the write lock.
            if (left > 0) {
                database.execute("UPDATE stock SET units = ? WHERE item = ?", left - 1, ITEM);
                bought.set(true);
            }
        });
        return bought.get();
    }

    private static int unitsLeft(Cache<Long, Integer> stock) {
        return requireNonNull(stock.get(ITEM));
    }

    @Override
    public void run(Report report) throws Exception {
        try (Database database = new Database();
                Deployment deployment = new Deployment()) {
            database.execute("CREATE TABLE stock (item BIGINT PRIMARY KEY, units INT)");
            database.execute("INSERT INTO stock VALUES (?, ?)", ITEM, UNITS);
            List<Cache<Long, Integer>> nodes = deployment.nodes(3, client -> stock(client, database));

            report.section("60 buyers on 3 nodes go for " + UNITS + " units at the same moment");
            int sold = Collections.frequency(Deployment.atOnce(nodes, 20, node -> buy(node, database)), true);
            report.check(sold == UNITS, sold + " sold, " + (60 - sold) + " turned away");
            checkEveryNodeReads(report, nodes, 0);

            report.section("One node restocks 5 units");
            nodes.get(0)
                    .update(ITEM, () -> database.execute("UPDATE stock SET units = units + 5 WHERE item = ?", ITEM));
            checkEveryNodeReads(report, nodes, 5);
        }
    }

    private static void checkEveryNodeReads(Report report, List<Cache<Long, Integer>> nodes, int units) {
        List<Integer> counts = nodes.stream().map(StockExample::unitsLeft).toList();
        report.check(
                counts.stream().allMatch(count -> count == units), "the very next read on each node gives " + counts);
    }
}
