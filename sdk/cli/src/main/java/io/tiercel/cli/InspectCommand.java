package io.tiercel.cli;

import io.tiercel.internal.admin.CacheAdmin;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "inspect", description = "Decodes entries: state, times, tags and value.")
final class InspectCommand extends Subcommand {
    private static final int DEFAULT_MAX_VALUE_BYTES = 2000;

    @Parameters(
            arity = "1..*",
            paramLabel = "KEY",
            description = "A key, such as user:profile:v1:42, or user:profile 42 for every version.")
    List<String> keyArguments = new ArrayList<>();

    @Option(names = "--full", description = "Show the whole value, not only its first 2,000 bytes.")
    boolean full;

    @Override
    int runCommand(ConnectionOptions options, Output output) {
        List<byte[]> keys = EntryKey.parseArguments(keyArguments);
        KeySpace configuredKeys = options.getConfiguredKeys();
        boolean allNormal = true;
        try (PrimaryServers servers = options.connectToPrimaries();
                AdminSession session = new AdminSession(servers.settings)) {
            for (byte[] key : keys) {
                EntryKey entryKey = EntryKey.parseKeyArgument(Utf8.decode(key), configuredKeys);
                KeySpace keySpace = entryKey != null
                        ? entryKey.keys()
                        : Objects.requireNonNullElse(configuredKeys, KeySpace.UNPREFIXED);
                EntryInspector inspector = new EntryInspector(
                        servers,
                        session.getAdmin(keySpace),
                        keySpace,
                        full ? Integer.MAX_VALUE : DEFAULT_MAX_VALUE_BYTES);
                List<byte[]> candidateKeys =
                        entryKey == null ? List.of() : listCandidateKeys(entryKey, session.readCacheInfo(entryKey));
                for (EntryReport report : inspectCandidates(inspector, key, candidateKeys)) {
                    output.printResult(report, () -> report.printText(output));
                    allNormal &= report.state().normal;
                }
            }
        }
        return allNormal ? ExitCode.OK : ExitCode.FINDINGS;
    }

    /** A session is under the digest of its token, or under the token until it has been migrated. */
    private static List<byte[]> listCandidateKeys(EntryKey key, CacheAdmin.CacheInfo info) {
        return Stream.of(key, info.hasDigestIds() ? key.toDigestKey() : key)
                .distinct()
                .flatMap(each -> each.listCandidateKeys(info.versions()).stream())
                .toList();
    }

    /** Reports {@code literalKey} if it exists, else the {@code candidateKeys} that exist, else one missing key. */
    private static List<EntryReport> inspectCandidates(
            EntryInspector inspector, byte[] literalKey, List<byte[]> candidateKeys) {
        EntryReport exact = inspector.inspectKey(literalKey);
        if (exact.state() != EntryReport.State.MISSING) {
            return List.of(exact);
        }
        List<EntryReport> found = candidateKeys.stream()
                .map(inspector::inspectKey)
                .filter(report -> report.state() != EntryReport.State.MISSING)
                .toList();
        return found.isEmpty() ? List.of(exact) : found;
    }
}
