package io.tiercel.internal.l1;

import io.tiercel.internal.model.LocalEntry;

/** A secondary index over L1. An entry is added before it becomes visible, and removed after it is gone. */
public interface EntryIndex {
    EntryIndex NONE = new EntryIndex() {};

    default void addEntry(Object localKey, LocalEntry<?> entry) {}

    default void removeEntry(LocalEntry<?> entry) {}
}
