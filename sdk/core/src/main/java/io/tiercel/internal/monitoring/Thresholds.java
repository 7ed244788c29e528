package io.tiercel.internal.monitoring;

import io.tiercel.api.Alert.Kind;
import io.tiercel.api.Health;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The alert thresholds, for the listener and for {@code doctor}. docs/monitoring/alerts.yml has them in PromQL. */
public final class Thresholds {
    /** The window over which commands and slow commands are counted. */
    public static final Duration RATE_WINDOW = Duration.ofMinutes(1);

    public static final ThresholdResult INFO_REFUSED =
            new ThresholdResult(Kind.MONITOR_BLIND, true, "the server refuses INFO, so its statistics cannot be read");

    /** The age of the baseline against which a surge is measured. */
    static final Duration SURGE_BASELINE_AGE = Duration.ofMinutes(10);

    static final Duration HIT_RATE_WINDOW = Duration.ofMinutes(5);
    static final long SLOW_COMMAND_MICROS = 1000;
    static final int MAX_SLOW_COMMANDS = 10;
    private static final double MIN_HIT_RATE = 0.8;
    private static final long MIN_READ_COUNT = 1000;
    private static final double KEY_SURGE_FACTOR = 1.5;
    private static final long MIN_KEY_INCREASE = 1000;
    private static final double COMMAND_SURGE_FACTOR = 2;
    private static final double MIN_COMMAND_RATE_INCREASE = 100;
    private static final double MAX_UTILIZATION = 0.8;
    private static final double MAX_BINLOG_LAG_SECONDS = 10;

    private Thresholds() {}

    /** Returns how long a breach must last before its alert fires, so that a cold start or a reconnect fires none. */
    static Duration getFiringDelay(Kind kind) {
        return switch (kind) {
            case LOW_HIT_RATE -> Duration.ofMinutes(5);
            case BINLOG_LAG -> Duration.ofMinutes(1);
            case REDIS_DOWN, INVALIDATIONS_PENDING -> Duration.ofSeconds(15);
            default -> Duration.ZERO;
        };
    }

    public static ThresholdResult checkHitRate(long reads, long misses) {
        double rate = reads == 0 ? 1 : (double) (reads - misses) / reads;
        String message = reads == 0 ? "no reads" : formatPercent(rate) + " of " + reads + " reads were hits";
        return new ThresholdResult(Kind.LOW_HIT_RATE, reads >= MIN_READ_COUNT && rate < MIN_HIT_RATE, message);
    }

    public static ThresholdResult checkKeySurge(long baseline, long current) {
        boolean breached = current > KEY_SURGE_FACTOR * baseline && current - baseline >= MIN_KEY_INCREASE;
        return new ThresholdResult(Kind.KEY_SURGE, breached, current + " keys, from " + baseline);
    }

    public static ThresholdResult checkCommandSurge(double baseline, double current) {
        boolean breached = current > COMMAND_SURGE_FACTOR * baseline && current - baseline >= MIN_COMMAND_RATE_INCREASE;
        String message = Math.round(current) + " commands a second, from " + Math.round(baseline);
        return new ThresholdResult(Kind.COMMAND_SURGE, breached, message);
    }

    /** Checks every threshold that needs only one sample. */
    public static List<ThresholdResult> checkServer(ServerInfo info, SlowLog slowLog) {
        long connections = info.getConnectionCount();
        List<ThresholdResult> results = new ArrayList<>();
        results.add(checkUsage(Kind.MEMORY_HIGH, info.getUsedMemory(), info.getMaxMemory(), "bytes", "maxmemory"));
        results.add(
                checkUsage(Kind.CONNECTIONS_HIGH, connections, info.getMaxConnections(), "connections", "maxclients"));
        results.addAll(checkSlowLog(slowLog));
        return results;
    }

    public static List<ThresholdResult> checkSlowLog(SlowLog slowLog) {
        String coverageGap = slowLog.incompleteReason();
        int count = slowLog.recentSlowCount();
        String countMessage = (coverageGap == null && count < SlowLog.DEFAULT_MAX_LENGTH ? "" : "at least ") + count
                + " commands slower than 1 ms in the last minute";
        String coverageMessage =
                coverageGap == null ? "the slow log shows every command slower than 1 ms" : coverageGap;
        return List.of(
                new ThresholdResult(Kind.SLOW_COMMANDS, count > MAX_SLOW_COMMANDS, countMessage),
                new ThresholdResult(Kind.MONITOR_BLIND, coverageGap != null, coverageMessage));
    }

    private static ThresholdResult checkUsage(Kind kind, long used, long limit, String unit, String setting) {
        if (limit == 0) {
            return new ThresholdResult(kind, false, used + " " + unit + ", and no " + setting);
        }
        double utilization = (double) used / limit;
        String message = used + " " + unit + ", " + formatPercent(utilization) + " of " + setting + " " + limit;
        return new ThresholdResult(kind, utilization > MAX_UTILIZATION, message);
    }

    static List<ThresholdResult> checkHealth(Health health) {
        boolean down = health.primariesUp() < health.primaries() || !health.busUp();
        String status = health.primariesUp() + " of " + health.primaries() + " primaries are connected, and the bus is "
                + (health.busUp() ? "up" : "down") + (health.problem() == null ? "" : " (" + health.problem() + ")");
        long pending = health.pendingInvalidations();
        return List.of(
                new ThresholdResult(Kind.REDIS_DOWN, down, status),
                new ThresholdResult(
                        Kind.INVALIDATIONS_PENDING, pending > 0, pending + " invalidations wait to reach Redis"));
    }

    public static ThresholdResult checkDeadLetters(long count) {
        return new ThresholdResult(Kind.DEAD_LETTERS, count > 0, count + " writes are set aside as dead letters");
    }

    static ThresholdResult checkBinlogLag(double seconds) {
        String message = "the binlog reader is " + Math.round(seconds) + " s behind";
        return new ThresholdResult(Kind.BINLOG_LAG, seconds > MAX_BINLOG_LAG_SECONDS, message);
    }

    private static String formatPercent(double ratio) {
        return String.format(Locale.ROOT, "%.1f%%", 100 * ratio);
    }
}
