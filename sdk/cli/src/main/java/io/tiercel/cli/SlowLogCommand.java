package io.tiercel.cli;

import io.tiercel.api.CacheException;
import io.tiercel.internal.monitoring.SlowLog;
import io.tiercel.internal.monitoring.ThresholdResult;
import io.tiercel.internal.monitoring.Thresholds;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "slowlog", description = "Shows the latest slow commands of every primary, without their values.")
final class SlowLogCommand extends Subcommand {
    private static final Set<String> SCRIPT_COMMANDS =
            Set.of("EVAL", "EVALSHA", "EVAL_RO", "EVALSHA_RO", "FCALL", "FCALL_RO");
    /** Commands whose first argument is neither a key nor a subcommand, and may be a secret. */
    private static final Set<String> SENSITIVE_COMMANDS = Set.of("AUTH", "HELLO", "MIGRATE", "ECHO", "PING");

    @Option(names = "--top", paramLabel = "COUNT", description = "Maximum commands listed. Default: 20.")
    int maxListedCommands = 20;

    record SlowCommand(Instant time, long micros, String server, String client, String command, String key) {}

    record Report(List<SlowCommand> commands, List<String> warnings) {}

    @Override
    int runCommand(ConnectionOptions options, Output output) {
        checkRange("--top", maxListedCommands, 0, 10_000);
        List<SlowCommand> commands = new ArrayList<>();
        List<String> warnings = new ArrayList<>();
        try (PrimaryServers servers = options.connectToPrimaries()) {
            for (PrimaryServer server : servers.getServers()) {
                SlowLog log = SlowLog.read(server, Math.max(maxListedCommands, SlowLog.DEFAULT_MAX_LENGTH));
                if (!log.readable()) {
                    throw new CacheException(server.getAddress() + ": " + log.incompleteReason());
                }
                log.entries().forEach(entry -> commands.add(toSlowCommand(entry, server)));
                Thresholds.checkSlowLog(log).stream()
                        .filter(ThresholdResult::breached)
                        .forEach(threshold -> warnings.add(server.getAddress() + ": " + threshold.message()));
            }
        }
        List<SlowCommand> latest = commands.stream()
                .sorted(Comparator.comparing(SlowCommand::time).reversed())
                .limit(maxListedCommands)
                .toList();
        output.printResult(new Report(latest, warnings), () -> {
            output.printTable(
                    List.of("TIME", "TOOK", "SERVER", "CLIENT", "COMMAND", "KEY"),
                    latest,
                    slowCommand -> List.of(
                            slowCommand.time.toString(),
                            String.format(Locale.ROOT, "%.1f ms", slowCommand.micros / 1000.0),
                            slowCommand.server,
                            slowCommand.client,
                            slowCommand.command,
                            slowCommand.key));
            if (commands.isEmpty()) {
                output.printLine("The slow log is empty.");
            }
            warnings.forEach(warning -> output.printDiagnostic("warning: " + warning));
        });
        return warnings.isEmpty() ? ExitCode.OK : ExitCode.FINDINGS;
    }

    private static SlowCommand toSlowCommand(SlowLog.Entry entry, PrimaryServer server) {
        List<byte[]> arguments = entry.arguments();
        String command =
                arguments.isEmpty() ? "" : Utf8.decode(arguments.getFirst()).toUpperCase(Locale.ROOT);
        int keyIndex = SCRIPT_COMMANDS.contains(command) ? 3 : 1;
        boolean hasKey = arguments.size() > keyIndex
                && !SENSITIVE_COMMANDS.contains(command)
                && !(SCRIPT_COMMANDS.contains(command)
                        && Utf8.decode(arguments.get(2)).equals("0"));
        return new SlowCommand(
                Instant.ofEpochSecond(entry.epochSeconds()),
                entry.durationMicros(),
                server.getAddress(),
                entry.client(),
                command,
                hasKey ? TextFormat.formatKey(arguments.get(keyIndex)) : "");
    }
}
