package io.tiercel.internal.invalidation;

import io.tiercel.api.UnavailableException;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.invalidation.Backlog.Ticket;
import io.tiercel.internal.l2.StaleKeys;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.MemoryLimits;
import io.tiercel.internal.model.SparedPuts;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * The commands that Redis still has to execute: those that failed, and those that it may have lost. Until one is
 * executed, this node does not read what it covers from Redis.
 *
 * <p>No command is dropped. Over the limit, the failed commands of the largest cache are replaced by one clear. That is
 * never done to a cache with values that exist only in Redis: its further removals are refused instead.
 */
public final class PendingInvalidations implements StaleKeys {
    final Backlog failed = new Backlog();
    final Backlog lost = new Backlog();
    final AtomicInteger replayCount = new AtomicInteger();

    private final int maxBacklogSize;
    private final Clock clock;
    private final AutomaticClears automaticClears;
    private final Set<String> redisOnlyCacheNames = ConcurrentHashMap.newKeySet();

    PendingInvalidations(int maxBacklogSize, Clock clock, AutomaticClears automaticClears) {
        this.maxBacklogSize = maxBacklogSize;
        this.clock = clock;
        this.automaticClears = automaticClears;
    }

    /** Adds commands for the background task to send. It does not block on I/O. */
    public synchronized void addToBacklog(Collection<InvalidationCommand> commands) {
        long now = clock.now();
        for (InvalidationCommand command : commands) {
            Ticket clear = isRedisOnly(command.cacheName()) ? null : failed.findTicket(command.widen());
            boolean absorbed = clear != null && !command.widen().equals(command);
            failed.addTicket(
                    absorbed ? new Ticket(command.widen(), SparedPuts.ALL, now) : Ticket.forCommand(command, now));
            if (failed.getSize() > maxBacklogSize || failed.getBytes() > MemoryLimits.BACKLOG_BYTES) {
                failed.getCacheNames().stream()
                        .filter(name -> !isRedisOnly(name) && failed.countTickets(name) > 1)
                        .max(Comparator.comparingLong(failed::getBytes))
                        .ifPresent(name -> widenCache(name, now));
            }
        }
    }

    /** The clear is added before the other tickets are removed, so that a reader always finds one. */
    private void widenCache(String cacheName, long now) {
        List<Ticket> tickets = failed.listTickets(cacheName);
        automaticClears.recordClear(
                cacheName,
                "it has the largest share of a full backlog (maxPendingInvalidations, or an eighth of the heap)");
        if (!tickets.isEmpty()) {
            failed.addTicket(Ticket.forAutomaticClear(tickets.getFirst().command, SparedPuts.ALL, now));
            tickets.forEach(failed::removeTicket);
        }
    }

    public int getBacklogSize() {
        return failed.getSize() + lost.getSize();
    }

    @Override
    public boolean isStale(CacheContext cache, String id) {
        return failed.coversKey(cache, id) || lost.coversKey(cache, id);
    }

    /** Whether a command that this node has yet to send will remove the key, whatever it holds. */
    public boolean isRemoved(String cacheName, String id) {
        return Stream.of(InvalidationCommand.forKey(cacheName, id), InvalidationCommand.forCache(cacheName))
                .map(failed::findTicket)
                .anyMatch(ticket -> ticket != null && ticket.sparedIfRedisOnly.equals(SparedPuts.NONE));
    }

    @Override
    public int getReplayCount() {
        return replayCount.get();
    }

    /** Notes a cache that holds values only in Redis, which a clear would lose. */
    public void protectRedisOnlyCache(CacheContext cache) {
        redisOnlyCacheNames.add(cache.name());
        if (cache.tagged()) {
            redisOnlyCacheNames.add(InvalidationCommand.NO_CACHE);
        }
    }

    public boolean isRedisOnly(String cacheName) {
        return redisOnlyCacheNames.contains(cacheName);
    }

    /** Throws if these commands, all of one cache, could neither be queued nor be replaced by a clear. */
    public void requireCapacity(List<InvalidationCommand> commands) {
        if (failed.getSize() == 0
                || commands.isEmpty()
                || !isRedisOnly(commands.getFirst().cacheName())) {
            return;
        }
        if (2L * redisOnlyCacheNames.stream().mapToInt(failed::countTickets).sum() >= maxBacklogSize
                || 2 * redisOnlyCacheNames.stream().mapToLong(failed::getBytes).sum() >= MemoryLimits.BACKLOG_BYTES) {
            throw new UnavailableException(
                    "Redis cannot be used, and the queued removals of values that exist only there fill half of maxPendingInvalidations ("
                            + maxBacklogSize + ") or of the backlog's memory; nothing was removed");
        }
    }

    /** The widest command that covers {@code command} and deletes no other value that exists only in Redis. */
    InvalidationCommand widenSafely(InvalidationCommand command) {
        return isRedisOnly(command.cacheName()) ? command : command.widen();
    }
}
