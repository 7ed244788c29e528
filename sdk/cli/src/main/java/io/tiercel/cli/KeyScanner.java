package io.tiercel.cli;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.failsafe.RateLimiter;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import redis.clients.jedis.params.ScanParams;
import redis.clients.jedis.resps.ScanResult;

/** A rate-limited {@code SCAN} of every primary, which holds one page of keys in memory at a time. */
final class KeyScanner {
    private static final int MAX_PAGE_SIZE = 500;
    private static final long PROGRESS_INTERVAL_NANOS = SECONDS.toNanos(2);
    private static final String INTERNAL_NAMESPACE = KeySpace.UNPREFIXED.getNamespace();

    @Option(names = "--match", paramLabel = "PATTERN", description = "Scan only keys that match, such as 'user:*'.")
    @Nullable
    String matchPattern;

    @Option(names = "--rate", paramLabel = "KEYS", description = "Maximum keys scanned per second. Default: 20000.")
    int keysPerSecond = 20_000;

    @Option(names = "--top", paramLabel = "COUNT", description = "Maximum keys listed; all are counted. Default: 20.")
    int maxListedKeys = 20;

    void validateOptions() {
        Subcommand.checkRange("--rate", keysPerSecond, 1, 100_000_000);
        Subcommand.checkRange("--top", maxListedKeys, 0, 10_000);
    }

    /** Whether {@code key} is an internal key of Tiercel, or one that Redisson derives from it, and not an entry. */
    static boolean isInternalKey(String key) {
        return key.contains(INTERNAL_NAMESPACE);
    }

    /** Returns the number of keys passed to {@code visitor}. {@code SCAN} may return a key twice. */
    long scanKeys(
            PrimaryServers servers,
            @Nullable KeySpace configuredKeys,
            Output output,
            BiConsumer<PrimaryServer, List<byte[]>> visitor)
            throws InterruptedException {
        int pageSize = Math.min(keysPerSecond, MAX_PAGE_SIZE);
        String pattern = matchPattern != null
                ? TextFormat.trimInput(matchPattern)
                : (configuredKeys == null ? "" : configuredKeys.prefix()) + "*";
        ScanParams params = new ScanParams().count(pageSize).match(Utf8.encode(pattern));
        // The limit applies to pages, because the server's cost per page is independent of the number of matches.
        RateLimiter<Object> pageLimiter = RateLimiter.smoothBuilder(
                        Duration.ofNanos(SECONDS.toNanos(pageSize) / keysPerSecond))
                .build();
        long totalKeyCount = servers.getServers().stream()
                .mapToLong(server -> server.getJedis().dbSize())
                .sum();
        long visitedCount = 0;
        long matchedCount = 0;
        long nextProgressNanos = System.nanoTime() + PROGRESS_INTERVAL_NANOS;
        for (PrimaryServer server : servers.getServers()) {
            ScanResult<byte[]> result = null;
            while (result == null || !result.isCompleteIteration()) {
                pageLimiter.acquirePermit();
                byte[] cursor = result == null ? ScanParams.SCAN_POINTER_START_BINARY : result.getCursorAsBytes();
                result = server.getJedis().scan(cursor, params);
                visitor.accept(server, result.getResult());
                matchedCount += result.getResult().size();
                visitedCount += pageSize;
                if (System.nanoTime() - nextProgressNanos >= 0) {
                    nextProgressNanos = System.nanoTime() + PROGRESS_INTERVAL_NANOS;
                    output.printDiagnostic("scanning " + server.getAddress() + ": about "
                            + Math.min(99, 100 * visitedCount / Math.max(1, totalKeyCount)) + "% of "
                            + TextFormat.formatCount(totalKeyCount) + " keys");
                }
            }
        }
        return matchedCount;
    }
}
