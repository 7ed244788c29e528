package io.tiercel.cli;

import io.tiercel.internal.admin.CacheAdmin;
import io.tiercel.internal.admin.CacheAdmin.CacheInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import redis.clients.jedis.Protocol;

@Command(name = "invalidate", description = "Removes entries, in all versions, from Redis and from every node's L1.")
final class InvalidateCommand extends Subcommand {
    @Parameters(paramLabel = "KEY", description = "A key, such as user:profile:v1:42, or user:profile 42 43 44.")
    List<String> arguments = new ArrayList<>();

    @Option(names = "--tag", paramLabel = "TAG", description = "Invalidate every entry with this tag.")
    List<String> tags = new ArrayList<>();

    @Override
    int runCommand(ConnectionOptions options, Output output) {
        if (arguments.isEmpty() && tags.isEmpty()) {
            throw new IllegalArgumentException("specify a key, such as user:profile:v1:42, or a --tag");
        }
        KeySpace configuredKeys = options.getConfiguredKeys();
        // All arguments are parsed first, so that an invalid one causes no partial invalidation.
        List<EntryKey> entryKeys = arguments.isEmpty()
                ? List.of()
                : EntryKey.parseArguments(arguments).stream()
                        .map(key -> parseKey(key, configuredKeys))
                        .toList();
        List<String> escapedTags =
                tags.stream().map(InvalidateCommand::parseTag).toList();
        try (PrimaryServers servers = options.connectToPrimaries();
                InvalidationRun run = new InvalidationRun(servers)) {
            entryKeys.forEach(entryKey -> invalidateKey(entryKey, run));
            KeySpace keys = Objects.requireNonNullElse(configuredKeys, KeySpace.UNPREFIXED);
            for (String escapedTag : escapedTags) {
                InvalidationRun.requireComplete(run.getAdmin(keys).invalidateTag(escapedTag));
                run.warnIfNoSubscribers(keys);
                run.recordResult(keys, "tag " + escapedTag, "invalidated");
            }
            return run.printReport(output);
        }
    }

    private static EntryKey parseKey(byte[] key, @Nullable KeySpace configuredKeys) {
        EntryKey entryKey = EntryKey.parseKeyArgument(Utf8.decode(key), configuredKeys);
        if (entryKey == null) {
            throw new IllegalArgumentException("a key is [prefix:]domain:entity[:v1]:id, such as user:profile:v1:42"
                    + (configuredKeys == null ? "" : ", and the configured prefix is " + configuredKeys.prefix())
                    + "; for a whole cache, use clear");
        }
        if (entryKey.id().endsWith("*")
                || (entryKey.version() == null && entryKey.id().matches("v\\d+"))) {
            throw new IllegalArgumentException("invalidate accepts keys, not patterns; use clear " + entryKey.cache()
                    + ", or write an id in full as in " + entryKey.cache() + ":v1:ID, with %2A for an asterisk");
        }
        return entryKey;
    }

    /** Accepts a tag as the application passes it, or escaped as {@code inspect} prints it. Returns it escaped. */
    private static String parseTag(String argument) {
        String tag = Utf8.decode(TextFormat.parseKey(argument));
        CacheAdmin.validateTag(tag);
        return EntryKey.escapeIfNeeded(tag);
    }

    private static void invalidateKey(EntryKey entryKey, InvalidationRun run) {
        CacheInfo info = run.readCacheInfo(entryKey);
        EntryKey storedKey = info.hasDigestIds() ? entryKey.toDigestKey() : entryKey;
        // A token is published only if it still names an entry that has not been migrated.
        if (!storedKey.equals(entryKey) && exists(entryKey, info.versions(), run.getAdmin(entryKey.keys()))) {
            invalidateStoredKey(entryKey, info, run);
        }
        invalidateStoredKey(storedKey, info, run);
    }

    private static boolean exists(EntryKey entryKey, List<Integer> versions, CacheAdmin admin) {
        return new EntryKey(
                        entryKey.keys(),
                        entryKey.cache(),
                        entryKey.isHashed() ? entryKey.version() : null,
                        entryKey.id())
                .listCandidateKeys(versions).stream()
                        .anyMatch(
                                key -> admin.execute(Protocol.Command.EXISTS, key) instanceof Long count && count == 1);
    }

    private static void invalidateStoredKey(EntryKey entryKey, CacheInfo info, InvalidationRun run) {
        CacheAdmin admin = run.getAdmin(entryKey.keys());
        List<Integer> versions = new ArrayList<>(info.versions());
        if (entryKey.version() != null) {
            admin.includeVersion(entryKey.cache(), entryKey.version());
            versions.add(entryKey.version());
        }
        boolean existed = exists(entryKey, versions, admin);
        entryKey.listCandidateIds()
                .forEach(id -> InvalidationRun.requireComplete(admin.invalidateKey(entryKey.cache(), id)));
        String result = existed ? "invalidated" : "invalidated (was not in Redis)";
        if (entryKey.isHashed()) {
            // L1 is keyed by id, which cannot be recovered from the hash.
            admin.clearLocalCaches(entryKey.cache());
            result += " in this version; the cache's L1 was cleared";
        }
        run.recordResult(
                entryKey.keys(),
                entryKey.keys().prefix() + entryKey.cache() + ' ' + entryKey.id(),
                result + InvalidationRun.describeDataLoss(info));
    }
}
