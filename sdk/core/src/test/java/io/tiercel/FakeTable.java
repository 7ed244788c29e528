package io.tiercel;

import io.tiercel.api.CacheBuilder;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** An in-memory table of strings by id. It counts loads, and can pause one after it has read its rows. */
public final class FakeTable {
    public final Map<Long, String> rows = new ConcurrentHashMap<>();
    public final AtomicInteger loadCount = new AtomicInteger();
    private final AtomicReference<PausePoint> nextPausePoint = new AtomicReference<>();

    /** Makes the next load read its rows and then block at the returned pause point. */
    public PausePoint pauseNextLoad() {
        PausePoint pausePoint = new PausePoint();
        nextPausePoint.set(pausePoint);
        return pausePoint;
    }

    public String load(Long id) throws InterruptedException {
        return loadAll(Set.of(id)).get(id);
    }

    public Map<Long, String> loadAll(Set<Long> ids) throws InterruptedException {
        loadCount.incrementAndGet();
        Map<Long, String> found = new HashMap<>();
        ids.forEach(id -> found.compute(id, (_, _) -> rows.get(id)));
        PausePoint pausePoint = nextPausePoint.getAndSet(null);
        if (pausePoint != null) {
            pausePoint.pause();
        }
        return found;
    }

    /** Returns a builder of the cache "user:profile", which loads from this table and has a TTL of one hour. */
    public CacheBuilder<Long, String> newCacheBuilder(CacheClient client) {
        return client.cache("user:profile", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .loader(this::load);
    }
}
