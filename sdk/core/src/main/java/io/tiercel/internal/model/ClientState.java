package io.tiercel.internal.model;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Whether a client is closed, bypassed, or has a thread inside a write, behind one counter for the L1 hit to test. */
public final class ClientState {
    private final AtomicInteger slowPathReasons = new AtomicInteger();
    private final AtomicBoolean bypassed = new AtomicBoolean();
    private volatile boolean closed;

    public boolean isFastPathEnabled() {
        return slowPathReasons.get() == 0;
    }

    /** Adds {@code delta} to the number of reasons for which reads must check the state of their thread. */
    public void addSlowPathReasons(int delta) {
        slowPathReasons.addAndGet(delta);
    }

    public void setBypassed(boolean bypass) {
        if (bypassed.compareAndSet(!bypass, bypass)) {
            addSlowPathReasons(bypass ? 1 : -1);
        }
    }

    public boolean isBypassed() {
        return bypassed.get();
    }

    public void close() {
        closed = true;
        addSlowPathReasons(1);
    }

    public void checkOpen() {
        if (closed) {
            throw newClosedException();
        }
    }

    public static IllegalStateException newClosedException() {
        return new IllegalStateException("the CacheClient is closed; keep it open while its caches are in use");
    }
}
