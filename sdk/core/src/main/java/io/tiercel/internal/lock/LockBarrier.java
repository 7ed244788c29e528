package io.tiercel.internal.lock;

/** What makes one holder's writes visible to the next. */
public interface LockBarrier {
    LockBarrier NONE = new LockBarrier() {};

    default void afterAcquire() {}

    default void beforeRelease() {}
}
