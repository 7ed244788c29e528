package io.tiercel;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tiercel.api.Health;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.UnifiedJedis;

/** Polling, test ids and direct access to a Redis server. */
public final class TestSupport {
    private TestSupport() {}

    /** Returns Awaitility settings that poll every 10 ms, with a timeout of 30 s. */
    public static ConditionFactory newPoller() {
        return Awaitility.await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(30));
    }

    public static void waitUntil(Callable<Boolean> condition) {
        newPoller().until(condition);
    }

    /** Polls {@code supplier}, and returns its first value that satisfies {@code predicate}. */
    public static <T> T waitUntil(Callable<T> supplier, Predicate<? super T> predicate) {
        return newPoller().until(supplier, predicate);
    }

    /** Waits until {@code client} is connected, is subscribed to the bus and has no pending invalidation. */
    public static CacheClient awaitHealthy(CacheClient client) {
        waitUntil(client::health, Health::healthy);
        return client;
    }

    public static List<Long> createIdRange(long firstId, long count) {
        return LongStream.range(firstId, firstId + count).boxed().toList();
    }

    public static void runCommands(RedisServer server, Consumer<Jedis> commands) {
        try (Jedis admin = server.connect()) {
            commands.accept(admin);
        }
    }

    /** Returns the keys that match the glob {@code pattern}, sorted. */
    public static Set<String> scanKeys(RedisServer server, String pattern) {
        return new TreeSet<>(server.jedis().scanIteration(1000, pattern).collect(new HashSet<>()));
    }

    /**
     * Ages an entry in Redis until it is fresh for {@code remainingFreshness}; a negative duration makes it stale.
     * Expiry uses Redis's clock, which a test cannot advance.
     */
    public static void ageUntilFreshFor(UnifiedJedis jedis, String key, Duration remainingFreshness) {
        EntryHeader header = EntryHeader.read(jedis.get(key.getBytes(UTF_8)));
        long shiftMillis = header.freshUntil() - header.writtenAt() - remainingFreshness.toMillis();
        byte[] times = EntryHeader.encodeTimes(
                header.writtenAt() - shiftMillis, header.freshUntil() - shiftMillis, header.keepUntil() - shiftMillis);
        jedis.setrange(key.getBytes(UTF_8), 19, times);
        jedis.pexpire(key, jedis.pttl(key) - shiftMillis);
    }
}
