package io.tiercel.internal.invalidation;

import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.SparedPuts;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Commands that wait for Redis, with one ticket for each key, tag or cache. Readers take no lock. */
final class Backlog {
    /** By cache name, and then by the command with {@link SparedPuts#NONE}. */
    private final Map<String, Map<InvalidationCommand, Ticket>> ticketsByCache = new ConcurrentHashMap<>();

    private final AtomicInteger size = new AtomicInteger();
    private final Map<String, Long> bytesByCache = new ConcurrentHashMap<>();
    private final AtomicLong byteCount = new AtomicLong();

    /** One addition of a command. Sending it does not remove a later addition of the same command. */
    static final class Ticket {
        final InvalidationCommand command;

        /** What to spare instead if the cache turns out to hold values that exist only in Redis. */
        final SparedPuts sparedIfRedisOnly;

        /** When its last command failed, in local time; or was executed, on Redis's clock, if that may be lost. */
        final long changedBefore;

        Ticket(InvalidationCommand command, SparedPuts sparedIfRedisOnly, long changedBefore) {
            this.command = command;
            this.sparedIfRedisOnly = sparedIfRedisOnly;
            this.changedBefore = changedBefore;
        }

        static Ticket forCommand(InvalidationCommand command, long changedBefore) {
            return new Ticket(command, command.sparedPuts(), changedBefore);
        }

        /** A clear in place of {@code command}. */
        static Ticket forAutomaticClear(InvalidationCommand command, SparedPuts sparedIfRedisOnly, long changedBefore) {
            return new Ticket(command.widen().withSparedPuts(SparedPuts.NONE), sparedIfRedisOnly, changedBefore);
        }

        boolean isClear() {
            return command.kind() == InvalidationCommand.Kind.CACHE;
        }

        private Ticket merge(Ticket other) {
            return new Ticket(
                    command.withSparedPuts(command.sparedPuts().intersect(other.command.sparedPuts())),
                    sparedIfRedisOnly.intersect(other.sparedIfRedisOnly),
                    Math.max(changedBefore, other.changedBefore));
        }
    }

    /** Returns the ticket that is now in the backlog, which also covers any earlier one of the same subject. */
    synchronized Ticket addTicket(Ticket ticket) {
        var tickets = ticketsByCache.computeIfAbsent(ticket.command.cacheName(), _ -> new ConcurrentHashMap<>());
        int previousSize = tickets.size();
        Ticket merged = tickets.merge(toSubject(ticket.command), ticket, Ticket::merge);
        addSize(ticket.command, tickets.size() - previousSize);
        return merged;
    }

    synchronized void removeTicket(Ticket ticket) {
        if (getTickets(ticket.command.cacheName()).remove(toSubject(ticket.command), ticket)) {
            addSize(ticket.command, -1);
        }
    }

    private synchronized void addSize(InvalidationCommand command, int count) {
        size.addAndGet(count);
        byteCount.addAndGet((long) count * command.estimateBytes());
        bytesByCache.merge(command.cacheName(), (long) count * command.estimateBytes(), Long::sum);
    }

    long getBytes() {
        return byteCount.get();
    }

    long getBytes(String cacheName) {
        return bytesByCache.getOrDefault(cacheName, 0L);
    }

    /** The ticket of the same key, tag or cache as {@code command}. */
    @Nullable
    Ticket findTicket(InvalidationCommand command) {
        return getTickets(command.cacheName()).get(toSubject(command));
    }

    boolean coversKey(CacheContext cache, String id) {
        return size.get() > 0
                && (findTicket(InvalidationCommand.forKey(cache.name(), id)) != null
                        || findTicket(InvalidationCommand.forCache(cache.name())) != null
                        || (cache.tagged() && countTickets(InvalidationCommand.NO_CACHE) > 0));
    }

    int getSize() {
        return size.get();
    }

    int countTickets(String cacheName) {
        return getTickets(cacheName).size();
    }

    Set<String> getCacheNames() {
        return ticketsByCache.keySet();
    }

    List<Ticket> listTickets(String cacheName) {
        return List.copyOf(getTickets(cacheName).values());
    }

    List<Ticket> listTickets() {
        return getCacheNames().stream()
                .flatMap(name -> getTickets(name).values().stream())
                .toList();
    }

    List<Ticket> listClears() {
        return getCacheNames().stream()
                .map(name -> findTicket(InvalidationCommand.forCache(name)))
                .filter(Objects::nonNull)
                .toList();
    }

    private Map<InvalidationCommand, Ticket> getTickets(String cacheName) {
        return ticketsByCache.getOrDefault(cacheName, Collections.emptyMap());
    }

    private static InvalidationCommand toSubject(InvalidationCommand command) {
        return command.withSparedPuts(SparedPuts.NONE);
    }
}
