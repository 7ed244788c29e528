package io.tiercel.contract;

import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.waitUntil;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.FakeDatabase;
import io.tiercel.FakeTable;
import io.tiercel.PausePoint;
import io.tiercel.RedisNamespace;
import io.tiercel.TestThreads;
import io.tiercel.api.Action;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.contract.ContractCase.BloomFilterKind;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of one scenario: a new cache on both nodes of a case, over a new table. Rows 1 and 2 are "old", and
 * {@link #ABSENT_KEY} has no row.
 */
final class CacheFixture implements AutoCloseable {
    static final long ABSENT_KEY = 9;
    static final Duration TTL = Duration.ofHours(1);

    final ContractCase options;
    final FakeDatabase database;
    final CacheNode first;
    final CacheNode second;

    /** The nodes that share entries and invalidations with {@code first}: both, or without Redis only {@code first}. */
    final List<CacheNode> connectedNodes;

    /** The last of {@code connectedNodes}: another node than {@code first} where there is one. */
    final CacheNode peer;

    private final FakeTable table = new FakeTable();
    private final Deployment deployment;
    private final String cacheName;
    private final RowValues values;
    private final List<Long> loadedKeys = new CopyOnWriteArrayList<>();
    private final Map<Long, Action> loadHooks = new ConcurrentHashMap<>();
    private final List<PausePoint> pausePoints = new CopyOnWriteArrayList<>();

    CacheFixture(ContractCase options, Deployment deployment, String cacheName) {
        this.options = options;
        this.deployment = deployment;
        this.cacheName = cacheName;
        values = new RowValues(options.chunked());
        database = new FakeDatabase(table);
        setRow(1, "old");
        setRow(2, "old");
        for (long key : List.of(1L, 2L, ABSENT_KEY)) {
            setRow(CacheNode.getSiblingKey(key), CacheNode.SIBLING_LABEL);
        }
        first = createNode("first", deployment.clients().getFirst());
        second = createNode("second", deployment.clients().getLast());
        connectedNodes = options.hasRedis() ? List.of(first, second) : List.of(first);
        peer = connectedNodes.getLast();
    }

    private CacheNode createNode(String name, CacheClient client) {
        Cache<Long, String> cache = newCacheBuilder(client).build();
        if (options.hasBloomFilter()) {
            // Faster than waiting for the periodic build.
            if (!cache.bloomFilter().ready()) {
                cache.bloomFilter().rebuild();
            }
            waitUntil(cache.bloomFilter()::ready);
        }
        return new CacheNode(name, client, cache, options.callStyle(), values);
    }

    private CacheBuilder<Long, String> newCacheBuilder(CacheClient client) {
        CacheBuilder<Long, String> builder =
                client.cache(cacheName, Long.class, String.class).ttl(TTL).localSize(options.l1() ? 1000 : 0);
        builder = switch (options.loader()) {
            case SINGLE -> builder.loader(key -> loadRows(Set.of(key)).get(key));
            case BULK -> builder.bulkLoader(this::loadRows);
        };
        builder = switch (options.writePolicy()) {
            case CACHE_ONLY -> builder;
            case WRITE_THROUGH -> builder.writer(database);
            case WRITE_BEHIND -> builder.writeBehind(database);
        };
        builder = switch (options.bloomFilter()) {
            case NONE -> builder;
            case LOCAL -> builder.localBloomFilter(1000, 1e-6, this::streamKeys);
            case SHARED -> builder.bloomFilter(1000, 1e-6, this::streamKeys);
        };
        if (options.tags()) {
            builder = builder.keyTags(key -> List.of(getKeyTag(key)))
                    .tags((key, value) -> List.of(getValueTag(key, values.toLabel(value))));
        }
        builder = options.chunked() ? builder.chunkSize(RowValues.CHUNK_SIZE) : builder;
        builder = options.sliding() ? builder.sliding() : builder;
        builder = options.strong() ? builder.strong() : builder;
        return options.keyMapper() ? builder.keyMapper(key -> "row-" + key) : builder;
    }

    private Stream<Long> streamKeys() {
        return List.copyOf(table.rows.keySet()).stream();
    }

    private Map<Long, String> loadRows(Set<Long> keys) throws Exception {
        loadedKeys.addAll(keys);
        Map<Long, String> rows = table.loadAll(keys);
        for (Long key : keys) {
            Action hook = loadHooks.remove(key);
            if (hook != null) {
                hook.run();
            }
        }
        return rows;
    }

    /** Changes the row without an invalidation. */
    void setRow(long key, String label) {
        table.rows.put(key, values.toValue(label));
    }

    @Nullable
    String getRow(long key) {
        return values.toLabel(table.rows.get(key));
    }

    String getKeyTag(long key) {
        return cacheName + ":key:" + key;
    }

    String getValueTag(long key, String label) {
        return cacheName + ":value:" + key + ":" + label;
    }

    RedisNamespace getNamespace() {
        return requireNonNull(deployment.namespace(), "the case has no Redis");
    }

    String getRedisKey(long key) {
        return getNamespace().getKey(cacheName + ":v1:" + (options.keyMapper() ? "row-" : "") + key);
    }

    /** Returns how many loader calls, on both nodes, included {@code key}. */
    int countLoads(long key) {
        return Collections.frequency(loadedKeys, key);
    }

    /** Runs {@code hook} inside the next load of {@code key}, after the row is read. */
    void onNextLoad(long key, Action hook) {
        loadHooks.put(key, hook);
    }

    /** Makes the next load of {@code key} throw the returned exception. */
    SQLException failNextLoad(long key) {
        SQLException failure = new SQLException("connection refused", "08001");
        onNextLoad(key, () -> {
            throw failure;
        });
        return failure;
    }

    /** A {@code get} whose loader has read the row and is blocked. */
    record PausedRead(PausePoint pausePoint, Future<String> result) {
        String resumeAndAwaitResult() throws Exception {
            pausePoint.resume();
            return TestThreads.awaitResult(result);
        }
    }

    /** Starts a {@code get} of {@code key} on {@code first}, and returns once its loader is blocked. */
    PausedRead startPausedRead(long key) throws InterruptedException {
        PausePoint pausePoint = new PausePoint();
        pausePoints.add(pausePoint);
        onNextLoad(key, pausePoint::pause);
        Future<String> result = TestThreads.startTask(options.newThreadBuilder(), () -> first.get(key));
        pausePoint.awaitPaused();
        return new PausedRead(pausePoint, result);
    }

    PausePoint pauseNextWrite() {
        PausePoint pausePoint = database.pauseNextWrite();
        pausePoints.add(pausePoint);
        return pausePoint;
    }

    /** Asserts that the next {@code get} on each connected node returns {@code expectedLabel}. */
    void assertAllRead(long key, @Nullable String expectedLabel) {
        for (CacheNode node : connectedNodes) {
            assertThat(node.get(key)).as("key %d on %s", key, node.name()).isEqualTo(expectedLabel);
        }
    }

    /** As {@link #assertAllRead}, and asserts that no read loads or, with no tier, that the one read does. */
    void assertAllHit(long key, @Nullable String expectedLabel) {
        int expectedLoadCount = countLoads(key) + (options.hasStorage() ? 0 : 1);
        assertAllRead(key, expectedLabel);
        assertThat(countLoads(key)).as("loads of key %d", key).isEqualTo(expectedLoadCount);
    }

    /**
     * Asserts that a change made through {@code first} is visible there at once. On {@code second} it must be too,
     * unless that node has an L1 or a local Bloom filter, which a bus message updates asynchronously.
     */
    void assertPropagated(long key, @Nullable String expectedLabel) {
        assertThat(first.get(key)).as("key %d on first", key).isEqualTo(expectedLabel);
        if (options.l1() || options.bloomFilter() == BloomFilterKind.LOCAL) {
            newPoller()
                    .pollInSameThread()
                    .untilAsserted(() -> assertThat(peer.get(key)).isEqualTo(expectedLabel));
        }
        assertAllRead(key, expectedLabel);
    }

    void assertNoLeaks() {
        new InvariantChecker(List.of(first, second), deployment.namespace()).assertNoLeaks();
    }

    /** Unblocks what a failed scenario left blocked, so that the next scenario is independent of it. */
    @Override
    public void close() {
        database.recover();
        pausePoints.forEach(PausePoint::resume);
    }
}
