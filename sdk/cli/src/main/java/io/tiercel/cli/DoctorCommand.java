package io.tiercel.cli;

import io.tiercel.api.CacheException;
import io.tiercel.cli.CheckResult.Status;
import io.tiercel.internal.admin.CacheAdmin.QueueInfo;
import io.tiercel.internal.monitoring.Thresholds;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import redis.clients.jedis.exceptions.JedisException;

@Command(name = "doctor", description = "Checks each primary: connection, version, permissions, eviction, thresholds.")
final class DoctorCommand extends Subcommand {
    @Option(names = "--cache", paramLabel = "CACHE", description = "Also check this cache's versions and dead letters.")
    List<String> caches = new ArrayList<>();

    @Option(names = "--watch", paramLabel = "SECONDS", description = "How long to measure the load. Default: 1.")
    double watchSeconds = 1;

    record Report(String topology, List<CheckResult> checks) {}

    @Override
    int runCommand(ConnectionOptions options, Output output) throws InterruptedException {
        checkRange("--watch", watchSeconds, 0, 3600);
        KeySpace configuredKeys = options.getConfiguredKeys();
        List<EntryKey> entryKeys = caches.stream()
                .map(cache -> EntryKey.parseCacheArgument(cache, configuredKeys))
                .toList();
        List<CheckResult> checks = new ArrayList<>();
        try (PrimaryServers servers = options.connectToPrimaries()) {
            KeySpace keys = Objects.requireNonNullElse(configuredKeys, KeySpace.UNPREFIXED);
            List<ServerDiagnostics> allDiagnostics =
                    servers.getServers().stream().map(ServerDiagnostics::new).toList();
            RedisOnlyInventory inventory = RedisOnlyInventory.scanPrimaries(servers.getServers());
            List<ServerDiagnostics> reachable = new ArrayList<>(allDiagnostics);
            reachable.removeIf(diagnostics -> runStepOrRecordFailure(
                    diagnostics,
                    options,
                    current -> current.checkConfiguration(
                            keys, servers.settings.address().database(), inventory)));
            if (watchSeconds > 0) {
                Thread.sleep(Math.round(watchSeconds * 1000));
                reachable.removeIf(
                        diagnostics -> runStepOrRecordFailure(diagnostics, options, ServerDiagnostics::checkLoad));
            }
            allDiagnostics.forEach(diagnostics -> checks.addAll(diagnostics.checks));
            try (AdminSession session = new AdminSession(servers.settings)) {
                entryKeys.forEach(entryKey -> checks.addAll(checkCache(entryKey, session, options)));
            }
            printReport(new Report(servers.settings.address().mode(), checks), output);
            if (reachable.size() < allDiagnostics.size()) {
                return ExitCode.FAILED;
            }
        }
        return checks.stream().anyMatch(check -> check.status().compareTo(Status.WARN) >= 0)
                ? ExitCode.FINDINGS
                : ExitCode.OK;
    }

    /**
     * Returns true if {@code step} failed. The failure becomes a check result, so the other primaries are still
     * checked.
     */
    private static boolean runStepOrRecordFailure(
            ServerDiagnostics diagnostics, ConnectionOptions options, Consumer<ServerDiagnostics> step) {
        try {
            step.accept(diagnostics);
            return false;
        } catch (JedisException e) {
            diagnostics.addResult(Status.FAIL, "connection", options.describeFailure(e));
            return true;
        }
    }

    private static List<CheckResult> checkCache(EntryKey entryKey, AdminSession session, ConnectionOptions options) {
        String subject = entryKey.keys().prefix() + entryKey.cache();
        try {
            List<Integer> versions = session.readCacheInfo(entryKey).versions();
            QueueInfo queue = session.getAdmin(entryKey.keys()).readQueueInfo(entryKey.cache());
            return List.of(
                    versions.isEmpty()
                            ? new CheckResult(
                                    Status.WARN,
                                    subject,
                                    "versions",
                                    "nothing is cached; check the name, --prefix and -n")
                            : new CheckResult(Status.OK, subject, "versions", versions.toString()),
                    new CheckResult(Status.OK, subject, "write-behind", queue.writeCount() + " writes are queued"),
                    CheckResult.fromThreshold(subject, Thresholds.checkDeadLetters(queue.deadLetterCount())));
        } catch (CacheException e) {
            return List.of(new CheckResult(Status.FAIL, subject, "cache", options.describeFailure(e)));
        }
    }

    private static void printReport(Report report, Output output) {
        output.printResult(report, () -> {
            output.printLine("Topology: " + report.topology);
            output.printTable(
                    List.of("STATUS", "SUBJECT", "CHECK", "DETAIL"),
                    report.checks,
                    check -> List.of(
                            check.status() == Status.OK ? "ok" : check.status().name(),
                            check.subject(),
                            check.check(),
                            check.detail()));
        });
    }
}
