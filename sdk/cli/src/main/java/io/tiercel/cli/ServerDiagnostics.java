package io.tiercel.cli;

import io.tiercel.cli.CheckResult.Status;
import io.tiercel.internal.monitoring.SlowLog;
import io.tiercel.internal.monitoring.ThresholdResult;
import io.tiercel.internal.monitoring.Thresholds;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol.Command;

/** The checks of {@code doctor} on one primary: its configuration, then its load over a short interval. */
final class ServerDiagnostics {
    private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})");

    final List<CheckResult> checks = new ArrayList<>();
    final PrimaryServer server;

    private @Nullable InfoSample firstSample;

    ServerDiagnostics(PrimaryServer server) {
        this.server = server;
    }

    void addResult(Status status, String check, String detail) {
        checks.add(new CheckResult(status, server.getAddress(), check, detail));
    }

    private void addResult(ThresholdResult threshold) {
        checks.add(CheckResult.fromThreshold(server.getAddress(), threshold));
    }

    void checkConfiguration(KeySpace keys, int database, RedisOnlyInventory inventory) {
        Jedis jedis = server.getJedis();
        long startNanos = System.nanoTime();
        Map<String, String> hello = PrimaryServer.readHelloFields(jedis);
        String latency = String.format(Locale.ROOT, "responds in %.1f ms", (System.nanoTime() - startNanos) / 1e6);
        if (server.isReplica()) {
            addResult(Status.FAIL, "connection", "it is a replica; specify its primary or a sentinel");
        } else {
            addResult(Status.OK, "connection", latency);
        }
        checkVersion(hello.getOrDefault("server", "redis"), hello.getOrDefault("version", "of unknown version"));
        checkSubscribers(keys, database);
        checkPermissions(keys, database);
        firstSample = InfoSample.readSample(server);
        if (firstSample == null) {
            addResult(Thresholds.INFO_REFUSED);
        } else {
            checks.addAll(new DurabilityChecks(server.getAddress(), firstSample.info(), inventory).runChecks());
            Thresholds.checkServer(firstSample.info(), SlowLog.read(server, SlowLog.DEFAULT_MAX_LENGTH))
                    .forEach(this::addResult);
        }
    }

    private void checkVersion(String product, String version) {
        Matcher versionMatcher = VERSION.matcher(version);
        boolean supported = versionMatcher.lookingAt()
                && 10_000 * Integer.parseInt(versionMatcher.group(1)) + Integer.parseInt(versionMatcher.group(2))
                        >= 60_002;
        addResult(
                supported ? Status.OK : Status.FAIL,
                "version",
                product + " " + version + (supported ? "" : "; Tiercel requires 6.2 or later"));
    }

    private void checkSubscribers(KeySpace keys, int database) {
        BusSubscribers subscribers = BusSubscribers.readSubscribers(server);
        if (subscribers == null) {
            addResult(Status.NOTE, "nodes", "unknown, because the server denies PUBSUB");
        } else {
            addResult(
                    subscribers.countNodes(keys, database) > 0 ? Status.OK : Status.NOTE,
                    "nodes",
                    subscribers.describeCounts());
        }
    }

    private void checkPermissions(KeySpace keys, int database) {
        int previousCheckCount = checks.size();
        for (PermissionProbe probe : PermissionProbe.values()) {
            List<Command> deniedCommands = probe.findDeniedCommands(server, keys, database);
            if (!deniedCommands.isEmpty()) {
                addResult(
                        probe == PermissionProbe.CACHING ? Status.FAIL : Status.WARN,
                        "permissions",
                        "for " + probe.feature + ", allow " + deniedCommands + " on " + keys.getNamespace() + "*");
            }
        }
        if (checks.size() == previousCheckCount) {
            addResult(
                    Status.OK,
                    "permissions",
                    "enough for caching, locks, tags, Bloom filters, write-behind, rankings and counters");
        }
    }

    /** The tool has no history, so the baseline for the command rate is its mean since the server started. */
    void checkLoad() {
        InfoSample lastSample = firstSample == null ? null : InfoSample.readSample(server);
        if (firstSample == null || lastSample == null || !lastSample.info().isContinuationOf(firstSample.info())) {
            return;
        }
        addResult(Thresholds.checkKeySurge(
                firstSample.info().getKeyCount(), lastSample.info().getKeyCount()));
        double meanCommandRate = (double) firstSample.info().getCommandCount()
                / Math.max(1, firstSample.info().getLong("uptime_in_seconds"));
        addResult(Thresholds.checkCommandSurge(
                meanCommandRate, (double) lastSample.getRatePerSecond("total_commands_processed", firstSample)));
        long misses = lastSample.getDelta("keyspace_misses", firstSample);
        ThresholdResult hitRate =
                Thresholds.checkHitRate(lastSample.getDelta("keyspace_hits", firstSample) + misses, misses);
        addResult(
                hitRate.breached() ? Status.NOTE : Status.OK,
                "hit rate",
                hitRate.message() + " in Redis, excluding L1 hits");
    }
}
