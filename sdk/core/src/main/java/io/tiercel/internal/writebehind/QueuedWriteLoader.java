package io.tiercel.internal.writebehind;

import io.tiercel.api.CacheException;
import io.tiercel.internal.invalidation.WriteScopes;
import io.tiercel.internal.load.BatchLoader;
import io.tiercel.internal.load.EntryEncoder;
import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.metrics.CacheEvent;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.LoadResult;
import io.tiercel.internal.model.ReadResult;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Answers a key from its queued write, which is newer than the database, and passes the other keys on. If the queue cannot
 * be read, no key is passed on: its row may be older than an acknowledged write.
 */
public record QueuedWriteLoader<K, V>(
        BatchLoader<K, V> delegate, RedisWriteQueue<K, V> queue, EntryEncoder<K, V> encoder, WriteScopes scopes)
        implements BatchLoader<K, V> {
    @Override
    public Map<CacheKey<K>, LoadResult<V>> loadValues(List<CacheKey<K>> keys, LoadSource<K, V> source) {
        Map<CacheKey<K>, LoadResult<V>> results = peekValues(keys);
        results.putAll(delegate.loadValues(
                keys.stream().filter(key -> !results.containsKey(key)).toList(), source));
        return results;
    }

    @Override
    public Map<CacheKey<K>, LoadResult<V>> peekValues(List<CacheKey<K>> keys) {
        Map<CacheKey<K>, LoadResult<V>> results = new HashMap<>();
        try {
            Map<CacheKey<K>, byte[]> entries = queue.store.readLatest(keys);
            entries.entrySet()
                    .removeIf(entry -> queue.history.isSuperseded(entry.getKey().id(), entry.getValue()));
            Map<String, byte[]> deferred = DeferredWrites.findEntries(scopes, queue);
            keys.forEach(key -> entries.compute(key, (_, queued) -> deferred.getOrDefault(key.id(), queued)));
            long deadline = queue.context.now() + queue.context.loadTimeoutNanos();
            entries.forEach((key, entry) -> results.compute(key, (_, _) -> readWrite(key, entry, deadline)));
        } catch (CacheException e) {
            keys.forEach(key -> results.put(key, new ReadResult.Failure<>(e)));
        }
        return results;
    }

    /** Returns null if the database has the write, after a wait for the node that can decode it. */
    private @Nullable LoadResult<V> readWrite(CacheKey<K> key, byte[] firstEntry, long deadline) {
        for (byte[] entry = firstEntry;
                entry != null;
                entry = queue.store.readLatest(List.of(key)).get(key)) {
            try {
                return encoder.encodeLoaded(key.key(), queue.codec.decodeWrite(entry));
            } catch (CacheException e) {
                String readerId = queue.codec.getReaderId(entry);
                if (readerId.equals(queue.codec.getReaderId())
                        || !queue.monitor.refreshStatus().liveReaders().contains(readerId)
                        || !queue.awaitDraining(deadline)) {
                    queue.context.metrics().increment(CacheEvent.UNREADABLE);
                    return new ReadResult.Failure<>(e);
                }
            }
        }
        return null;
    }
}
