package io.tiercel.internal.invalidation;

import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.MemoryLimits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The latest commands that this node has seen Redis execute, to send again if Redis loses them.
 *
 * <p>Each cache has two partitions: its removals, and the commands that announce a put. When the journal is full, the
 * largest partition drops its oldest commands, so a busy cache cannot push out the few removals of another.
 */
public final class Journal {
    private static final int CAPACITY = 1 << 16;
    private static final int DROP_BATCH_SIZE = 256;

    private final Map<PartitionKey, Partition> partitions = new HashMap<>();
    private final AtomicLong position = new AtomicLong();
    private int size;
    private long byteCount;

    /** Changes before each new connection to a primary, for which the journal may be replayed. */
    final AtomicInteger connectionCount = new AtomicInteger();

    /** A command, with its position and the time on Redis's clock at which it was executed. */
    record Item(long position, long executedAt, InvalidationCommand command) {}

    /** The last of the commands that a partition has dropped. */
    record Gap(Item lastDropped, boolean hasRemovals) {}

    private record PartitionKey(String cacheName, boolean hasRemovals) {}

    private static final class Partition {
        final Deque<Item> items = new ArrayDeque<>();

        @Nullable
        Item lastDropped;

        long byteCount;
    }

    /** Adds a command that Redis executed at {@code serverMillis}. A replay spares the values put since then. */
    public synchronized void addCommand(InvalidationCommand command, long serverMillis) {
        if (!command.announcesChange()) {
            return;
        }
        while (size == CAPACITY || (size > 0 && byteCount + command.estimateBytes() > MemoryLimits.JOURNAL_BYTES)) {
            dropFromLargestPartition();
        }
        var key = new PartitionKey(command.cacheName(), !command.sparesPuts());
        Item item = new Item(position.incrementAndGet(), serverMillis, command.sparePutsSince(serverMillis));
        Partition partition = partitions.computeIfAbsent(key, _ -> new Partition());
        partition.items.add(item);
        addSize(partition, item, 1);
    }

    private void dropFromLargestPartition() {
        Partition largest = Collections.max(partitions.values(), Comparator.comparingLong(each -> each.byteCount));
        for (int count = Math.min(DROP_BATCH_SIZE, largest.items.size()); count > 0; count--) {
            largest.lastDropped = largest.items.remove();
            addSize(largest, largest.lastDropped, -1);
        }
    }

    private void addSize(Partition partition, Item item, int sign) {
        size += sign;
        byteCount += (long) sign * item.command.estimateBytes();
        partition.byteCount += (long) sign * item.command.estimateBytes();
    }

    /** A number that grows with each command. */
    long getPosition() {
        return position.get();
    }

    /** Advances the position without a command, so that the next checkpoint differs from the last. */
    synchronized void advancePosition() {
        position.incrementAndGet();
    }

    /** The retained commands after position {@code from}, in no particular order. */
    synchronized List<Item> listItemsAfter(long from) {
        return partitions.values().stream()
                .flatMap(partition -> partition.items.reversed().stream().takeWhile(item -> item.position > from))
                .toList();
    }

    /** The partitions that have dropped commands after position {@code from}. */
    synchronized List<Gap> listGapsAfter(long from) {
        List<Gap> gaps = new ArrayList<>();
        partitions.forEach((key, partition) -> {
            if (partition.lastDropped != null && partition.lastDropped.position > from) {
                gaps.add(new Gap(partition.lastDropped, key.hasRemovals));
            }
        });
        return gaps;
    }
}
