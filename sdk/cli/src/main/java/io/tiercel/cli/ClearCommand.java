package io.tiercel.cli;

import io.tiercel.internal.admin.CacheAdmin.CacheInfo;
import java.io.Console;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "clear", description = "Removes a whole cache, in all versions, from Redis and from every node's L1.")
final class ClearCommand extends Subcommand {
    @Parameters(paramLabel = "CACHE", description = "A cache name, such as user:profile.")
    String cacheArgument = "";

    @Option(
            names = {"-y", "--yes"},
            description = "Skip the confirmation prompt.")
    boolean confirmed;

    @Override
    int runCommand(ConnectionOptions options, Output output) {
        EntryKey entryKey = EntryKey.parseCacheArgument(cacheArgument, options.getConfiguredKeys());
        String cache = entryKey.keys().prefix() + entryKey.cache();
        if (!confirmed) {
            requireConfirmation(
                    "This removes every entry of " + cache + ", in all versions, at " + options.resolveSettings()
                            + ". Its reads then query the database, and values that exist only in Redis are lost.");
        }
        try (PrimaryServers servers = options.connectToPrimaries();
                InvalidationRun run = new InvalidationRun(servers)) {
            CacheInfo info = run.readCacheInfo(entryKey);
            InvalidationRun.requireComplete(run.getAdmin(entryKey.keys()).clearCache(entryKey.cache()));
            String result = info.versions().isEmpty() ? "cleared" : "cleared versions " + info.versions();
            run.recordResult(entryKey.keys(), cache, result + InvalidationRun.describeDataLoss(info));
            return run.printReport(output);
        }
    }

    @SuppressWarnings("SystemConsoleNull") // With a non-null console and no terminal, readLine returns null.
    private static void requireConfirmation(String consequence) {
        Console console = System.console();
        String answer = console == null ? null : console.readLine("%s Continue? [y/N] ", consequence);
        if (answer == null) {
            throw new IllegalArgumentException("nothing was cleared. " + consequence + " Add --yes to confirm.");
        }
        if (!answer.strip().matches("(?i)y|yes")) {
            throw new IllegalArgumentException("nothing was cleared");
        }
    }
}
