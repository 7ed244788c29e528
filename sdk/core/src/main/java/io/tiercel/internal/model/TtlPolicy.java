package io.tiercel.internal.model;

/** Decides how long a value is fresh, and when a read should refresh it. */
public interface TtlPolicy {
    long computeTtlMillis();

    long computeDueAt(EntryContent<?> content, Lifetime lifetime);
}
