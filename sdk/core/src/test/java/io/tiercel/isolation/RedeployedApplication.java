package io.tiercel.isolation;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import java.time.Duration;
import java.util.function.Function;

/** Loaded by a class loader of its own. It hands the client its classes in every way that it can. */
public final class RedeployedApplication implements Function<CacheClient, String> {
    public enum Status {
        OPEN
    }

    public record OrderKey(long id, Status status) {}

    public record Order(long id, Status status) {}

    @Override
    public String apply(CacheClient client) {
        Cache<OrderKey, Order> orders = client.cache("test:orders", OrderKey.class, Order.class)
                .ttl(Duration.ofHours(1))
                .loadTimeout(Duration.ofSeconds(30))
                .loader(key -> new Order(key.id(), key.status()))
                .writeBehind((_, _) -> {})
                .build();
        OrderKey key = new OrderKey(1, Status.OPEN);
        client.lock("orders")
                .call(
                        Duration.ofSeconds(30),
                        () -> orders.put(new OrderKey(2, Status.OPEN), new Order(2, Status.OPEN)));
        orders.getFresh(key);
        return String.valueOf(orders.async().get(key).join());
    }
}
