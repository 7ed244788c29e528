package io.tiercel.internal.invalidation;

import static java.util.stream.Collectors.groupingBy;

import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.MemoryLimits;
import io.tiercel.internal.model.SparedPuts;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Commands, mostly second deletes, that wait for their time. Over the limit, the cache with the most gets one clear. */
final class DelayedInvalidations {
    private static final int MARK_BYTES = 200;

    private final long delayNanos;
    private final Clock clock;
    private final AutomaticClears automaticClears;
    private final Deque<Batch> batches = new ArrayDeque<>();
    private long byteCount;

    /** Commands, and the crash marks to remove once they are sent. */
    record Batch(long dueAt, Collection<InvalidationCommand> commands, List<CrashMarks.Mark> marks) {
        private long estimateBytes() {
            long bytes = (long) MARK_BYTES * marks.size();
            for (InvalidationCommand command : commands) {
                // A mark holds its commands again, as text.
                bytes += (marks.isEmpty() ? 1L : 2L) * command.estimateBytes();
            }
            return bytes;
        }
    }

    DelayedInvalidations(Duration delay, Clock clock, AutomaticClears automaticClears) {
        this.delayNanos = delay.toNanos();
        this.clock = clock;
        this.automaticClears = automaticClears;
    }

    boolean hasDelay() {
        return delayNanos > 0;
    }

    void addCommands(Collection<InvalidationCommand> commands, List<CrashMarks.Mark> marks) {
        if (commands.isEmpty() && marks.isEmpty()) {
            return;
        }
        long dueAt = clock.now() + delayNanos;
        synchronized (this) {
            if (byteCount >= MemoryLimits.DELAYED_BYTES) {
                widenLargestCache(dueAt);
            }
            addBatch(new Batch(dueAt, commands, marks));
        }
    }

    private void addBatch(Batch batch) {
        byteCount += batch.estimateBytes();
        batches.add(batch);
    }

    /** The marks of that cache's batches are dropped, so they expire as those of a dead writer do. */
    private void widenLargestCache(long dueAt) {
        Map<String, List<InvalidationCommand>> commandsByCache = batches.stream()
                .flatMap(batch -> batch.commands.stream())
                .collect(groupingBy(InvalidationCommand::cacheName));
        var largest = commandsByCache.values().stream()
                .max(Comparator.comparingLong(commands -> commands.stream()
                        .mapToLong(InvalidationCommand::estimateBytes)
                        .sum()))
                .orElse(List.of());
        String cacheName = largest.isEmpty() ? "" : largest.getFirst().cacheName();
        List<Batch> previous = List.copyOf(batches);
        batches.clear();
        byteCount = 0;
        for (Batch batch : previous) {
            var others = batch.commands.stream()
                    .filter(command -> !command.cacheName().equals(cacheName))
                    .toList();
            if (!others.isEmpty() || batch.commands.isEmpty()) {
                addBatch(new Batch(batch.dueAt, others, batch.marks));
            }
        }
        largest.stream()
                .map(InvalidationCommand::sparedPuts)
                .reduce(SparedPuts::intersect)
                .ifPresent(spared -> {
                    automaticClears.recordClear(
                            cacheName,
                            "it has the largest share of the pending second deletes, which fill their memory");
                    addBatch(new Batch(dueAt, List.of(largest.getFirst().widen().withSparedPuts(spared)), List.of()));
                });
    }

    /** Takes all that is due, with no command twice. */
    Batch takeDue(boolean ignoreDelay) {
        Batch due = new Batch(ignoreDelay ? Long.MAX_VALUE : clock.now(), new LinkedHashSet<>(), new ArrayList<>());
        for (Batch next; (next = pollDue(due.dueAt)) != null; ) {
            due.commands.addAll(next.commands);
            due.marks.addAll(next.marks);
        }
        return due;
    }

    private synchronized @Nullable Batch pollDue(long now) {
        if (batches.isEmpty() || batches.getFirst().dueAt > now) {
            return null;
        }
        byteCount -= batches.getFirst().estimateBytes();
        return batches.removeFirst();
    }
}
