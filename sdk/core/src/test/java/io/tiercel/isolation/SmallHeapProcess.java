package io.tiercel.isolation;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.createIdRange;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tiercel.CacheClient;
import io.tiercel.FakeTable;
import io.tiercel.api.Cache;
import io.tiercel.api.TypeToken;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/** The child JVM of {@link SmallHeapTest}. Its arguments are the Redis URI and the scenario. */
final class SmallHeapProcess {
    private static final Duration TTL = Duration.ofHours(1);

    record Cell(Long row, Long column, String text) {}

    private SmallHeapProcess() {}

    public static void main(String[] args) throws InterruptedException {
        try (CacheClient client = CacheClient.builder()
                .redis(args[0])
                .redisTimeout(Duration.ofSeconds(10))
                .build()) {
            long initialBytes = measureUsedHeap();
            switch (args[1]) {
                case "large values" ->
                    fillCache(client, "large", 700, new TypeToken<String>() {}, id -> id + "x".repeat(200_000));
                case "small objects" ->
                    fillCache(client, "small", 1200, new TypeToken<List<Cell>>() {}, SmallHeapProcess::createCells);
                case "many caches" ->
                    createIdRange(0, 12)
                            .forEach(index -> fillCache(
                                    client,
                                    "cache" + index,
                                    30,
                                    new TypeToken<String>() {},
                                    id -> id + "x".repeat(200_000)));
                case "shared strings" ->
                    useHugeValue(
                            client,
                            new TypeToken<List<String>>() {},
                            new ArrayList<>(Collections.nCopies(300_000, "x".repeat(1000))));
                case "one string" -> useHugeValue(client, new TypeToken<String>() {}, "x".repeat(45 << 20));
                case "one array" -> useHugeValue(client, new TypeToken<byte[]>() {}, new byte[45 << 20]);
                case "listen" -> awaitInvalidation(client);
                case "backlog" -> {
                    Cache<String, String> cache = client.cache("test:long", String.class, String.class)
                            .ttl(TTL)
                            .build();
                    createIdRange(0, 30_000).forEach(id -> cache.invalidate(id + "k".repeat(3990)));
                }
                default -> throw new IllegalArgumentException(args[1]);
            }
            System.out.println("retained MB: " + ((measureUsedHeap() - initialBytes) >> 20));
        }
    }

    private static List<Cell> createCells(Long id) {
        return createIdRange(1000, 500).stream()
                .map(column -> new Cell(id + 1000, column, "c" + column))
                .toList();
    }

    private static <V> void fillCache(
            CacheClient client, String name, int count, TypeToken<V> type, Function<Long, V> loader) {
        createIdRange(0, count)
                .forEach(client.cache("test:" + name, Long.class, type)
                        .ttl(TTL)
                        .loader(loader::apply)
                        .build()::get);
    }

    private static <V> void useHugeValue(CacheClient client, TypeToken<V> type, V value) {
        Cache<Long, V> cache =
                client.cache("test:huge", Long.class, type).ttl(TTL).build();
        System.out.println("get: " + catchThrowable(() -> cache.get(1L, _ -> value)));
        System.out.println("put: " + catchThrowable(() -> cache.put(1L, value)));
    }

    private static void awaitInvalidation(CacheClient client) throws InterruptedException {
        FakeTable table = new FakeTable();
        Cache<Long, String> marker =
                table.newCacheBuilder(awaitHealthy(client)).absentTtl(TTL).build();
        marker.get(1L);
        System.out.println("listening");
        while (table.loadCount.get() == 1) {
            Thread.sleep(20);
            marker.get(1L);
        }
    }

    private static long measureUsedHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
