package io.tiercel.benchmarks.speed;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tiercel.benchmarks.contenders.Clients;
import io.tiercel.benchmarks.data.Catalog;
import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.Product;
import io.tiercel.testkit.RedisServer;
import java.net.URI;
import redis.clients.jedis.Jedis;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/** The limit for one thread's L2 hit: a {@code GET} on a connection of its own, and Jackson. */
final class BareJedis implements Runnable, AutoCloseable {
    static final String NAME = "Bare Jedis";

    private final Jedis jedis;
    private final ObjectReader reader = JsonMapper.shared().readerFor(Product.class);
    private final Keys keys = Keys.uniform(Calls.KEYS);

    /** Reads through the port, which is the server's or its proxy's. */
    BareJedis(RedisServer redis, int port) {
        for (long id = 0; id < Calls.KEYS; id++) {
            redis.jedis().set(key(id), JsonMapper.shared().writeValueAsBytes(Catalog.USUAL.product(id, 0)));
        }
        this.jedis = new Jedis(URI.create(Clients.uri(port)));
    }

    @Override
    public void run() {
        Long id = keys.next();
        Product.check(id, reader.readValue(jedis.get(key(id))));
    }

    private static byte[] key(long id) {
        return ("product:bare:" + id).getBytes(UTF_8);
    }

    @Override
    public void close() {
        jedis.close();
    }
}
