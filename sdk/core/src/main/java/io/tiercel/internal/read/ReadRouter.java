package io.tiercel.internal.read;

import io.tiercel.api.Tier;
import io.tiercel.internal.invalidation.WriteScopes;
import io.tiercel.internal.load.BatchLoader;
import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.LoadResult;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.ReadResults;
import io.tiercel.internal.model.StorageMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * Chooses the route of every read but a plain L1 hit. A thread inside a write may see uncommitted rows, and a bypassed
 * client must not use the tiers, so their loads are private: neither cached nor shared. All else goes to {@code tiers}.
 */
public record ReadRouter<K, V>(
        CacheContext context,
        CacheReader<K, V> tiers,
        RefreshPolicy<K, V> refreshPolicy,
        BatchLoader<K, V> batchLoader,
        WriteScopes scopes,
        BooleanSupplier isBypassed)
        implements CacheReader<K, V> {

    /** For filling the tiers ahead of later readers, even while this node's own reads bypass them. */
    public CacheReader<K, V> withoutBypass() {
        return new ReadRouter<>(context, tiers, refreshPolicy, batchLoader, scopes, () -> false);
    }

    public boolean usesSharedTiers() {
        return !isBypassed.getAsBoolean() && scopes.getCurrent() == null;
    }

    @Override
    public ReadResults<K, V> readEntries(List<CacheKey<K>> keys, LoadSource<K, V> source) {
        return usesSharedTiers()
                ? refreshPolicy.refreshDueEntries(tiers.readEntries(keys, source), source)
                : loadPrivately(keys, peekEntries(keys, isBypassed.getAsBoolean()), source);
    }

    @Override
    public ReadResults<K, V> reloadEntries(List<CacheKey<K>> keys, LoadSource<K, V> source) {
        return usesSharedTiers() ? tiers.reloadEntries(keys, source) : loadPrivately(keys, ReadResults.empty(), source);
    }

    /** The tiers are bypassed only where the database has the values too. */
    @Override
    public ReadResults<K, V> peekEntries(List<CacheKey<K>> keys) {
        return peekEntries(keys, context.storageMode() == StorageMode.DATABASE && isBypassed.getAsBoolean());
    }

    private ReadResults<K, V> peekEntries(List<CacheKey<K>> keys, boolean skipTiers) {
        var scope = scopes.getCurrent();
        List<CacheKey<K>> unchanged = new ArrayList<>(keys);
        unchanged.removeIf(key -> scope != null && scope.mayHaveChanged(context, key.id()));
        ReadResults<K, V> cached =
                skipTiers ? ReadResults.empty() : refreshPolicy.refreshDueEntries(tiers.peekEntries(unchanged), null);
        return cached.merge(toPrivateResults(batchLoader.peekValues(cached.selectMisses(keys)), Tier.L2));
    }

    private ReadResults<K, V> loadPrivately(List<CacheKey<K>> keys, ReadResults<K, V> known, LoadSource<K, V> source) {
        LoadSource<K, V> scoped = scopes.getCurrent() == null ? source : source.withOrigin(LoadSource.Origin.WRITE);
        Function<List<CacheKey<K>>, ReadResults<K, V>> load =
                batch -> toPrivateResults(batchLoader.loadValues(batch, scoped), Tier.LOADER);
        return SequentialLoads.loadMisses(context, keys, known, source.getBatchSize(), load);
    }

    private ReadResults<K, V> toPrivateResults(Map<CacheKey<K>, LoadResult<V>> loaded, Tier tier) {
        ReadResults<K, V> results = new ReadResults<>(loaded.size());
        loaded.forEach((key, result) -> results.put(
                key,
                switch (result) {
                    case EncodedEntry<V> entry -> context.toResult(entry, tier);
                    case ReadResult.Failure<V> failure -> new ReadResult.Failure<>(failure.error(), null, true);
                }));
        return results;
    }
}
