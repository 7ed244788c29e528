package io.tiercel.internal.bloom;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.tiercel.internal.l1.ValidityWindow;
import io.tiercel.internal.model.InvalidationCommand;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A Bloom filter in this node's memory. The bus keeps it up to date, so it is valid exactly as long as an L1 entry is.
 * While a new one is built, ids go into both: an id that the new one misses was committed before its stream was opened.
 */
public final class LocalFilter<K, V> extends BloomMissFilter<K, V> {
    private static final State EMPTY = new State(null, null);

    private final ValidityWindow validity;
    private final ReentrantLock rebuildLock = new ReentrantLock();
    private final AtomicReference<State> state = new AtomicReference<>(EMPTY);

    private record State(
            @Nullable BitArray current, @Nullable BitArray next) {}

    public LocalFilter(Settings<K> settings, Owner<K> owner, ValidityWindow validity) {
        super(settings, owner);
        this.validity = validity;
    }

    @Override
    Set<String> findAbsentIds(List<String> ids) {
        BitArray bits = getIfValid();
        return bits == null
                ? Set.of()
                : ids.stream().filter(id -> !bits.testAndSetBits(id, false)).collect(toSet());
    }

    private @Nullable BitArray getIfValid() {
        BitArray bits = requireNonNull(state.get()).current;
        if (bits != null && bits.createdAt >= validity.getMinValidatedAt()) {
            return bits;
        }
        maintenanceTask.wake();
        return null;
    }

    @Override
    public boolean ready() {
        return getIfValid() != null;
    }

    /** It must run before L1's listener: a reader that finds no in-flight load must not find the old filter. */
    public void applyCommand(InvalidationCommand command) {
        if (command.kind() == InvalidationCommand.Kind.KEY) {
            State filters = requireNonNull(state.get());
            Stream.of(filters.current, filters.next)
                    .filter(Objects::nonNull)
                    .forEach(bits -> requireNonNull(bits).testAndSetBits(command.id(), true));
        } else if (SharedFilterStore.mayHideInserts(command)) {
            state.set(EMPTY);
            maintenanceTask.wake();
        }
    }

    @Override
    void rebuildNow() {
        rebuildLock.lock();
        try {
            BitArray next = new BitArray(settings, context.now());
            state.updateAndGet(old -> new State(old.current, next));
            consumeAllIds(ids -> ids.forEachOrdered(id -> next.testAndSetBits(id, true)));
            state.updateAndGet(old -> next.equals(old.next) ? new State(next, null) : old);
        } finally {
            state.updateAndGet(old -> new State(old.current, null));
            rebuildLock.unlock();
        }
    }

    @Override
    boolean rebuildIfDue() {
        BitArray bits = getIfValid();
        boolean due = bits == null || context.now() - bits.createdAt > MAX_AGE.toNanos();
        if (due && validity.isBusUp() && !rebuildLock.isLocked()) {
            rebuildNow();
        }
        return !due;
    }

    private static final class BitArray {
        final long createdAt;
        private final AtomicLongArray words;
        private final int hashCount;

        BitArray(Settings<?> settings, long createdAt) {
            this.createdAt = createdAt;
            long bits = settings.countBits();
            this.words = new AtomicLongArray((int) (bits / Long.SIZE + 1));
            this.hashCount = Math.max(1, (int) Math.round(Math.log(2) * bits / settings.expectedIds()));
        }

        /** Returns whether all of the id's bits were set, and sets them if {@code set}. */
        boolean testAndSetBits(String id, boolean set) {
            long seed = id.length();
            for (int i = 0; i < id.length(); i++) {
                seed = Long.rotateLeft((seed ^ id.charAt(i)) * 0x9E3779B97F4A7C15L, 29);
            }
            SplittableRandom positions = new SplittableRandom(seed);
            boolean present = true;
            for (int i = 0; i < hashCount && (set || present); i++) {
                long position = positions.nextLong((long) words.length() * Long.SIZE);
                int word = (int) (position / Long.SIZE);
                long bit = 1L << (position % Long.SIZE);
                present &= ((set ? words.getAndAccumulate(word, bit, (a, b) -> a | b) : words.get(word)) & bit) != 0;
            }
            return present;
        }
    }
}
