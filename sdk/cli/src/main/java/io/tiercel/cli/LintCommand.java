package io.tiercel.cli;

import io.tiercel.internal.admin.CacheAdmin;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import redis.clients.jedis.Pipeline;

@Command(name = "lint", description = "Finds keys with no TTL, a bad name or over 128 bytes, by a rate-limited SCAN.")
final class LintCommand extends Subcommand {
    private static final Long NO_TTL = -1L;

    @Mixin
    final KeyScanner scanner = new KeyScanner();

    private final Rule noTtl = new Rule("no-ttl", "never expire");
    private final Rule badName = new Rule("bad-name", "are not [prefix:]domain:entity:v1:id, with the id escaped");
    private final Rule longKey = new Rule("long-key", "are over " + CacheAdmin.MAX_KEY_BYTES + " bytes long");

    record Finding(String rule, String meaning, long found, List<String> keys) {}

    record Report(long scanned, List<Finding> findings) {}

    private final class Rule {
        private final String name;
        private final String description;
        private final Set<String> examples = new LinkedHashSet<>();
        private long violationCount;

        Rule(String name, String description) {
            this.name = name;
            this.description = description;
        }

        void recordIfViolated(byte[] key, boolean violated) {
            if (violated) {
                violationCount++;
                if (examples.size() < scanner.maxListedKeys) {
                    examples.add(TextFormat.formatKey(key));
                }
            }
        }

        Finding toFinding() {
            return new Finding(name, description, violationCount, List.copyOf(examples));
        }
    }

    @Override
    int runCommand(ConnectionOptions options, Output output) throws InterruptedException {
        scanner.validateOptions();
        KeySpace configuredKeys = options.getConfiguredKeys();
        long scannedCount;
        try (PrimaryServers servers = options.connectToPrimaries()) {
            scannedCount = scanner.scanKeys(
                    servers, configuredKeys, output, (server, keys) -> checkKeys(server, keys, configuredKeys));
        }
        List<Finding> findings = List.of(noTtl.toFinding(), badName.toFinding(), longKey.toFinding());
        output.printResult(new Report(scannedCount, findings), () -> {
            for (Finding finding : findings) {
                output.printLine(finding.rule + ": " + TextFormat.formatCount(finding.found) + " of "
                        + TextFormat.formatCount(scannedCount) + " keys " + finding.meaning);
                finding.keys.forEach(key -> output.printLine("  " + key));
            }
        });
        return findings.stream().allMatch(finding -> finding.found == 0) ? ExitCode.OK : ExitCode.FINDINGS;
    }

    /** Skips Tiercel's internal keys: a write-behind queue intentionally has no TTL. */
    private void checkKeys(PrimaryServer server, List<byte[]> page, @Nullable KeySpace configuredKeys) {
        List<byte[]> keys = page.stream()
                .filter(key -> !KeyScanner.isInternalKey(Utf8.decode(key)))
                .toList();
        List<@Nullable Long> ttls = Pipelines.executePerKey(server, keys, Pipeline::pttl);
        for (int i = 0; i < keys.size(); i++) {
            byte[] key = keys.get(i);
            EntryKey entryKey = EntryKey.parseRedisKey(TextFormat.decodeWithEscapes(key), configuredKeys);
            noTtl.recordIfViolated(key, NO_TTL.equals(ttls.get(i)));
            badName.recordIfViolated(
                    key, entryKey == null || !entryKey.listCandidateIds().contains(entryKey.id()));
            longKey.recordIfViolated(key, key.length > CacheAdmin.MAX_KEY_BYTES);
        }
    }
}
