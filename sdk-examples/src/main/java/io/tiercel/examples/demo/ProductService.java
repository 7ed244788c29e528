package io.tiercel.examples.demo;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import java.math.BigDecimal;
import java.time.Duration;

/** One node of the service. This is all the cache code that the application needs. */
final class ProductService {
    static final Duration OFFER_TTL = Duration.ofMillis(500);

    final Cache<Long, Product> details;
    final Cache<Long, Product> offers;
    private final ProductDao dao;

    ProductService(CacheClient client, ProductDao dao) {
        this.dao = dao;
        this.details = client.cache("product:detail", Long.class, Product.class)
                .ttl(Duration.ofHours(1))
                .loader(dao::findById)
                .build();
        // Another system reprices offers, so they expire soon. No reader waits for the reload.
        this.offers = client.cache("product:offer", Long.class, Product.class)
                .ttl(OFFER_TTL)
                .staleFor(Duration.ofMinutes(5))
                // With a timeout, refreshes run in the background.
                .loadTimeout(Duration.ofSeconds(10))
                .loader(dao::findById)
                .build();
    }

    void reprice(long id, BigDecimal price) {
        details.update(id, () -> dao.setPrice(id, price));
    }
}
