package io.tiercel.internal.writebehind;

import io.tiercel.internal.concurrent.ByteBudget;
import io.tiercel.internal.model.InvalidationCommand;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What this node knows about a queue apart from Redis, for when Redis loses writes: its own writes that are not in the
 * database yet, and the latest sequence number of each key that any node has written there. The histories of a client share
 * a bound in bytes, and each forgets its oldest records first.
 */
final class WriteHistory {

    private static final int RECORD_OVERHEAD_BYTES = 128;
    private static final Pattern NOTICE = Pattern.compile("(\\d{1,17}):(.*)");

    private final ByteBudget budget;
    private final BoundedMap<OwnWrite> unwritten;
    private final BoundedMap<Long> writtenSequences;
    private volatile long highestSequence;

    /** A write that the server {@code serverId} has acknowledged. */
    @SuppressWarnings("ArrayRecordComponent")
    record OwnWrite(String id, byte[] entry, long sequence, String serverId) {}

    WriteHistory(ByteBudget budget) {
        this.budget = budget;
        this.unwritten = new BoundedMap<>(write -> write.entry.length);
        this.writtenSequences = new BoundedMap<>(_ -> 0);
    }

    private final class BoundedMap<T> {
        final SequencedMap<String, T> records = new LinkedHashMap<>();
        private final ToIntFunction<T> weigher;
        private final ByteBudget.Account account = budget.openAccount(this::dropOldest);

        BoundedMap(ToIntFunction<T> weigher) {
            this.weigher = weigher;
        }

        void put(String id, T value) {
            remove(id);
            records.put(id, value);
            account.addBytes(countBytes(id, value));
        }

        private void dropOldest(long bytes) {
            synchronized (WriteHistory.this) {
                for (long target = account.getBytes() - bytes; account.getBytes() > target && !records.isEmpty(); ) {
                    remove(records.firstEntry().getKey());
                }
            }
        }

        void remove(String id) {
            T removed = records.remove(id);
            account.addBytes(removed == null ? 0 : -countBytes(id, removed));
        }

        private long countBytes(String id, T value) {
            return RECORD_OVERHEAD_BYTES + 2L * id.length() + weigher.applyAsInt(value);
        }
    }

    void recordQueued(OwnWrite write) {
        synchronized (this) {
            highestSequence = Math.max(highestSequence, write.sequence);
            OwnWrite previous = unwritten.records.get(write.id);
            if (write.sequence > Math.max(getWrittenSequence(write.id), previous == null ? 0 : previous.sequence)) {
                unwritten.put(write.id, write);
            }
        }
        budget.enforceBound();
    }

    void recordWritten(String id, long sequence) {
        synchronized (this) {
            highestSequence = Math.max(highestSequence, sequence);
            writtenSequences.put(id, Math.max(sequence, getWrittenSequence(id)));
            OwnWrite write = unwritten.records.get(id);
            if (write != null && write.sequence <= sequence) {
                unwritten.remove(id);
            }
        }
        budget.enforceBound();
    }

    void observeCommand(InvalidationCommand command) {
        Matcher notice = command.kind() == InvalidationCommand.Kind.WRITTEN ? NOTICE.matcher(command.id()) : null;
        if (notice != null && notice.matches()) {
            recordWritten(notice.group(2), Long.parseLong(notice.group(1)));
        }
    }

    /** Returns 0 if this node knows of no write of the key. */
    synchronized long getWrittenSequence(String id) {
        return writtenSequences.records.getOrDefault(id, 0L);
    }

    /** Whether the database has a later write of the key, so that this one must be neither read nor written. */
    boolean isSuperseded(String id, byte[] entry) {
        long sequence = QueueCodec.getSequence(entry);
        return sequence > 0 && sequence < getWrittenSequence(id);
    }

    long getHighestSequence() {
        return highestSequence;
    }

    synchronized List<OwnWrite> listUnwritten() {
        return List.copyOf(unwritten.records.values());
    }

    /** For when the queue was empty after these writes: their notices were missed, or they are dead letters. */
    synchronized void forgetUnwritten(long maxSequence) {
        listUnwritten().stream()
                .filter(write -> write.sequence <= maxSequence)
                .forEach(write -> unwritten.remove(write.id));
    }
}
