package io.tiercel.benchmarks.contenders;

import io.tiercel.benchmarks.data.Source;
import java.time.Duration;

/**
 * What a cache is opened with.
 *
 * @param localSize zero leaves L1 out, and all that keeps it in step
 * @param onlyHits nothing will be evicted or changed: so Redisson may drop its bound on L1, and Tiercel may hand every
 *     caller one instance, as the peers always do
 */
public record Setup(String name, Source source, int localSize, boolean onlyHits) {
    static final Duration TTL = Duration.ofHours(1);

    public static Setup of(String name, Source source) {
        return new Setup(name, source, 10_000, false);
    }

    public Setup localSize(int entries) {
        return new Setup(name, source, entries, onlyHits);
    }
}
