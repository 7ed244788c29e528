package io.tiercel.internal.concurrent;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The tasks of caches that sleep until a message wakes them. A message can be missed, so they are also woken in turn, at
 * a rate that does not depend on their number, and all at once when messages may have been lost.
 */
public final class IdleTasks {
    public static final Duration INTERVAL = Duration.ofMillis(200);

    private static final Duration MIN_ROUND_TIME = Duration.ofSeconds(1);

    private final List<Scheduler.RepeatingTask> tasks = new CopyOnWriteArrayList<>();
    private final Backoff roundBackoff;
    private int nextIndex;
    private long lastEpoch;

    public IdleTasks(Clock clock) {
        this.roundBackoff = new Backoff(clock, MIN_ROUND_TIME, MIN_ROUND_TIME);
    }

    public void addTask(Scheduler.RepeatingTask task) {
        tasks.add(task);
    }

    /** {@code epoch} changes when a connection or a subscription has been replaced. */
    public void wakeTasks(long epoch) {
        if (epoch != lastEpoch) {
            lastEpoch = epoch;
            tasks.forEach(Scheduler.RepeatingTask::wake);
        } else if (nextIndex < tasks.size()) {
            tasks.get(nextIndex++).wake();
        } else if (roundBackoff.tryBeginAttempt()) {
            nextIndex = 0;
        }
    }
}
