package io.tiercel.soak;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Every call of one round, checked against the guarantees. A row's value is its version, which a write increments. */
final class History {
    /** The node with no L1 and one thread: it joins no in-flight load, so it reads only what Redis stores. */
    static final int OBSERVER_NODE = -1;

    static final long MAX_STALENESS_NANOS = SECONDS.toNanos(2);

    final Queue<Read> reads = new ConcurrentLinkedQueue<>();
    final Queue<Write> writes = new ConcurrentLinkedQueue<>();
    final Queue<String> errors = new ConcurrentLinkedQueue<>();
    private final long[] versionsAtStart;

    /** {@code latestVersion} is the row's version when the call returned. */
    record Read(int node, int key, long version, long latestVersion, long startNanos) {}

    record Write(int node, int key, long version, long endNanos, boolean reachedRedis) {}

    /** All nodes must have agreed on these versions before the first call. */
    History(long[] versionsAtStart) {
        this.versionsAtStart = versionsAtStart;
    }

    /** The newest version of a key among some writes, by the time at which they had returned. */
    private static final class Timeline {
        private final Map<List<Integer>, TreeMap<Long, Long>> versions = new HashMap<>();

        /** Writes must be added in order of {@code endNanos}. */
        void addWrite(Write write, Integer... timelineKey) {
            versions.computeIfAbsent(List.of(timelineKey), _ -> new TreeMap<>());
            versions.get(List.of(timelineKey))
                    .put(write.endNanos, Math.max(write.version, getVersionBefore(Long.MAX_VALUE, timelineKey)));
        }

        long getVersionBefore(long time, Integer... timelineKey) {
            TreeMap<Long, Long> known = versions.get(List.of(timelineKey));
            Map.Entry<Long, Long> last = known == null ? null : known.lowerEntry(time);
            return last == null ? 0 : last.getValue();
        }
    }

    List<String> findViolations() {
        Timeline ownNode = new Timeline();
        Timeline inRedis = new Timeline();
        writes.stream().sorted(Comparator.comparingLong(Write::endNanos)).forEachOrdered(write -> {
            ownNode.addWrite(write, write.node, write.key);
            if (write.reachedRedis) {
                inRedis.addWrite(write, write.key);
            }
        });
        List<String> violations = new ArrayList<>(errors);
        for (Read read : reads) {
            String violation = findViolatedGuarantee(read, ownNode, inRedis);
            if (violation != null) {
                violations.add(violation + ": " + read + describeOverwrite(read));
            }
        }
        return violations;
    }

    private String findViolatedGuarantee(Read read, Timeline ownNode, Timeline inRedis) {
        if (read.version > read.latestVersion) {
            return "a value that was never written";
        }
        if (read.version < versionsAtStart[read.key]) {
            return "an invalidated value was restored";
        }
        if (read.version < ownNode.getVersionBefore(read.startNanos, read.node, read.key)) {
            return "a node missed its own write";
        }
        if (read.node == OBSERVER_NODE && read.version < inRedis.getVersionBefore(read.startNanos, read.key)) {
            return "a stale fill in Redis";
        }
        return read.version < inRedis.getVersionBefore(read.startNanos - MAX_STALENESS_NANOS, read.key)
                ? "stale for over 2 s"
                : null;
    }

    private String describeOverwrite(Read read) {
        return writes.stream()
                .filter(write ->
                        write.key == read.key && write.version > read.version && write.endNanos < read.startNanos)
                .findFirst()
                .map(write -> ", " + NANOSECONDS.toMicros(read.startNanos - write.endNanos) + " us after " + write)
                .orElse("");
    }
}
