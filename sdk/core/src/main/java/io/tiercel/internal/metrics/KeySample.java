package io.tiercel.internal.metrics;

import static java.util.stream.Collectors.groupingBy;

import io.tiercel.api.HotKey;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The keys of one read in 256, for the last 4,096 of those. */
public final class KeySample<K> {
    private static final int SIZE = 4096;
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final AtomicReferenceArray<@Nullable K> keys = new AtomicReferenceArray<>(SIZE);
    private final AtomicLong sampleCount = new AtomicLong();

    private final Function<K, @Nullable K> retainer;

    /** {@code retainer} returns a key that the sample may keep, or null if it is too large. */
    public KeySample(Function<K, @Nullable K> retainer) {
        this.retainer = retainer;
    }

    /** {@code nonce} must differ from call to call. It is hashed, so that no loop over keys synchronizes with it. */
    public void offerKey(long nonce, K key) {
        if ((nonce * GOLDEN_RATIO) >>> 56 == 0) {
            keys.lazySet((int) (sampleCount.getAndIncrement() % SIZE), retainer.apply(key));
        }
    }

    public List<HotKey<K>> listHotKeys(int count, Function<K, Object> identity) {
        List<K> samples = IntStream.range(0, SIZE)
                .mapToObj(keys::get)
                .filter(Objects::nonNull)
                .toList();
        return samples.stream().collect(groupingBy(identity)).values().stream()
                .sorted(Comparator.comparingInt((List<K> equalKeys) -> equalKeys.size())
                        .reversed())
                .limit(count)
                .map(equalKeys -> new HotKey<>(equalKeys.getFirst(), (double) equalKeys.size() / samples.size()))
                .toList();
    }
}
