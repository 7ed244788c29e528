package io.tiercel.soak;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.Invalidation;
import io.tiercel.soak.Rows.Row;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** One node of a soak, which makes random calls and records them. Odd keys are in a cache with tags. */
final class Caller {
    final CacheClient client;
    private final int node;
    private final Rows rows;
    private final Cache<Integer, Row> plain;
    private final Cache<Integer, Row> tagged;

    Caller(int node, CacheClient client, Rows rows) {
        this.node = node;
        this.client = client;
        this.rows = rows;
        this.plain = newCacheBuilder("soak:plain").build();
        this.tagged = newCacheBuilder("soak:tagged")
                .keyTags(key -> List.of("row" + key))
                .build();
    }

    /** A short TTL makes refreshes race with writes; a long stale window keeps expiry from masking a stale entry. */
    private CacheBuilder<Integer, Row> newCacheBuilder(String name) {
        return client.cache(name, Integer.class, Row.class)
                .ttl(Duration.ofSeconds(8))
                .staleFor(Duration.ofMinutes(10))
                .localSize(node == History.OBSERVER_NODE ? 0 : Rows.KEY_COUNT / 3)
                .bulkLoader(rows::load);
    }

    private Cache<Integer, Row> getCache(int key) {
        return key % 2 == 0 ? plain : tagged;
    }

    /** A few hot keys are written constantly; most are written rarely enough to expose a lost message. */
    private static int selectSkewedKey(SplittableRandom random) {
        return (int) (Rows.KEY_COUNT * Math.pow(random.nextDouble(), 4));
    }

    void read(SplittableRandom random, History history) {
        int key = random.nextInt(4) == 0 ? random.nextInt(Rows.KEY_COUNT) : selectSkewedKey(random);
        Cache<Integer, Row> cache = getCache(key);
        int kind = random.nextInt(1000);
        if (node == History.OBSERVER_NODE || kind < 100) {
            recordRead(history, () -> {
                Row row = cache.getIfPresent(key);
                return row == null ? Map.of() : Map.of(key, row);
            });
        } else if (kind < 130) {
            recordRead(
                    history,
                    () -> cache.getAll(IntStream.range(0, 5)
                            .mapToObj(i -> (key + 2 * i) % Rows.KEY_COUNT)
                            .toList()));
        } else if (kind < 160) {
            recordRead(history, () -> Map.of(key, cache.async().get(key).join()));
        } else if (kind < 162) {
            recordRead(history, () -> Map.of(key, cache.getFresh(key)));
        } else {
            recordRead(history, () -> Map.of(key, cache.get(key)));
        }
    }

    private void recordRead(History history, Supplier<Map<Integer, Row>> call) {
        long startNanos = System.nanoTime();
        call.get().forEach((key, row) -> {
            if (row.key() != key) {
                history.errors.add("node " + node + " got " + row + " for key " + key);
            }
            history.reads.add(new History.Read(node, key, row.version(), rows.getVersion(key), startNanos));
        });
    }

    void write(SplittableRandom random, History history) {
        int key = selectSkewedKey(random);
        Cache<Integer, Row> cache = getCache(key);
        int kind = random.nextInt(1000);
        long[] version = new long[1];
        Invalidation result;
        if (kind < 600) {
            result = cache.update(key, () -> version[0] = rows.incrementVersion(key));
        } else {
            version[0] = rows.incrementVersion(key);
            result = kind < 601
                    ? cache.clear()
                    : kind < 800 && cache.equals(tagged) ? client.invalidateTag("row" + key) : cache.invalidate(key);
        }
        history.writes.add(new History.Write(node, key, version[0], System.nanoTime(), result == Invalidation.DONE));
    }

    /** The keys whose cached value differs from the database. */
    List<Integer> findStaleKeys() {
        return IntStream.range(0, Rows.KEY_COUNT)
                .filter(key -> {
                    Row row = getCache(key).getIfPresent(key);
                    return row != null && row.version() != rows.getVersion(key);
                })
                .boxed()
                .toList();
    }
}
