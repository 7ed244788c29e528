package io.tiercel.soak;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** The database of a soak: a version for each key, and a loader that sometimes delays after reading. */
final class Rows {
    static final int KEY_COUNT = 400;

    /** Each value carries its key, so that one returned for another key is detected. */
    record Row(int key, long version) {}

    private final AtomicLongArray versions = new AtomicLongArray(KEY_COUNT);
    private final Random delays;

    Rows(long seed) {
        delays = new Random(seed);
    }

    long getVersion(int key) {
        return versions.get(key);
    }

    long incrementVersion(int key) {
        return versions.incrementAndGet(key);
    }

    long[] copyVersions() {
        return IntStream.range(0, KEY_COUNT).mapToLong(versions::get).toArray();
    }

    Map<Integer, Row> load(Set<Integer> keys) throws InterruptedException {
        Map<Integer, Row> rows = new HashMap<>();
        keys.forEach(key -> rows.put(key, new Row(key, getVersion(key))));
        int delaySample = delays.nextInt(2000);
        // The longest delay exceeds secondDelete, and makes the load acquire the Redisson lock.
        MILLISECONDS.sleep(delaySample == 0 ? 700 : delaySample < 100 ? delays.nextInt(10) : 0);
        return rows;
    }
}
