package io.tiercel.benchmarks.data;

import com.zaxxer.hikari.HikariDataSource;
import io.tiercel.testkit.DatabaseServer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/** Products in a real database, behind a pool that no caller waits for. */
public final class ProductTable implements Source, AutoCloseable {
    private static final String SELECT = "SELECT id, version, name, price_cents, description, tags FROM product WHERE ";

    private final HikariDataSource pool = new HikariDataSource();
    private final LongAdder queries = new LongAdder();

    private interface Work<T> {
        T with(PreparedStatement statement) throws SQLException;
    }

    /** Creates the table, with this many thousands of rows. */
    public ProductTable(DatabaseServer server, int thousands, int connections) {
        pool.setJdbcUrl(server.jdbcUrl() + "&useServerPrepStmts=true");
        pool.setMaximumPoolSize(connections);
        execute(
                "CREATE TABLE product (id BIGINT PRIMARY KEY, version BIGINT, name VARCHAR(40), price_cents BIGINT,"
                        + " description VARCHAR(200), tags VARCHAR(40))",
                PreparedStatement::execute);
        execute("INSERT INTO product VALUES (?, 0, ?, ?, ?, ?)", insert -> {
            for (long id = 0; id < 1000; id++) {
                Product product = Catalog.USUAL.product(id, 0);
                insert.setLong(1, id);
                insert.setString(2, product.name);
                insert.setLong(3, product.priceCents);
                insert.setString(4, product.description);
                insert.setString(5, String.join(",", product.tags));
                insert.addBatch();
            }
            return insert.executeBatch();
        });
        for (long rows = 1000; rows < thousands * 1000L; rows *= 2) {
            execute(
                    "INSERT INTO product SELECT id + " + rows + ", 0, name, price_cents, description, tags FROM product"
                            + " WHERE id < " + (thousands * 1000L - rows),
                    PreparedStatement::execute);
        }
    }

    @Override
    public Product load(Long id) {
        return Product.check(
                id,
                execute(SELECT + "id = ?", select -> {
                            select.setLong(1, id);
                            return read(select);
                        })
                        .get(id));
    }

    @Override
    public Map<Long, Product> loadAll(Set<Long> ids) {
        return execute(
                SELECT + ids.stream().map(id -> "?").collect(Collectors.joining(",", "id IN (", ")")), select -> {
                    int position = 1;
                    for (Long id : ids) {
                        select.setLong(position++, id);
                    }
                    return read(select);
                });
    }

    private Map<Long, Product> read(PreparedStatement select) throws SQLException {
        queries.increment();
        Map<Long, Product> products = new HashMap<>();
        try (ResultSet row = select.executeQuery()) {
            while (row.next()) {
                Product product = new Product();
                product.id = row.getLong(1);
                product.version = row.getLong(2);
                product.name = row.getString(3);
                product.priceCents = row.getLong(4);
                product.description = row.getString(5);
                Collections.addAll(product.tags, row.getString(6).split(",", -1));
                products.put(product.id, product);
            }
        }
        return products;
    }

    public void update(Long id) {
        execute("UPDATE product SET version = version + 1, price_cents = price_cents + 1 WHERE id = ?", update -> {
            update.setLong(1, id);
            return update.executeUpdate();
        });
    }

    /** The reads since the last call. */
    public long takeQueries() {
        return queries.sumThenReset();
    }

    private <T> T execute(String sql, Work<T> work) {
        try (Connection connection = pool.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql)) {
            return work.with(statement);
        } catch (SQLException e) {
            throw new IllegalStateException("the database refused a statement", e);
        }
    }

    @Override
    public void close() {
        pool.close();
    }
}
