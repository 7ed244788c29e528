package io.tiercel.internal.l1;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Policy;
import com.github.benmanes.caffeine.cache.RemovalCause;
import io.tiercel.api.OverloadException;
import io.tiercel.internal.concurrent.ByteBudget;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.metrics.CacheMetrics;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.LocalEntry;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** One cache's L1. Entries enter only through {@link SingleFlight}, and are invalidated by {@link LocalInvalidator}. */
public final class LocalCache<V> {
    /** The key, the entry and Caffeine's node. */
    private static final int ENTRY_OVERHEAD_BYTES = 200;

    private static final int MAX_HEAP_EXPANSION = 50;

    final boolean enabled;
    private final Cache<Object, LocalEntry<V>> entries;
    private final Policy<Object, LocalEntry<V>> policy;
    final HitBuffer hits;
    private final EntryIndex index;
    private final Capacity capacity;
    private final PutRetention retention;
    private final @Nullable RetainedPuts<V> puts;
    private final Checks checks;
    private final CacheMetrics metrics;
    private final L1Memory memory;
    private final ByteBudget.Account account;
    private final ToLongFunction<@Nullable Object> heapEstimator;

    /** No entry expires before this time. */
    private final AtomicLong nextExpiryAt = new AtomicLong(Long.MAX_VALUE);

    private long nextSweepAt;
    private final Clock clock;
    public final ValidityWindow validity;

    /** How much L1 may hold, in entries or in bytes. */
    public record Capacity(long maximum, boolean inBytes) {}

    /** What L1 does for put values. */
    public enum PutRetention {
        /** Nothing: L2 keeps them. */
        NONE,
        /** The latest stay, in up to half of the capacity. Older ones may be evicted. */
        LATEST,
        /** All stay until they expire, and a put that does not fit is refused. */
        ALL
    }

    public LocalCache(
            CacheContext context,
            Capacity capacity,
            PutRetention retention,
            EntryIndex index,
            ValidityWindow validity,
            L1Memory memory,
            ToLongFunction<@Nullable Object> heapEstimator) {
        this.enabled = capacity.maximum > 0;
        this.index = index;
        this.capacity = capacity;
        this.retention = retention;
        this.puts = retention == PutRetention.NONE ? null : new RetainedPuts<>(this::weighEntry, memory.retainedBytes);
        this.checks = context.checks();
        this.metrics = context.metrics();
        this.memory = memory;
        this.heapEstimator = heapEstimator;
        this.clock = context.clock();
        this.validity = validity;
        Caffeine<Object, LocalEntry<V>> builder = Caffeine.newBuilder()
                .executor(Runnable::run)
                .evictionListener((@Nullable Object _, @Nullable LocalEntry<V> entry, RemovalCause _) -> {
                    context.metrics().increment(CacheEvent.EVICTION);
                    unindexEntry(entry);
                });
        this.entries = capacity.inBytes
                ? builder.maximumWeight(capacity.maximum)
                        .weigher((Object _, LocalEntry<V> entry) -> weighEntry(entry))
                        .build()
                : builder.maximumSize(capacity.maximum).build();
        this.policy = entries.policy();
        this.hits = new HitBuffer(entries.asMap()::get);
        this.account = memory.budget.openAccount(this::evictBytes);
    }

    private int weighEntry(LocalEntry<V> entry) {
        return capacity.inBytes ? entry.content.size() + ENTRY_OVERHEAD_BYTES : 1;
    }

    /** The hit path: an entry that is fresh, not due and valid, found with no allocation and no system clock. */
    public @Nullable LocalEntry<V> getIfFresh(Object localKey) {
        LocalEntry<V> entry = findEntry(localKey);
        if (entry == null && (puts == null || (entry = puts.getEntry(localKey)) == null)) {
            return null;
        }
        hits.recordHit(localKey);
        return clock.coarseNow() < entry.fastPathUntil && isValid(entry) ? entry : null;
    }

    /**
     * The branches are identical on purpose. Every map in the JVM shares one profile of its keys' classes, so the JIT
     * calls hashCode and equals virtually unless it knows the class. That is a quarter of a hit's time.
     */
    private @Nullable LocalEntry<V> findEntry(Object localKey) {
        if (localKey instanceof Long number) {
            return policy.getIfPresentQuietly(number);
        }
        if (localKey instanceof String text) {
            return policy.getIfPresentQuietly(text);
        }
        return policy.getIfPresentQuietly(localKey);
    }

    @Nullable
    LocalEntry<V> getIfServable(Object localKey, long now) {
        LocalEntry<V> entry = peekEntry(localKey);
        return entry != null && now < entry.localUntil && isValid(entry) ? entry : null;
    }

    /** The entry, even if it is expired or not valid. */
    public @Nullable LocalEntry<V> peekEntry(Object localKey) {
        if (puts == null) {
            return enabled ? policy.getIfPresentQuietly(localKey) : null;
        }
        synchronized (puts) {
            LocalEntry<V> put = puts.getEntry(localKey);
            return put != null ? put : policy.getIfPresentQuietly(localKey);
        }
    }

    /** Whether the entry is inside the {@link ValidityWindow}. */
    public boolean isValid(LocalEntry<V> entry) {
        return entry.validatedAt >= validity.getMinValidatedAt();
    }

    void putEntry(Object localKey, LocalEntry<V> entry) {
        if (puts != null) {
            replaceEntry(localKey, _ -> entry);
            return;
        }
        measureEntry(localKey, entry);
        indexEntry(localKey, entry);
        unindexEntry(entries.asMap().put(localKey, entry));
        recordExpiry(entry);
    }

    void removeKey(Object localKey) {
        if (puts != null) {
            replaceEntry(localKey, _ -> null);
        } else {
            unindexEntry(entries.asMap().remove(localKey));
        }
    }

    /** Removes {@code entry} only if it is still the key's. */
    void removeEntry(Object localKey, LocalEntry<?> entry) {
        if (puts != null) {
            replaceEntry(localKey, current -> entry.equals(current) ? null : current);
        } else if (entries.asMap().remove(localKey, entry)) {
            unindexEntry(entry);
        }
    }

    /** Atomically replaces the key's entry, where L1 is the only tier. Null stands for no entry. */
    void replaceEntry(Object localKey, Function<@Nullable LocalEntry<V>, @Nullable LocalEntry<V>> replacement) {
        RetainedPuts<V> retained = requireNonNull(puts);
        synchronized (retained) {
            LocalEntry<V> current = peekEntry(localKey);
            LocalEntry<V> next = replacement.apply(current);
            if (Objects.equals(next, current)) {
                return;
            }
            if (next != null) {
                measureEntry(localKey, next);
            }
            if (next != null && next.content.put()) {
                requireCapacity(retained, localKey, next);
                indexEntry(localKey, next);
                retained.putEntry(localKey, next);
                entries.invalidate(localKey);
            } else {
                retained.removeKey(localKey);
                if (next != null) {
                    indexEntry(localKey, next);
                }
                entries.asMap().compute(localKey, (_, _) -> next);
            }
            if (next != null) {
                recordExpiry(next);
            }
            unindexEntry(current);
            releaseOldestPuts(retained);
        }
    }

    private void requireCapacity(RetainedPuts<V> retained, Object localKey, LocalEntry<V> entry) {
        BooleanSupplier isFull = () -> retained.getWeight() + retained.computeGrowth(localKey, entry) > capacity.maximum
                || memory.retainedBytes.get() + retained.computeHeapGrowth(localKey, entry) > memory.budget.maxBytes;
        if (retention == PutRetention.ALL && isFull.getAsBoolean()) {
            retained.findExpiredKeys(clock.now()).forEach(expired -> unindexEntry(retained.removeKey(expired)));
            if (isFull.getAsBoolean()) {
                throw new OverloadException(checks.formatMessage("L1 is its only store, and is full at "
                        + capacity.maximum + (capacity.inBytes ? " bytes (localBytes)" : " entries (localSize)")
                        + ", or at the client's " + memory.budget.maxBytes
                        + " bytes (maxLocalBytes); the value was not stored"));
            }
        }
    }

    /** Hands the oldest puts to Caffeine's policy, and gives that the capacity which the others leave. */
    private void releaseOldestPuts(RetainedPuts<V> retained) {
        while (retention == PutRetention.LATEST
                && retained.getSize() > 1
                && (retained.getWeight() > capacity.maximum / 2
                        || memory.retainedBytes.get() > memory.budget.maxBytes / 2)) {
            Object oldest = retained.getOldestKey();
            entries.put(oldest, requireNonNull(retained.removeKey(oldest)));
        }
        policy.eviction().orElseThrow().setMaximum(Math.max(0, capacity.maximum - retained.getWeight()));
    }

    void forEachEntry(BiConsumer<Object, LocalEntry<?>> action) {
        if (puts != null) {
            puts.forEachEntry(action);
        }
        entries.asMap().forEach(action);
    }

    /** A graph with many shared references would be counted too often, so the encoded size limits the estimate. */
    private void measureEntry(Object localKey, LocalEntry<V> entry) {
        long encodedBytes = entry.content.size();
        long valueBytes = Math.clamp(
                heapEstimator.applyAsLong(entry.value), encodedBytes, MAX_HEAP_EXPANSION * encodedBytes + 1024);
        long tagBytes = 0;
        for (String tag : entry.content.tags()) {
            tagBytes += ENTRY_OVERHEAD_BYTES + 2L * tag.length();
        }
        entry.heapBytes = ENTRY_OVERHEAD_BYTES + heapEstimator.applyAsLong(localKey) + valueBytes + tagBytes;
    }

    private void indexEntry(Object localKey, LocalEntry<V> entry) {
        index.addEntry(localKey, entry);
        account.addBytes(entry.heapBytes);
    }

    private void recordExpiry(LocalEntry<?> entry) {
        if (entry.lifetime.keepUntil() < nextExpiryAt.get()) {
            nextExpiryAt.accumulateAndGet(entry.lifetime.keepUntil(), Math::min);
        }
    }

    /** Call it after an entry was added, with no lock held. */
    void enforceHeapBudget() {
        memory.budget.enforceBound();
    }

    /** Evicts the entries that Caffeine's policy values least, until they amount to {@code bytes}. */
    private void evictBytes(long bytes) {
        long[] remaining = {bytes};
        var coldest = policy.eviction()
                .orElseThrow()
                .coldest(stream -> stream.takeWhile(each -> {
                            boolean needed = remaining[0] > 0;
                            remaining[0] -= each.getValue().heapBytes;
                            return needed;
                        })
                        .toList());
        coldest.forEach(each -> evictEntry(each.getKey(), each.getValue()));
    }

    private void evictEntry(Object localKey, LocalEntry<?> entry) {
        removeEntry(localKey, entry);
        metrics.increment(CacheEvent.EVICTION);
    }

    /** Sweeps only when some entry has expired, and takes at most a twentieth of the time. */
    private void removeExpiredEntries() {
        long now = clock.now();
        if (now < nextExpiryAt.get() || now < nextSweepAt) {
            return;
        }
        nextExpiryAt.set(Long.MAX_VALUE);
        forEachEntry((localKey, entry) -> {
            if (entry.isRetained(now)) {
                recordExpiry(entry);
            } else {
                evictEntry(localKey, entry);
            }
        });
        nextSweepAt = now + 20 * (clock.now() - now);
    }

    private void unindexEntry(@Nullable LocalEntry<?> entry) {
        if (entry != null) {
            account.addBytes(-entry.heapBytes);
            index.removeEntry(entry);
        }
    }

    /** Called twenty times a second. */
    public void runMaintenance() {
        hits.drainAndReset();
        removeExpiredEntries();
    }

    public long estimateSize() {
        return entries.estimatedSize() + (puts == null ? 0 : puts.getSize());
    }
}
