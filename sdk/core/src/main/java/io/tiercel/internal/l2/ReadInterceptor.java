package io.tiercel.internal.l2;

import io.tiercel.internal.model.CacheKey;
import java.util.Map;

/** Sees the states that a round trip has read, before they answer a caller or enter L1. */
public interface ReadInterceptor<K, V> {
    /** Returns the states that replace some of {@code states}, which were requested at {@code requestedAt}. */
    Map<CacheKey<K>, RemoteEntryState<V>> afterRead(Map<CacheKey<K>, RemoteEntryState<V>> states, long requestedAt);
}
