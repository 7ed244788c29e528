package io.tiercel.internal.write;

import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import io.tiercel.internal.invalidation.Invalidator;
import io.tiercel.internal.l1.LoadGroup;
import io.tiercel.internal.l1.SingleFlight;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.SparedPuts;
import java.util.List;

/** Stores put values in L1, for a client without Redis. A key is owned through its in-flight load. */
public record LocalPutStore<K, V>(CacheContext context, SingleFlight<K, V> singleFlight, Invalidator invalidator)
        implements PutStore<K, V> {
    @Override
    public Invalidation storeEntries(List<PutEntry<K, V>> entries) {
        for (PutEntry<K, V> entry : entries) {
            boolean stored = false;
            while (!stored) {
                stored = tryStore(singleFlight.registerPuts(List.of(entry.key())), entry);
            }
        }
        return invalidator.invalidate(entries.stream()
                .map(entry -> entry.createCommand(context.name(), SparedPuts.ALL))
                .toList());
    }

    @Override
    public List<InvalidationCommand> storeAfterWrite(List<PutEntry<K, V>> entries, Runnable write) {
        try (LoadGroup<K, V> loads = singleFlight.registerPuts(PutEntry.listKeys(entries))) {
            write.run();
            return entries.stream()
                    .map(entry -> entry.createCommand(
                            context.name(), tryStore(loads, entry) ? SparedPuts.ALL : SparedPuts.NONE))
                    .toList();
        }
    }

    private boolean tryStore(LoadGroup<K, V> loads, PutEntry<K, V> entry) {
        return loads.complete(entry.key(), context.toResult(entry.encoded(), Tier.L1));
    }
}
