package io.tiercel.cli;

import io.tiercel.internal.admin.CacheAdmin;
import io.tiercel.internal.admin.CacheAdmin.Header;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import redis.clients.jedis.Pipeline;

@Command(name = "bigkeys", description = "Lists the keys that use the most memory, by a rate-limited SCAN.")
final class BigKeysCommand extends Subcommand {
    private static final Pattern SIZE = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?) *(?:([KMG])I?)?B?");
    /** An upper bound on the memory usage of a chunked entry's head, with a key of the maximum length. */
    private static final int MAX_HEAD_MEMORY_BYTES = 512;
    /** Chunks are counted under the entry that owns them, and the tag log has its own size bound. */
    private static final Pattern EXCLUDED_KEY = Pattern.compile("tiercel#(chunk:|tag-log$)");

    @Option(names = "--over", paramLabel = "SIZE", description = "The size threshold. Default: 10KB.")
    String sizeThreshold = "10KB";

    @Mixin
    final KeyScanner scanner = new KeyScanner();

    private final NavigableSet<BigKey> largestKeys =
            new TreeSet<>(Comparator.comparingLong(BigKey::bytes).reversed().thenComparing(BigKey::key));
    private long foundCount;

    record BigKey(String key, long bytes, String type, int chunks, String server) {}

    record Report(long scanned, long overBytes, long found, List<BigKey> keys) {}

    @Override
    int runCommand(ConnectionOptions options, Output output) throws InterruptedException {
        scanner.validateOptions();
        long thresholdBytes = parseSize(sizeThreshold);
        KeySpace configuredKeys = options.getConfiguredKeys();
        long scannedCount;
        try (PrimaryServers servers = options.connectToPrimaries()) {
            scannedCount = scanner.scanKeys(
                    servers,
                    configuredKeys,
                    output,
                    (server, keys) -> measureKeys(servers, server, keys, configuredKeys, thresholdBytes));
        }
        Report report = new Report(scannedCount, thresholdBytes, foundCount, List.copyOf(largestKeys));
        output.printResult(report, () -> {
            output.printTable(
                    List.of("MEMORY", "TYPE", "SERVER", "KEY"),
                    report.keys,
                    bigKey -> List.of(
                            TextFormat.formatSize(bigKey.bytes),
                            bigKey.chunks > 0 ? bigKey.chunks + " chunks" : bigKey.type,
                            bigKey.server,
                            bigKey.key));
            output.printLine(TextFormat.formatCount(foundCount) + " of " + TextFormat.formatCount(scannedCount)
                    + " keys are over " + TextFormat.formatSize(thresholdBytes)
                    + (foundCount > largestKeys.size() ? "; --top lists more." : "."));
        });
        return foundCount == 0 ? ExitCode.OK : ExitCode.FINDINGS;
    }

    static long parseSize(String size) {
        Matcher parts = SIZE.matcher(size.strip().replace("_", "").toUpperCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException("--over requires a size such as 10240, 10KB or 1.5MB");
        }
        int unit = parts.group(2) == null ? 0 : 1 + "KMG".indexOf(parts.group(2));
        return Math.round(Double.parseDouble(parts.group(1)) * Math.pow(1024, unit));
    }

    private void measureKeys(
            PrimaryServers servers,
            PrimaryServer server,
            List<byte[]> keys,
            @Nullable KeySpace configuredKeys,
            long thresholdBytes) {
        List<@Nullable Long> sizes = Pipelines.executePerKey(server, keys, Pipeline::memoryUsage);
        List<byte[]> headCandidates = new ArrayList<>();
        for (int i = 0; i < keys.size(); i++) {
            byte[] key = keys.get(i);
            long size = Objects.requireNonNullElse(sizes.get(i), 0L);
            if (size > thresholdBytes && !EXCLUDED_KEY.matcher(Utf8.decode(key)).find()) {
                recordBigKey(server, key, size, 0);
            } else if (size <= MAX_HEAD_MEMORY_BYTES) {
                headCandidates.add(key);
            }
        }
        List<byte @Nullable []> heads = Pipelines.executePerKey(
                server, headCandidates, (pipeline, key) -> pipeline.getrange(key, 0, 2L * CacheAdmin.HEADER_BYTES));
        for (int i = 0; i < headCandidates.size(); i++) {
            byte[] head = heads.get(i);
            Header header = head == null ? null : CacheAdmin.readHeader(head);
            List<String> chunks = header == null ? List.of() : header.chunkPaths();
            EntryKey entryKey = chunks.isEmpty()
                    ? null
                    : EntryKey.parseRedisKey(Utf8.decode(headCandidates.get(i)), configuredKeys);
            if (entryKey != null) {
                long size = sumMemoryUsage(
                        servers,
                        chunks.stream().map(entryKey.keys()::getInternalKey).toList());
                if (size > thresholdBytes) {
                    recordBigKey(server, headCandidates.get(i), size, chunks.size());
                }
            }
        }
    }

    private static long sumMemoryUsage(PrimaryServers servers, List<byte[]> chunks) {
        long sum = 0;
        for (PrimaryServer server : servers.getServers()) {
            List<byte[]> serverChunks = chunks.stream()
                    .filter(key -> servers.getServerForKey(key).equals(server))
                    .toList();
            for (Long size : Pipelines.executePerKey(server, serverChunks, Pipeline::memoryUsage)) {
                sum += size == null ? 0 : size;
            }
        }
        return sum;
    }

    private void recordBigKey(PrimaryServer server, byte[] key, long size, int chunks) {
        foundCount++;
        if (largestKeys.size() < scanner.maxListedKeys
                || (scanner.maxListedKeys > 0 && size > largestKeys.last().bytes)) {
            String type = Pipelines.executePerKey(server, List.of(key), Pipeline::type)
                    .getFirst();
            largestKeys.add(new BigKey(
                    TextFormat.formatKey(key),
                    size,
                    Objects.requireNonNullElse(type, "none"),
                    chunks,
                    server.getAddress()));
            if (largestKeys.size() > scanner.maxListedKeys) {
                largestKeys.pollLast();
            }
        }
    }
}
