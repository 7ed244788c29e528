package io.tiercel.internal.read;

import static java.util.stream.Collectors.toMap;

import io.tiercel.internal.load.LoadSource;
import io.tiercel.internal.model.ReadResults;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Loads a due entry again while other readers go on receiving the old value. One caller runs the loader, on its own thread
 * and so in its own context, and receives the new value. Only where the user has asked for another
 * thread does the refresh run in the background.
 */
public record RefreshAheadPolicy<K, V>(ReadPipeline<K, V> pipeline, RefreshRunner<K> runner)
        implements RefreshPolicy<K, V> {
    @Override
    public ReadResults<K, V> refreshDueEntries(ReadResults<K, V> results, @Nullable LoadSource<K, V> source) {
        if (source == null) {
            return results;
        }
        boolean inBackground = source.origin() == LoadSource.Origin.BACKGROUND
                || (source.origin() == LoadSource.Origin.BUILDER
                        && pipeline.singleFlight().limiter.isDetached());
        // A caller that has a value makes one loader call at most, and does not wait for a permit.
        return runner.refreshDueEntries(
                results, inBackground, inBackground ? Integer.MAX_VALUE : source.getBatchSize(), dueEntries -> {
                    var refreshSource = inBackground
                            ? source.withOrigin(LoadSource.Origin.BACKGROUND)
                            : source.afterWait(LoadSource.NO_WAIT);
                    return SequentialLoads.loadMisses(
                            pipeline.context(),
                            List.copyOf(dueEntries.keySet()),
                            ReadResults.empty(),
                            source.getBatchSize(),
                            batch -> pipeline.refreshEntries(
                                    batch.stream().collect(toMap(key -> key, dueEntries::get)), refreshSource));
                });
    }
}
