package io.tiercel.internal.read;

import io.tiercel.api.CacheEntry;
import io.tiercel.api.CacheException;
import io.tiercel.api.OverloadException;
import io.tiercel.api.Tier;
import io.tiercel.internal.concurrent.ThrottledLog;
import io.tiercel.internal.l1.SingleFlight;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.metrics.HitCounter;
import io.tiercel.internal.metrics.KeySample;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.value.ValueType;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns results into what callers receive, and counts them. A failed load is answered by the best allowed substitute.
 *
 * @param hitListener receives the key of each L1 or L2 hit, on the caller's thread
 */
public record ReadResultResolver<K, V>(
        CacheContext context,
        ValueType<V> values,
        HitCounter l1Hits,
        KeySample<K> sample,
        @Nullable Consumer<K> hitListener,
        ThrottledLog log,
        SingleFlight<K, V> singleFlight,
        @Nullable BiFunction<? super K, ? super CacheException, ? extends @Nullable V> fallback) {

    /** Counts a plain L1 hit, and returns its value. */
    public @Nullable V resolveHit(K key, LocalEntry<V> entry) {
        sample.offerKey(l1Hits.increment(), key);
        notifyHitListener(key);
        return copyForCaller(entry);
    }

    /** Counts a read, and answers it as of {@code now}. A failure is thrown unless {@code fallbackAllowed} and there is a substitute. */
    public CacheEntry<V> resolveResult(CacheKey<K> key, ReadResult<V> result, boolean fallbackAllowed, long now) {
        sample.offerKey(ThreadLocalRandom.current().nextLong(), key.key());
        context.metrics().recordRead(result instanceof ReadResult.Found<V> found ? found.tier() : Tier.LOADER);
        return switch (result) {
            case ReadResult.Found<V> found -> {
                if (found.isHit()) {
                    notifyHitListener(key.key());
                }
                yield toCacheEntry(found, false, now);
            }
            case ReadResult.Miss<V> _ -> new CacheEntry<>(null, Tier.L2, Duration.ZERO, false);
            case ReadResult.Failure<V> failure
            when fallbackAllowed && !Thread.currentThread().isInterrupted() -> resolveFallback(key, failure, now);
            case ReadResult.Failure<V> failure -> throw failure.error();
        };
    }

    private CacheEntry<V> resolveFallback(CacheKey<K> key, ReadResult.Failure<V> failure, long now) {
        var localCache = singleFlight.localCache;
        LocalEntry<V> local = failure.staleFallbackDisabled() ? null : localCache.peekEntry(key.localKey());
        boolean atLoadLimit = failure.error() instanceof OverloadException && !singleFlight.limiter.isBreakerOpen();
        if (local != null
                && atLoadLimit
                && !context.expiry().staleOnError().isZero()
                && !local.isStale(now)
                && local.validatedAt >= localCache.validity.getSubscribedAt()) {
            context.metrics().increment(CacheEvent.CUT_OFF_READ);
            return toCacheEntry(ReadResult.of(local, Tier.L1), true, now);
        }
        if (fallback != null || !context.expiry().staleOnError().isZero()) {
            // The caller may never see this failure.
            log.warn(
                    context.checks()
                            .formatMessage("a load failed; staleOnError(...) or fallback(...) answers where it can"),
                    failure.error());
        }
        if (!context.expiry().staleOnError().isZero()) {
            if (failure.expired() != null && failure.expired().entry().isRetained(now)) {
                return toCacheEntry(failure.expired(), false, now);
            }
            if (local != null && local.isRetained(now) && localCache.isValid(local)) {
                return toCacheEntry(ReadResult.of(local, Tier.L1), false, now);
            }
        }
        if (fallback == null) {
            throw failure.error();
        }
        context.metrics().increment(CacheEvent.FALLBACK);
        return new CacheEntry<>(fallback.apply(key.key(), failure.error()), Tier.FALLBACK, Duration.ZERO, false);
    }

    private CacheEntry<V> toCacheEntry(ReadResult.Found<V> found, boolean mayBeInvalidated, long now) {
        boolean expired = found.isHit() && found.entry().isStale(now);
        if (expired) {
            context.metrics().increment(CacheEvent.STALE_READ);
        }
        Duration age = Duration.ofNanos(Math.max(0, now - found.entry().lifetime.writtenAt()));
        return new CacheEntry<>(copyForCaller(found.entry()), found.tier(), age, expired || mayBeInvalidated);
    }

    private void notifyHitListener(K key) {
        if (hitListener != null) {
            hitListener.accept(key);
        }
    }

    private @Nullable V copyForCaller(LocalEntry<V> entry) {
        V value = entry.value;
        if (value == null) {
            context.metrics().increment(CacheEvent.ABSENCE);
            return null;
        }
        return values.copyForCaller(value);
    }
}
