package io.tiercel.internal.tags;

import static java.util.Objects.requireNonNull;

import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.format.Envelope;
import io.tiercel.internal.invalidation.InvalidationDispatcher;
import io.tiercel.internal.l2.EntryValidator;
import io.tiercel.internal.l2.Lease;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.EntryContent;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.redis.RedisOp;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Validates entries against their tags' versions, as {@link TagStore} describes. One serves all tagged caches. */
public final class TagValidator implements EntryValidator {

    private final TagStore store;
    private volatile long lastInvalidationAt = Long.MIN_VALUE;

    public TagValidator(TagStore store, InvalidationDispatcher dispatcher) {
        this.store = store;
        var clock = store.redis().clock;
        dispatcher.addListener(InvalidationCommand.NO_CACHE, _ -> lastInvalidationAt = clock.now());
    }

    /** An entry that was stored without tags must not be read by a node that invalidates by tag. */
    @Override
    public int adjustShape(int shape) {
        return ~shape;
    }

    @Override
    public RedisOp captureVersions() {
        return store.createLogAppend(List.of());
    }

    @Override
    public <K, V> Function<CacheKey<K>, Validation> validateBeforeStore(
            Map<CacheKey<K>, EncodedEntry<V>> entries, @Nullable Lease lease) {
        Map<String, Long> keepMillisByTag = new HashMap<>();
        Map<CacheKey<K>, RedisOp> logChecks = new HashMap<>();
        entries.forEach((key, entry) -> {
            entry.content().tags().forEach(tag -> keepMillisByTag.merge(tag, entry.keepMillis(), Math::max));
            if (lease != null) {
                Set<String> tags = entry.content().tags();
                logChecks.put(key, store.createLogCheck(lease.versionPosition(), tags));
            }
        });
        Map<String, RedisOp> reads = new HashMap<>();
        keepMillisByTag.forEach((tag, keepMillis) -> reads.put(tag, store.createAcquire(tag, keepMillis)));
        store.redis().executeInOrder(List.copyOf(reads.values()), List.copyOf(logChecks.values()));
        return key -> switch (logChecks.get(key)) {
            case RedisOp check when check.isFailed() -> new Validation.Unknown();
            case RedisOp check when check.requireLong() == 0 -> new Validation.Invalid();
            case null, default -> {
                EntryContent<V> content = requireNonNull(entries.get(key)).content();
                Map<String, Long> versions = parseVersions(content.tags(), reads, content.put());
                boolean complete = versions.size() >= content.tags().size();
                yield complete ? new Validation.Valid(versions) : new Validation.Unknown();
            }
        };
    }

    @Override
    public <K> Function<CacheKey<K>, Validation> validateAfterRead(Map<CacheKey<K>, Envelope> entries) {
        Map<String, RedisOp> reads = new HashMap<>();
        entries.values()
                .forEach(entry -> entry.tags().keySet().forEach(tag -> reads.computeIfAbsent(tag, store::createRead)));
        store.redis().execute(List.copyOf(reads.values()));
        return key -> {
            Envelope entry = requireNonNull(entries.get(key));
            if (entry.tags().keySet().stream()
                    .anyMatch(tag -> requireNonNull(reads.get(tag)).isFailed())) {
                return new Validation.Unknown();
            }
            Map<String, Long> versions =
                    parseVersions(entry.tags().keySet(), reads, entry.header().hasFlag(EntryHeader.PUT));
            return versions.equals(entry.tags()) ? new Validation.Valid(versions) : new Validation.Invalid();
        };
    }

    /** Leaves out the tags that have no version. */
    private static Map<String, Long> parseVersions(Set<String> tags, Map<String, RedisOp> reads, boolean put) {
        Map<String, Long> versions = new TreeMap<>();
        tags.forEach(tag ->
                versions.compute(tag, (_, _) -> TagStore.parseVersion(requireNonNull(reads.get(tag)), put)));
        return versions;
    }

    @Override
    public List<RedisOp> extendVersions(EntryContent<?> content, long keepMillis) {
        return content.tags().stream()
                .map(tag -> store.createAcquire(tag, keepMillis))
                .toList();
    }

    /** A load's tags are unknown until it ends, so any tag's invalidation may concern it. */
    @Override
    public boolean mayHaveInvalidated(long loadStartedAt) {
        return loadStartedAt <= lastInvalidationAt;
    }
}
