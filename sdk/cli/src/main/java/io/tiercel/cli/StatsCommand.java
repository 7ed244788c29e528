package io.tiercel.cli;

import io.tiercel.api.CacheException;
import io.tiercel.internal.monitoring.ServerInfo;
import io.tiercel.internal.monitoring.Thresholds;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import redis.clients.jedis.exceptions.JedisException;

@Command(
        name = "stats",
        description = "Prints each primary's metrics periodically, and continues after outages and failovers.")
final class StatsCommand extends Subcommand {
    private static final List<String> HEADER =
            List.of("TIME", "SERVER", "KEYS", "MEMORY", "CLIENTS", "CMD/S", "HITS", "EXPIRED/S", "EVICTED/S");
    private static final int ROWS_PER_HEADER = 20;

    @Option(
            names = {"-i", "--interval"},
            paramLabel = "SECONDS",
            description = "The sampling interval. Default: 1.")
    double intervalSeconds = 1;

    @Option(names = "--count", paramLabel = "COUNT", description = "Stop after this many samples. Default: at Ctrl-C.")
    int maxSampleCount = Integer.MAX_VALUE;

    private Map<String, InfoSample> previousSamples = Map.of();
    private long rowCount;

    /** Rates are null without an earlier sample of the same process. {@code hitRate} is also null without reads. */
    record Metrics(
            Instant time,
            String server,
            long keys,
            long usedMemory,
            long maxMemory,
            long connections,
            @Nullable Long commandsPerSecond,
            @Nullable Double hitRate,
            @Nullable Long expiredPerSecond,
            @Nullable Long evictedPerSecond) {}

    record Outage(Instant time, String server, String error) {}

    @Override
    int runCommand(ConnectionOptions options, Output output) throws InterruptedException {
        checkRange("--interval", intervalSeconds, 0.05, 3600);
        checkRange("--count", maxSampleCount, 1, Integer.MAX_VALUE);
        try (PrimaryServers servers = options.connectToPrimaries()) {
            boolean allResponded = sampleServers(servers, options, null);
            for (int remaining = maxSampleCount; remaining > 0 && !output.isClosed(); remaining--) {
                Thread.sleep(Math.round(intervalSeconds * 1000));
                allResponded = sampleServers(servers, options, output);
            }
            return allResponded ? ExitCode.OK : ExitCode.FAILED;
        }
    }

    /** Returns whether every primary responded. A null {@code output} only records the baseline for the rates. */
    private boolean sampleServers(PrimaryServers servers, ConnectionOptions options, @Nullable Output output) {
        Instant time = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        boolean allResponded = true;
        try {
            servers.refreshTopology();
        } catch (JedisException e) {
            allResponded = false;
            printRecord(new Outage(time, servers.settings.toString(), options.describeFailure(e)), output);
        }
        Map<String, InfoSample> samples = new HashMap<>();
        for (PrimaryServer server : servers.getServers()) {
            try {
                InfoSample sample = InfoSample.readSample(server);
                if (sample == null) {
                    throw new CacheException(server.getAddress() + ": " + Thresholds.INFO_REFUSED.message());
                }
                samples.put(server.getAddress(), sample);
                printRecord(computeMetrics(time, server.getAddress(), sample), output);
            } catch (JedisException e) {
                server.close();
                allResponded = false;
                printRecord(new Outage(time, server.getAddress(), options.describeFailure(e)), output);
            }
        }
        previousSamples = samples;
        return allResponded;
    }

    private Metrics computeMetrics(Instant time, String server, InfoSample current) {
        ServerInfo info = current.info();
        InfoSample previous = previousSamples.get(server);
        InfoSample baseline = previous != null && info.isContinuationOf(previous.info()) ? previous : null;
        long hits = baseline == null ? 0 : current.getDelta("keyspace_hits", baseline);
        long reads = baseline == null ? 0 : hits + current.getDelta("keyspace_misses", baseline);
        return new Metrics(
                time,
                server,
                info.getKeyCount(),
                info.getUsedMemory(),
                info.getMaxMemory(),
                info.getConnectionCount(),
                baseline == null ? null : current.getRatePerSecond("total_commands_processed", baseline),
                reads == 0 ? null : (double) hits / reads,
                baseline == null ? null : current.getRatePerSecond("expired_keys", baseline),
                baseline == null ? null : current.getRatePerSecond("evicted_keys", baseline));
    }

    private void printRecord(Outage outage, @Nullable Output output) {
        if (output != null) {
            output.printResult(
                    outage, () -> printRow(output, List.of(outage.time.toString(), outage.server, outage.error)));
        }
    }

    private void printRecord(Metrics metrics, @Nullable Output output) {
        if (output == null) {
            return;
        }
        String memoryPercent = metrics.maxMemory == 0 ? "" : " " + 100 * metrics.usedMemory / metrics.maxMemory + "%";
        List<String> cells = List.of(
                metrics.time.toString(),
                metrics.server,
                TextFormat.formatCount(metrics.keys),
                TextFormat.formatSize(metrics.usedMemory) + memoryPercent,
                TextFormat.formatCount(metrics.connections),
                Objects.toString(metrics.commandsPerSecond, "-"),
                metrics.hitRate == null ? "-" : String.format(Locale.ROOT, "%.1f%%", 100 * metrics.hitRate),
                Objects.toString(metrics.expiredPerSecond, "-"),
                Objects.toString(metrics.evictedPerSecond, "-"));
        output.printResult(metrics, () -> printRow(output, cells));
    }

    private void printRow(Output output, List<String> cells) {
        int[] widths = {20, Math.max(21, cells.get(1).length()), 11, 13, 7, 7, 6, 9};
        if (rowCount++ % ROWS_PER_HEADER == 0) {
            output.printRow(HEADER, widths);
        }
        output.printRow(cells, widths);
    }
}
