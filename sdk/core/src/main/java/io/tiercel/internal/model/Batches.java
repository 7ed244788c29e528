package io.tiercel.internal.model;

import static java.util.stream.Gatherers.windowFixed;

import java.util.List;

/** Splits work into batches of a bounded size. */
public final class Batches {
    private Batches() {}

    public static <T> List<List<T>> partition(List<T> items, int maxSize) {
        return !items.isEmpty() && items.size() <= maxSize
                ? List.of(items)
                : items.stream().gather(windowFixed(maxSize)).toList();
    }
}
