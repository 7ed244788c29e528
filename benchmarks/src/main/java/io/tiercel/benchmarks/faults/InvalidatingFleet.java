package io.tiercel.benchmarks.faults;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Resources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Nodes with default settings, each with a session cache and several loaded caches, whose keys they invalidate. */
final class InvalidatingFleet implements AutoCloseable {
    private static final int LOADED_CACHE_COUNT = 4;
    private static final Duration TTL = Duration.ofHours(1);

    private final Resources resources = new Resources();
    private final List<Node> nodes = new ArrayList<>();
    private final AtomicLong invalidationCount = new AtomicLong();
    private final String redisUri;

    private record Node(CacheClient client, Cache<String, String> sessions, List<Cache<Long, String>> loadedCaches) {}

    InvalidatingFleet(String redisUri) {
        this.redisUri = redisUri;
    }

    void startNodes(int nodeCount) {
        for (int i = 0; i < nodeCount; i++) {
            CacheClient client =
                    resources.add(CacheClient.builder().redis(redisUri).build());
            List<Cache<Long, String>> loadedCaches = IntStream.range(0, LOADED_CACHE_COUNT)
                    .mapToObj(index -> client.cache("product:cache" + index, Long.class, String.class)
                            .ttl(TTL)
                            .loader(id -> "row " + id)
                            .build())
                    .toList();
            loadedCaches.forEach(cache -> cache.get(0L));
            nodes.add(new Node(client, buildSessionCache(client), loadedCaches));
        }
    }

    private static Cache<String, String> buildSessionCache(CacheClient client) {
        return client.cache("user:session", String.class, String.class)
                .ttl(TTL)
                .sliding()
                .build();
    }

    /** Stores the sessions, spread over the nodes. Each node also signs one other user out. */
    void storeSessions(int sessionCount) {
        for (int index = 0; index < sessionCount; index++) {
            nodes.get(index % nodes.size()).sessions.put("token" + index, "user" + index);
        }
        for (Node node : nodes) {
            node.sessions.put("signed-out", "user");
            node.sessions.remove("signed-out");
        }
    }

    /** Reads on a new node, so that no L1 can hide a loss. */
    long countLostSessions(int sessionCount) {
        try (CacheClient client = CacheClient.builder().redis(redisUri).build()) {
            Cache<String, String> sessions = buildSessionCache(client);
            return IntStream.range(0, sessionCount)
                    .filter(index -> !("user" + index).equals(sessions.getIfPresent("token" + index)))
                    .count();
        }
    }

    /** Runs {@code scenario} while the nodes together invalidate {@code keysPerSecond} distinct keys a second. */
    <T> T callWhileInvalidating(int keysPerSecond, Callable<T> scenario) throws Exception {
        long intervalNanos = Duration.ofSeconds(nodes.size()).toNanos() / keysPerSecond;
        AtomicBoolean stopped = new AtomicBoolean();
        FutureTask<Long> load = new FutureTask<>(() -> Crowd.run(nodes.size(), index -> {
            List<Cache<Long, String>> caches = nodes.get(index).loadedCaches;
            for (long dueAt = System.nanoTime(); !stopped.get(); dueAt += intervalNanos) {
                Crowd.pause(Duration.ofNanos(dueAt - System.nanoTime()));
                long id = invalidationCount.incrementAndGet();
                caches.get((int) (id % caches.size())).invalidate(id);
            }
        }));
        Thread.ofPlatform().daemon().start(load);
        try {
            return scenario.call();
        } finally {
            stopped.set(true);
            load.get();
        }
    }

    long getInvalidationCount() {
        return invalidationCount.get();
    }

    boolean isHealthy() {
        return nodes.stream().allMatch(node -> node.client.health().healthy());
    }

    @Override
    public void close() {
        resources.close();
    }
}
