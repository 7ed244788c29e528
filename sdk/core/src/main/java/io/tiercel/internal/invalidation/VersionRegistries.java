package io.tiercel.internal.invalidation;

import static java.util.Objects.requireNonNull;

import io.tiercel.internal.l2.VersionRegistry;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.redis.RedisRouter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;

/**
 * Each cache's list of versions. If Redis evicts one, a node of another version misses this node's entries when it
 * invalidates. This node still receives the command; it then checks that it was listed, and otherwise repeats it.
 */
public final class VersionRegistries {
    private final RedisRouter redis;
    private final Journal journal;
    private final Map<String, VersionRegistry> registriesByCache = new ConcurrentHashMap<>();
    private final Map<String, Receipt> firstUncheckedByCache = new ConcurrentHashMap<>();

    private record Receipt(long journalPositionBefore, long receivedAt) {}

    VersionRegistries(RedisRouter redis, Journal journal) {
        this.redis = redis;
        this.journal = journal;
    }

    public VersionRegistry getRegistry(String cacheName) {
        return registriesByCache.computeIfAbsent(cacheName, name -> new VersionRegistry(name, redis));
    }

    void recordReceived(InvalidationCommand command, long journalPositionBefore) {
        String name = command.cacheName();
        if (command.kind() == InvalidationCommand.Kind.KEY
                && !firstUncheckedByCache.containsKey(name)
                && registriesByCache.containsKey(name)) {
            firstUncheckedByCache.putIfAbsent(name, new Receipt(journalPositionBefore, redis.clock.now()));
        }
    }

    /** Passes on each cache's key commands that were received, and may not have reached this node's versions. */
    void findMissedCommands(BiConsumer<VersionRegistry, List<Journal.Item>> sink) {
        for (String name : List.copyOf(firstUncheckedByCache.keySet())) {
            Receipt first = requireNonNull(firstUncheckedByCache.remove(name));
            if (!getRegistry(name).registerAgain()) {
                firstUncheckedByCache.put(name, first);
            } else if (getRegistry(name).wasUnlistedSince(first.receivedAt)) {
                sink.accept(
                        getRegistry(name),
                        journal.listItemsAfter(first.journalPositionBefore).stream()
                                .filter(item -> item.command().kind() == InvalidationCommand.Kind.KEY
                                        && item.command().cacheName().equals(name))
                                .toList());
            }
        }
    }
}
