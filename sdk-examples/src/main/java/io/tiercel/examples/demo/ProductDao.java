package io.tiercel.examples.demo;

import io.tiercel.examples.Database;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Plain JDBC that knows nothing of the cache. Its queries are counted, and slowed to stand for a remote database. */
final class ProductDao {
    static final int QUERY_MILLIS = 20;

    private final Database database;
    private final AtomicInteger queries = new AtomicInteger();

    ProductDao(Database database) throws SQLException {
        this.database = database;
        database.execute(
                "CREATE TABLE product (id BIGINT PRIMARY KEY, name VARCHAR, price DECIMAL(9, 2), description VARCHAR)");
        database.execute(
                "INSERT INTO product SELECT x, 'Product ' || x, 19.90, 'A fine one.' FROM SYSTEM_RANGE(1, 100)");
    }

    @Nullable
    Product findById(long id) throws SQLException, InterruptedException {
        queries.incrementAndGet();
        Thread.sleep(QUERY_MILLIS);
        return database.find(
                "SELECT name, price, description FROM product WHERE id = ?",
                row -> new Product(id, row.getString(1), row.getBigDecimal(2), row.getString(3)),
                id);
    }

    void setPrice(long id, BigDecimal price) throws SQLException {
        database.execute("UPDATE product SET price = ? WHERE id = ?", price, id);
    }

    void setDescription(long id, String description) throws SQLException {
        database.execute("UPDATE product SET description = ? WHERE id = ?", description, id);
    }

    /** The number of queries since the last call. */
    int takeQueryCount() {
        return queries.getAndSet(0);
    }
}
