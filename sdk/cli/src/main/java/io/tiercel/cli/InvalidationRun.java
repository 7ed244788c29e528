package io.tiercel.cli;

import io.tiercel.api.CacheException;
import io.tiercel.api.UnavailableException;
import io.tiercel.internal.admin.CacheAdmin;
import io.tiercel.internal.admin.CacheAdmin.CacheInfo;
import io.tiercel.internal.admin.CacheAdmin.Outcome;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One run of {@code invalidate} or {@code clear}. Deleting a nonexistent key succeeds in Redis, so this class detects
 * and reports the symptoms of a mistyped name, prefix or database.
 */
final class InvalidationRun implements AutoCloseable {
    private final AdminSession session;
    private final @Nullable BusSubscribers subscribers;
    private final int database;
    private final List<Result> results = new ArrayList<>();
    private final Set<String> warnings = new LinkedHashSet<>();

    /** {@code nodes} is the number of subscribed nodes; null if Redis denies {@code PUBSUB}. */
    record Result(String subject, String result, @Nullable Long nodes) {}

    record Report(List<Result> done, List<String> warnings) {}

    InvalidationRun(PrimaryServers servers) {
        PrimaryServer firstServer = servers.getServers().getFirst();
        if (firstServer.isReplica()) {
            throw new CacheException(firstServer.getAddress() + " is a replica; specify its primary or a sentinel");
        }
        this.subscribers = BusSubscribers.readSubscribers(firstServer);
        this.database = servers.settings.address().database();
        this.session = new AdminSession(servers.settings);
    }

    CacheAdmin getAdmin(KeySpace keys) {
        return session.getAdmin(keys);
    }

    /** Nothing is retried after the process exits, so an incomplete invalidation is a failure. */
    static void requireComplete(Outcome outcome) {
        if (!outcome.complete()) {
            throw new UnavailableException("the invalidation is incomplete, and nothing will retry it: "
                    + Objects.requireNonNullElse(
                            outcome.connectionError(), "Redis rejected a command, and doctor may show which")
                    + ". Fix the cause and run the command again.");
        }
    }

    /** Also adds a warning if Redis lists no version of the cache. */
    CacheInfo readCacheInfo(EntryKey entryKey) {
        CacheInfo info = session.readCacheInfo(entryKey);
        if (info.versions().isEmpty()) {
            addWarning(
                    "Redis knows no cache " + entryKey.keys().prefix() + entryKey.cache() + " in database " + database);
        }
        return info;
    }

    /** Returns the suffix of a result: empty unless the cache holds values that no loader can restore. */
    static String describeDataLoss(CacheInfo info) {
        return info.hasRedisOnlyValues() ? "; the cache is Redis-only, so removed values are permanently lost" : "";
    }

    void recordResult(KeySpace keys, String subject, String result) {
        Long nodes = subscribers == null ? null : subscribers.countNodes(keys, database);
        results.add(new Result(subject, result, nodes));
    }

    /** Redis keeps no list of the tags in use, so only the subscriber count can reveal a wrong prefix or database. */
    void warnIfNoSubscribers(KeySpace keys) {
        if (subscribers != null && subscribers.countNodes(keys, database) == 0) {
            addWarning("no node is subscribed to receive the tag invalidation");
        }
    }

    private void addWarning(String symptom) {
        warnings.add(symptom + "; check the name, --prefix and -n"
                + (subscribers == null ? "" : " (" + subscribers.describeCounts() + ")"));
    }

    int printReport(Output output) {
        output.printResult(new Report(results, List.copyOf(warnings)), () -> {
            output.printTable(
                    List.of("NODES NOTIFIED", "RESULT", "SUBJECT"),
                    results,
                    item -> List.of(item.nodes == null ? "?" : item.nodes.toString(), item.result, item.subject));
            warnings.forEach(warning -> output.printDiagnostic("warning: " + warning));
        });
        return warnings.isEmpty() ? ExitCode.OK : ExitCode.FINDINGS;
    }

    @Override
    public void close() {
        session.close();
    }
}
