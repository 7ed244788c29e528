package io.tiercel.examples;

import io.tiercel.CacheClient;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;

/** A throwaway Redis and some clients of it. Each client has its own L1 and connections, as a JVM of its own would. */
public final class Deployment implements AutoCloseable {
    private final RedisServer redis = RedisServer.start();
    private final List<CacheClient> clients = new ArrayList<>();

    /** Starts the nodes, and builds the same thing on each. */
    public <T> List<T> nodes(int count, Function<CacheClient, T> build) {
        List<T> nodes = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            CacheClient client = CacheClient.builder()
                    .redis(redis.uri())
                    .redisTimeout(Duration.ofSeconds(5)) // So that a busy laptop is not taken for an outage.
                    .build();
            clients.add(client);
            nodes.add(build.apply(client));
        }
        return nodes;
    }

    public RedisServer redis() {
        return redis;
    }

    /** Has this many threads on each node make the call at the same moment, and returns their results. */
    public static <N, T> List<T> atOnce(List<N> nodes, int threadsEach, Function<N, T> call) throws Exception {
        CountDownLatch ready = new CountDownLatch(nodes.size() * threadsEach);
        List<Callable<T>> callers = new ArrayList<>();
        for (N node : nodes) {
            callers.addAll(Collections.nCopies(threadsEach, () -> {
                ready.countDown();
                ready.await();
                return call.apply(node);
            }));
        }
        ExecutorService threads = Executors.newFixedThreadPool(callers.size());
        try {
            List<T> results = new ArrayList<>();
            for (Future<T> caller : threads.invokeAll(callers)) {
                results.add(caller.get());
            }
            return results;
        } finally {
            threads.shutdown();
        }
    }

    @Override
    public void close() {
        try (redis) {
            clients.forEach(CacheClient::close);
        }
    }
}
