package io.tiercel.internal.model;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The results of a stage, by key. A key that the stage did not answer is a miss. Most are only iterated, or have one key,
 * so the index is built by the first lookup that needs it.
 */
public final class ReadResults<K, V> {
    private final List<Map.Entry<CacheKey<K>, ReadResult<V>>> results;
    private @Nullable Map<CacheKey<K>, ReadResult<V>> index;
    /** Keys are mostly looked up in the order of their results, which needs no index. */
    private int nextPosition;

    public ReadResults(int expectedSize) {
        this.results = new ArrayList<>(expectedSize);
    }

    public static <K, V> ReadResults<K, V> empty() {
        return new ReadResults<>(0);
    }

    /** Adds the result of a key that has none. */
    public void put(CacheKey<K> key, ReadResult<V> result) {
        results.add(Map.entry(key, result));
        index = null;
    }

    public ReadResult<V> get(CacheKey<K> key) {
        if (nextPosition < results.size() && results.get(nextPosition).getKey().equals(key)) {
            return results.get(nextPosition++).getValue();
        }
        if (results.size() <= 1) {
            return !results.isEmpty() && results.getFirst().getKey().equals(key)
                    ? results.getFirst().getValue()
                    : ReadResult.miss();
        }
        return getIndex().getOrDefault(key, ReadResult.miss());
    }

    private Map<CacheKey<K>, ReadResult<V>> getIndex() {
        if (index == null) {
            index = HashMap.newHashMap(results.size());
            forEach(index::put);
        }
        return index;
    }

    /** Returns these results with those of {@code later} in their place. It changes neither. */
    public ReadResults<K, V> merge(ReadResults<K, V> later) {
        if (results.isEmpty() || later.results.isEmpty()) {
            return results.isEmpty() ? later : this;
        }
        ReadResults<K, V> merged = new ReadResults<>(results.size() + later.results.size());
        results.stream()
                .filter(result -> !later.getIndex().containsKey(result.getKey()))
                .forEach(merged.results::add);
        merged.results.addAll(later.results);
        return merged;
    }

    public ReadResult.@Nullable Failure<V> findFailure() {
        for (Map.Entry<CacheKey<K>, ReadResult<V>> result : results) {
            if (result.getValue() instanceof ReadResult.Failure<V> failure) {
                return failure;
            }
        }
        return null;
    }

    public void forEach(BiConsumer<CacheKey<K>, ReadResult<V>> action) {
        for (Map.Entry<CacheKey<K>, ReadResult<V>> result : results) {
            action.accept(result.getKey(), result.getValue());
        }
    }

    /** Those of {@code keys} that have no answer, in order. They must include every key that has a result. */
    public List<CacheKey<K>> selectMisses(List<CacheKey<K>> keys) {
        boolean complete = results.size() == keys.size();
        for (int i = 0; complete && i < results.size(); i++) {
            complete = !(results.get(i).getValue() instanceof ReadResult.Miss);
        }
        return complete
                ? List.of()
                : keys.stream()
                        .filter(key -> get(key) instanceof ReadResult.Miss)
                        .toList();
    }
}
