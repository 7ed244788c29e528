package io.tiercel.benchmarks.contenders;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.RedisClient;

/** The peers' connections and threads, sized so that no caller waits for one. */
public final class Clients {
    static final String HOST = "127.0.0.1";
    private static final int POOL = 64;

    private Clients() {}

    public static String uri(int port) {
        return "redis://" + HOST + ":" + port;
    }

    public static RedisClient jedis(int port) {
        ConnectionPoolConfig pool = new ConnectionPoolConfig();
        pool.setMaxTotal(POOL + 1); // One is held by the subscription.
        pool.setMaxIdle(POOL + 1);
        pool.setJmxEnabled(false);
        return RedisClient.builder().hostAndPort(HOST, port).poolConfig(pool).build();
    }

    public static RedissonClient redisson(int port, boolean tuned) {
        Config config = new Config();
        // Its loaders run on these threads.
        config.setThreads(POOL);
        // Faster than its default of 32, where there are fewer cores.
        config.setNettyThreads(Runtime.getRuntime().availableProcessors());
        config.useSingleServer()
                .setAddress(uri(port))
                .setConnectionPoolSize(POOL)
                .setConnectionMinimumIdleSize(2);
        if (tuned) {
            config.useSingleServer().setPingConnectionInterval(1000);
        }
        return Redisson.create(config);
    }

    public static void close(RedissonClient redisson) {
        redisson.shutdown(0, 2, SECONDS);
    }

    /** For the asynchronous reads of a peer that has only blocking ones. */
    static ExecutorService workers() {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(POOL, POOL, 5, SECONDS, new LinkedBlockingQueue<>());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
