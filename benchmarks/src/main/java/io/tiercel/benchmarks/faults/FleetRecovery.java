package io.tiercel.benchmarks.faults;

import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import io.tiercel.benchmarks.report.Table;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import redis.clients.jedis.Jedis;

/** How soon a busy fleet is healthy after an outage, and what its recovery costs Redis. */
public final class FleetRecovery implements Section {
    private static final int INVALIDATIONS_PER_SECOND = 5000;
    private static final int KEYS_PER_FILL = 10_000;
    private static final Duration RECOVERY_TIMEOUT = Duration.ofSeconds(90);
    private static final String FILL_SCRIPT =
            "for i = ARGV[1] + 1, ARGV[1] + ARGV[2] do redis.call('SET', 'other:' .. i, 'value') end";

    private record CallCounts(long scanCount, long unlinkCount) {}

    /** {@code keepsStatistics} is false if the server's call counts start from zero after it. */
    private record Outage(Runnable begin, Duration duration, Runnable end, boolean keepsStatistics) {}

    private record Result(double seconds, long invalidationCount, CallCounts calls, long lostSessionCount) {}

    @Override
    public String name() {
        return "recovery";
    }

    @Override
    public String title() {
        return "Recovery of a fleet";
    }

    @Override
    public int seconds() {
        return 75;
    }

    @Override
    public void run(Run run) throws Exception {
        try (RedisServer redis = RedisServer.start();
                InvalidatingFleet fleet = new InvalidatingFleet(redis.uri())) {
            run.step("starting the nodes");
            for (int keyCount = 0; keyCount < run.pick(1_000_000, KEYS_PER_FILL); keyCount += KEYS_PER_FILL) {
                redis.jedis().eval(FILL_SCRIPT, 0, Integer.toString(keyCount), Integer.toString(KEYS_PER_FILL));
            }
            fleet.startNodes(run.pick(20, 3));
            int sessionCount = run.pick(10_000, 100);
            fleet.storeSessions(sessionCount);
            Table table = run.table("20 nodes, 10,000 sessions");

            run.step("frozen");
            var freeze = new Outage(redis::freeze, run.millis(30_000, 2000), redis::thaw, true);
            Result frozen = measureRecovery(run, redis, fleet, freeze, sessionCount);
            addRow(table, "Frozen for 30 s", frozen);
            run.goal(Goal.atMost("Recovery from a 30 s freeze: every node healthy", frozen.seconds, 5, " s"));
            run.goal(
                    Goal.atMost("Recovery from a 30 s freeze: sessions lost", (double) frozen.lostSessionCount, 0, ""));

            run.step("restarted");
            var restart = new Outage(redis::kill, Duration.ofSeconds(1), redis::restart, false);
            addRow(table, "Restarted empty after 1 s", measureRecovery(run, redis, fleet, restart, sessionCount));
        }
    }

    private static Result measureRecovery(
            Run run, RedisServer redis, InvalidatingFleet fleet, Outage outage, int sessionCount) throws Exception {
        record Measurement(CallCounts baseline, long baselineInvalidationCount, double seconds) {}
        Measurement measurement = fleet.callWhileInvalidating(INVALIDATIONS_PER_SECOND, () -> {
            Crowd.pause(run.millis(5000, 300));
            long invalidationCount = fleet.getInvalidationCount();
            // A frozen server runs nothing, so its counts before the freeze are those at the thaw.
            CallCounts baseline = outage.keepsStatistics ? readCallCounts(redis) : new CallCounts(0, 0);
            outage.begin.run();
            Crowd.pause(outage.duration);
            outage.end.run();
            long start = System.nanoTime();
            boolean healthy = Crowd.await(RECOVERY_TIMEOUT, Duration.ofMillis(10), fleet::isHealthy);
            double seconds = healthy ? (System.nanoTime() - start) / 1e9 : Double.POSITIVE_INFINITY;
            return new Measurement(baseline, invalidationCount, seconds);
        });
        CallCounts calls = awaitStableCallCounts(redis, run.millis(3000, 500));
        return new Result(
                measurement.seconds,
                fleet.getInvalidationCount() - measurement.baselineInvalidationCount,
                new CallCounts(
                        calls.scanCount - measurement.baseline.scanCount,
                        calls.unlinkCount - measurement.baseline.unlinkCount),
                fleet.countLostSessions(sessionCount));
    }

    /** Work that the nodes do after they are healthy counts too, until there is none for {@code idleTime}. */
    private static CallCounts awaitStableCallCounts(RedisServer redis, Duration idleTime) {
        long deadline = System.nanoTime() + RECOVERY_TIMEOUT.toNanos();
        CallCounts current = readCallCounts(redis);
        CallCounts previous;
        do {
            previous = current;
            Crowd.pause(idleTime);
            current = readCallCounts(redis);
        } while (!current.equals(previous) && System.nanoTime() - deadline < 0);
        return current;
    }

    private static CallCounts readCallCounts(RedisServer redis) {
        try (Jedis admin = redis.connect()) {
            String statistics = admin.info("commandstats");
            return new CallCounts(parseCallCount(statistics, "scan"), parseCallCount(statistics, "unlink"));
        }
    }

    private static long parseCallCount(String statistics, String command) {
        Matcher line = Pattern.compile("cmdstat_" + command + ":calls=(\\d+)").matcher(statistics);
        return line.find() ? Long.parseLong(line.group(1)) : 0;
    }

    private static void addRow(Table table, String label, Result result) {
        Map<String, Double> figures = new LinkedHashMap<>();
        figures.put("Seconds until healthy", result.seconds);
        figures.put("Invalidations", (double) result.invalidationCount);
        figures.put("SCAN calls", (double) result.calls.scanCount);
        figures.put("UNLINK calls", (double) result.calls.unlinkCount);
        figures.put("Sessions lost", (double) result.lostSessionCount);
        table.row(label, new Scores(figures));
    }
}
