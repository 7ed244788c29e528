package io.tiercel.internal.l1;

import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.api.Tier;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.key.IdFormat;
import io.tiercel.internal.load.LoadLimiter;
import io.tiercel.internal.load.RunningLoads;
import io.tiercel.internal.metrics.CacheMetrics;
import io.tiercel.internal.metrics.Meters;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.EntryContent;
import io.tiercel.internal.model.ExpiryPolicy;
import io.tiercel.internal.model.Lifetime;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.model.ReadResult;
import io.tiercel.internal.model.StorageMode;
import io.tiercel.internal.read.RefreshAheadTtl;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalInvalidatorRaceTest {
    private final Clock clock = new Clock(System::nanoTime);
    private final CacheMetrics metrics = new CacheMetrics(Meters.of(null, "test"));
    private final Duration hour = Duration.ofHours(1);
    private final ExpiryPolicy expiry =
            new ExpiryPolicy(new RefreshAheadTtl(hour, false, metrics), hour, Duration.ZERO, Duration.ZERO, hour);
    private final CacheContext context = new CacheContext(
            "a:b", StorageMode.LOCAL_ONLY, false, expiry, hour.toNanos(), Checks.ofCache("a:b"), clock, metrics);
    private final LocalCache<String> localCache = new LocalCache<>(
            context,
            new LocalCache.Capacity(10, false),
            LocalCache.PutRetention.NONE,
            EntryIndex.NONE,
            new ValidityWindow(),
            new L1Memory(1 << 20),
            _ -> 0);
    private final LoadLimiter limiter = new LoadLimiter(
            context, new LoadLimiter.Limits(false, 1, 0, 0, hour), new RunningLoads(1, hour, new Scheduler(clock)));
    private final SingleFlight<String, String> singleFlight =
            new SingleFlight<>(context, limiter, localCache, _ -> false, true);

    /** Each map operation begins by hashing its key, so this one can run a put before any of them. */
    private final class RacedKey {
        int hashesUntilPut;

        @Override
        public int hashCode() {
            if (--hashesUntilPut == 0) {
                storeEntry(this, "put", true);
            }
            return 1;
        }

        @Override
        public boolean equals(Object other) {
            return this == other;
        }
    }

    private void storeEntry(Object localKey, String value, boolean put) {
        CacheKey<String> key = new CacheKey<>("key", localKey, "key", Bytes.EMPTY, 1);
        LocalEntry<String> entry =
                new LocalEntry<>(new EntryContent<>(value, Set.of(), 1, put), new Lifetime(0, 1, 1), 0, expiry);
        singleFlight.registerReloads(List.of(key)).complete(key, ReadResult.of(entry, Tier.L1));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aSecondDeleteSparesAPutThatIsStoredInTheMiddleOfIt(int stepsBefore) {
        RacedKey key = new RacedKey();
        storeEntry(key, "loaded", false);

        key.hashesUntilPut = stepsBefore + 1;
        new LocalInvalidator<>(IdFormat.of("a:b", String.class), singleFlight, true).invalidateKey(key, true);

        assertThat(localCache.peekEntry(key)).extracting(entry -> entry.value).isEqualTo("put");
    }
}
