package io.tiercel.internal.redisonly;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.tiercel.api.DeadlineException;
import io.tiercel.internal.load.EntryEncoder;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.redisonly.ValueStore.Snapshot;
import io.tiercel.internal.write.KeyUpdater;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The atomic operations of a cache. Each reads a snapshot, decides, and writes only if the key has not changed since. */
public record AtomicUpdater<K, V>(KeyUpdater<K> updater, ValueStore<K, V> store, EntryEncoder<K, V> encoder) {
    private static final long MAX_PAUSE_NANOS = MILLISECONDS.toNanos(5);
    private static final long PAUSE_NANOS_PER_CONFLICT = MICROSECONDS.toNanos(100);

    /** What an operation returns, and whether and what it writes. A null {@code next} removes the key. */
    private record Decision<V>(
            @Nullable V result, boolean writes, @Nullable EncodedEntry<V> next) {}

    public @Nullable V putIfAbsent(CacheKey<K> key, V value) {
        EncodedEntry<V> next = encodeValue(key, value);
        return runOperation(
                key, store::assumeVacant, false, current -> new Decision<>(copyValue(current), current == null, next));
    }

    public boolean replace(CacheKey<K> key, V expectedValue, V newValue) {
        EncodedEntry<V> next = encodeValue(key, newValue);
        V replaced = runOperation(key, store::readSnapshot, false, current -> {
            boolean matches = current != null
                    && (expectedValue.equals(current) || encoder.values().areEqual(expectedValue, current));
            return new Decision<>(matches ? current : null, matches, next);
        });
        return replaced != null;
    }

    public @Nullable V getAndRemove(CacheKey<K> key) {
        return runOperation(
                key, store::readSnapshot, false, current -> new Decision<>(copyValue(current), current != null, null));
    }

    public @Nullable V compute(
            CacheKey<K> key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
        return runOperation(key, store::readSnapshot, true, current -> {
            V result = function.apply(key.key(), copyValue(current));
            return new Decision<>(
                    result, result != null || current != null, result == null ? null : encodeValue(key, result));
        });
    }

    private EncodedEntry<V> encodeValue(CacheKey<K> key, V value) {
        return encoder.encodeEntry(key.key(), value, true, null);
    }

    private @Nullable V copyValue(@Nullable V privateValue) {
        return privateValue == null ? null : encoder.values().copyForCaller(privateValue);
    }

    private @Nullable V runOperation(
            CacheKey<K> key,
            Function<CacheKey<K>, Snapshot<V>> firstRead,
            boolean keepsExpiry,
            Function<@Nullable V, Decision<V>> decide) {
        CacheContext context = updater.context();
        updater.requireNoDeferredChange(key);
        long deadline = context.now() + context.loadTimeoutNanos();
        Snapshot<V> snapshot = firstRead.apply(key);
        for (int conflictCount = 0; ; conflictCount++) {
            Decision<V> decision = decide.apply(snapshot.getValue());
            if (!decision.writes) {
                return decision.result;
            }
            Snapshot<V> current =
                    store.compareAndSet(key, snapshot, decision.next, keepsExpiry && snapshot.entry() != null);
            if (current == null) {
                context.metrics().increment(decision.next == null ? CacheEvent.INVALIDATION : CacheEvent.PUT);
                return decision.result;
            }
            if (context.now() >= deadline) {
                throw new DeadlineException(context.checks()
                        .formatMessage("other writes of the key won all " + (conflictCount + 1)
                                + " attempts within loadTimeout; nothing was written"));
            }
            snapshot = conflictCount < 2 ? current : pauseAndRead(key, conflictCount);
        }
    }

    /** A random pause lets one of many contenders through, instead of all colliding in each round trip. */
    private Snapshot<V> pauseAndRead(CacheKey<K> key, int conflictCount) {
        long nanos = ThreadLocalRandom.current()
                .nextLong(Math.min(MAX_PAUSE_NANOS, conflictCount * PAUSE_NANOS_PER_CONFLICT));
        updater.context()
                .checks()
                .runUserCode("the wait between attempts", () -> Thread.sleep(Duration.ofNanos(nanos)));
        return store.readSnapshot(key);
    }
}
