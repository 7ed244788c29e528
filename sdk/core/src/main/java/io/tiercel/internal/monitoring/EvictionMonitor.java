package io.tiercel.internal.monitoring;

import io.tiercel.api.Alert;
import io.tiercel.internal.model.Bytes;
import io.tiercel.internal.redis.Primary;
import io.tiercel.internal.redis.RedisOnlyData;
import io.tiercel.internal.redis.RedisOp;
import io.tiercel.internal.redis.RedisRouter;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import redis.clients.jedis.Protocol.Command;

/**
 * Polls each primary's {@code evicted_keys} while this client keeps data that only Redis holds. Redis does not say which
 * keys it evicted, so any eviction raises the alert. A server's first sample is its baseline.
 */
public final class EvictionMonitor implements Runnable {
    /** Shorter than {@link #POLL_INTERVAL}, so that the baseline is read soon after the first such data appears. */
    public static final Duration INTERVAL = Duration.ofMillis(100);

    private static final Duration POLL_INTERVAL = Duration.ofSeconds(2);
    private static final Duration RESOLVE_DELAY = Duration.ofMinutes(5);

    private final RedisRouter redis;
    private final RedisOnlyData redisOnlyData;
    private final AlertDispatcher alerts;
    private final LongAdder evictionCount = new LongAdder();

    // Only the background task uses these.
    private final Map<String, Sample> samplesByAddress = new HashMap<>();
    private long nextPollAt;

    private record Sample(long evictedKeyCount, long firingUntil) {}

    public EvictionMonitor(RedisRouter redis, RedisOnlyData redisOnlyData, AlertDispatcher alerts) {
        this.redis = redis;
        this.redisOnlyData = redisOnlyData;
        this.alerts = alerts;
        this.nextPollAt = alerts.clock.now();
    }

    /** Returns the number of keys that the primaries have evicted since their baselines. */
    public long getEvictionCount() {
        return evictionCount.sum();
    }

    @Override
    public void run() {
        long now = alerts.clock.now();
        if (!redisOnlyData.isPresent() || now - nextPollAt < 0) {
            return;
        }
        nextPollAt = now + POLL_INTERVAL.toNanos();
        Map<String, Primary> primaries = new HashMap<>();
        redis.getPrimaries().forEach(primary -> primaries.put(primary.address().toString(), primary));
        samplesByAddress.keySet().stream()
                .filter(address -> !primaries.containsKey(address))
                .forEach(address -> updateAlert(address, false, "it is no longer a primary"));
        samplesByAddress.keySet().retainAll(primaries.keySet());
        primaries.forEach((address, primary) -> {
            // If the server is unreachable or refuses INFO, its alert keeps its state.
            RedisOp info = redis.executeOn(primary, RedisOp.keyless(Command.INFO, Bytes.of("stats")));
            if (info.getReply() instanceof byte[] reply) {
                recordSample(address, ServerInfo.parseReply(reply).getLong("evicted_keys"), now);
            }
        });
    }

    /** A count that has decreased, after a restart or {@code CONFIG RESETSTAT}, is a new baseline. */
    private void recordSample(String address, long evictedKeyCount, long now) {
        Sample previous = samplesByAddress.getOrDefault(address, new Sample(evictedKeyCount, now));
        long increase = evictedKeyCount - previous.evictedKeyCount;
        long firingUntil = increase > 0 ? now + RESOLVE_DELAY.toNanos() : previous.firingUntil;
        samplesByAddress.put(address, new Sample(evictedKeyCount, firingUntil));
        if (increase > 0) {
            evictionCount.add(increase);
            updateAlert(
                    address,
                    true,
                    "the server evicted " + increase + " keys, which may include sessions, counters or rankings;"
                            + " raise maxmemory, or set maxmemory-policy to noeviction");
        } else if (now - firingUntil >= 0) {
            updateAlert(address, false, "no key was evicted for " + RESOLVE_DELAY.toMinutes() + " minutes");
        }
    }

    private void updateAlert(String address, boolean breached, String message) {
        alerts.updateAlert(address, new ThresholdResult(Alert.Kind.KEYS_EVICTED, breached, message));
    }
}
