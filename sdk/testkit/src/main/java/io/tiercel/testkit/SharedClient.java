package io.tiercel.testkit;

import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.UnifiedJedis;

/** A deployment's client. It connects at first use and never in the background, so tests can count commands. */
final class SharedClient<C extends UnifiedJedis> {
    private final Function<GenericObjectPoolConfig<Connection>, C> factory;
    private @Nullable C client;
    private boolean closed;

    SharedClient(Function<GenericObjectPoolConfig<Connection>, C> factory) {
        this.factory = factory;
    }

    synchronized C get() {
        if (closed) {
            throw new IllegalStateException("this Redis is closed: start a new one");
        }
        if (client == null) {
            GenericObjectPoolConfig<Connection> pool = new GenericObjectPoolConfig<>();
            pool.setMaxTotal(256);
            pool.setMaxIdle(256);
            pool.setMaxWait(Waits.LIMIT);
            pool.setJmxEnabled(false);
            client = factory.apply(pool);
        }
        return client;
    }

    synchronized void ifOpen(Consumer<C> action) {
        if (client != null && !closed) {
            action.accept(client);
        }
    }

    synchronized void close() {
        ifOpen(UnifiedJedis::close);
        closed = true;
    }
}
