package io.tiercel;

import io.tiercel.api.CacheBuilder;
import io.tiercel.api.CacheWriter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The writer of a {@link FakeTable}. A write commits all of its rows or none, and can be paused or made to fail. */
public final class FakeDatabase implements CacheWriter<Long, String> {
    public static final Duration WAIT_TIMEOUT = Duration.ofSeconds(30);

    public final Map<Long, String> rows;
    public final List<Batch> commits = new CopyOnWriteArrayList<>();
    /** The {@link System#nanoTime()} at the start of each call of {@link #write}. */
    public final List<Long> callStartNanos = new CopyOnWriteArrayList<>();

    private final FakeTable table;
    private final AtomicReference<PausePoint> beforeCommit = new AtomicReference<>();
    private final AtomicReference<PausePoint> afterCommit = new AtomicReference<>();
    private volatile Function<Map<Long, String>, Exception> failure = values -> null;

    public record Batch(Map<Long, String> values, Set<Long> removals) {}

    public FakeDatabase(FakeTable table) {
        this.table = table;
        this.rows = table.rows;
    }

    public static Map<Long, String> createRows(long first, long last, String value) {
        return LongStream.rangeClosed(first, last).boxed().collect(Collectors.toMap(id -> id, id -> value));
    }

    public CacheBuilder<Long, String> newWriteThroughBuilder(CacheClient client) {
        return table.newCacheBuilder(client).writer(this);
    }

    public CacheBuilder<Long, String> newWriteBehindBuilder(CacheClient client) {
        return table.newCacheBuilder(client).writeBehind(this);
    }

    public PausePoint pauseNextWrite() {
        return beforeCommit.updateAndGet(old -> new PausePoint());
    }

    public PausePoint pauseNextWriteAfterCommit() {
        return afterCommit.updateAndGet(old -> new PausePoint());
    }

    public void failWith(Exception error) {
        failure = values -> error;
    }

    public void startOutage() {
        failWith(new SQLException("connection refused", "08001"));
    }

    /** Fails each write that contains the value "bad". */
    public void rejectBadRows(Exception error) {
        failure = values -> values.containsValue("bad") ? error : null;
    }

    public void recover() {
        failWith(null);
    }

    @Override
    public void write(Map<Long, String> values, Set<Long> removals) throws Exception {
        callStartNanos.add(System.nanoTime());
        pauseIfRequested(beforeCommit);
        Exception error = failure.apply(values);
        if (error != null) {
            throw error;
        }
        rows.putAll(values);
        rows.keySet().removeAll(removals);
        commits.add(new Batch(Map.copyOf(values), Set.copyOf(removals)));
        pauseIfRequested(afterCommit);
    }

    private static void pauseIfRequested(AtomicReference<PausePoint> next) throws InterruptedException {
        PausePoint pausePoint = next.getAndSet(null);
        if (pausePoint != null) {
            pausePoint.pause();
        }
    }
}
