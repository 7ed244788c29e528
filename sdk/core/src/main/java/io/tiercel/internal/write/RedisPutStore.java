package io.tiercel.internal.write;

import io.tiercel.api.Invalidation;
import io.tiercel.api.UnavailableException;
import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.l2.FillResult;
import io.tiercel.internal.l2.RedisEntryStore;
import io.tiercel.internal.l2.RemoteCache;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.SparedPuts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Stores put values in L2. A key is owned through its lease. */
public record RedisPutStore<K, V>(
        CacheContext context, RemoteCache<K, V> remoteCache, RedisEntryStore<K, V> store, Invalidator invalidator)
        implements PutStore<K, V> {
    @Override
    public Invalidation storeEntries(List<PutEntry<K, V>> entries) {
        // A queued invalidation would delete the value as soon as it is sent. And a put that is not sent needs no
        // invalidation: in a long outage those would fill the backlog, and turn its removals into a clear.
        if (entries.stream()
                .map(PutEntry::key)
                .anyMatch(key -> !remoteCache.isReachable(key) || invalidator.pending.isStale(context, key.id()))) {
            throw newUnconfirmedPutException();
        }
        Map<CacheKey<K>, FillResult> fills = store.writer.writeEntries(indexByKey(entries), null, context.now(), true);
        // A fill that failed may have been stored nevertheless, so the copies must go, but no put value may.
        Invalidation result = invalidator.invalidate(createCommands(entries, fills, SparedPuts.ALL));
        if (fills.size() < entries.size() || !fills.values().stream().allMatch(FillResult::isStored)) {
            throw newUnconfirmedPutException();
        }
        return result;
    }

    @Override
    public List<InvalidationCommand> storeAfterWrite(List<PutEntry<K, V>> entries, Runnable write) {
        try (var leases = remoteCache.beginRefresh().forceLeases(PutEntry.listKeys(entries))) {
            write.run();
            Map<CacheKey<K>, FillResult> fills = leases.fillEntries(indexByKey(entries), context.now(), false);
            // Writers of two versions lease different keys, so neither can tell whose commit was the last.
            return createCommands(entries, store.registration.isOnlyVersion() ? fills : Map.of(), SparedPuts.NONE);
        }
    }

    private Map<CacheKey<K>, EncodedEntry<V>> indexByKey(List<PutEntry<K, V>> entries) {
        return entries.stream().collect(Collectors.toMap(PutEntry::key, PutEntry::encoded));
    }

    private List<InvalidationCommand> createCommands(
            List<PutEntry<K, V>> entries, Map<CacheKey<K>, FillResult> fills, SparedPuts sparedIfNotStored) {
        List<InvalidationCommand> commands = new ArrayList<>(entries.size());
        for (PutEntry<K, V> entry : entries) {
            FillResult fill = fills.getOrDefault(entry.key(), FillResult.FAILED);
            commands.add(entry.createCommand(
                    context.name(), fill.isStored() ? new SparedPuts(fill.writtenAt()) : sparedIfNotStored));
        }
        return commands;
    }

    private UnavailableException newUnconfirmedPutException() {
        return context.checks()
                .newUnavailableException("Redis did not confirm a put, and the cache has no writer to keep the value");
    }
}
