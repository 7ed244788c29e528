package io.tiercel.internal.l1;

import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The hits that Caffeine's eviction policy has not recorded yet. Recording one costs many times the hit, so that is left
 * to the next write or tick. A tick keeps its first hits only: all of 40,000 a second, and a sample of more.
 *
 * <p>Hits take no lock. A race loses one or records it twice, and neither affects correctness.
 */
final class HitBuffer {
    private static final int CAPACITY = 2000;

    private final @Nullable Object[] keys = new Object[CAPACITY];
    private final ReentrantLock drainLock = new ReentrantLock();
    private final Consumer<Object> evictionPolicy;
    private int writeIndex;
    private int readIndex;

    HitBuffer(Consumer<Object> evictionPolicy) {
        this.evictionPolicy = evictionPolicy;
    }

    void recordHit(Object key) {
        int index = writeIndex;
        if (index < CAPACITY) {
            keys[index] = key;
            writeIndex = index + 1;
        }
    }

    void drainHits() {
        if (readIndex < writeIndex && drainLock.tryLock()) {
            try {
                for (int end = writeIndex; readIndex < end; readIndex++) {
                    Object key = keys[readIndex];
                    keys[readIndex] = null;
                    if (key != null) {
                        evictionPolicy.accept(key);
                    }
                }
            } finally {
                drainLock.unlock();
            }
        }
    }

    void drainAndReset() {
        drainLock.lock();
        try {
            drainHits();
            readIndex = 0;
            writeIndex = 0;
        } finally {
            drainLock.unlock();
        }
    }
}
