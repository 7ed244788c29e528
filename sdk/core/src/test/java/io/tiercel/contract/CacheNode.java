package io.tiercel.contract;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.api.Action;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import io.tiercel.contract.ContractCase.CallStyle;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One node's cache, called in {@code callStyle} with labels as values. An operation with no form in that style uses
 * the single blocking form. A bulk call adds the key's sibling, a row that never changes, so that each batch has two keys.
 */
record CacheNode(String name, CacheClient client, Cache<Long, String> cache, CallStyle callStyle, RowValues values) {
    static final String SIBLING_LABEL = "sibling";

    static long getSiblingKey(long key) {
        return key + 100;
    }

    @Nullable
    String get(long key) {
        return values.toLabel(
                switch (callStyle) {
                    case SINGLE -> cache.get(key);
                    case BULK -> getWithSibling(key);
                    case ASYNC -> awaitFuture(cache.async().get(key));
                });
    }

    private @Nullable String getWithSibling(long key) {
        long siblingKey = getSiblingKey(key);
        Map<Long, String> result = cache.getAll(List.of(key, siblingKey));
        assertThat(List.copyOf(result.keySet())).isIn(List.of(key, siblingKey), List.of(siblingKey));
        assertThat(values.toLabel(result.get(siblingKey))).isEqualTo(SIBLING_LABEL);
        return result.get(key);
    }

    @Nullable
    String getIfPresent(long key) {
        return values.toLabel(
                callStyle == CallStyle.ASYNC ? awaitFuture(cache.async().getIfPresent(key)) : cache.getIfPresent(key));
    }

    @Nullable
    String getFresh(long key) {
        return values.toLabel(cache.getFresh(key));
    }

    void refresh(long key) {
        awaitFuture(cache.refresh(key));
    }

    Invalidation put(long key, String label) {
        String value = values.toValue(label);
        return switch (callStyle) {
            case SINGLE -> cache.put(key, value);
            case BULK -> cache.putAll(Map.of(key, value, getSiblingKey(key), values.toValue(SIBLING_LABEL)));
            case ASYNC -> awaitFuture(cache.async().put(key, value));
        };
    }

    Invalidation update(long key, Action write) {
        return callStyle == CallStyle.ASYNC ? awaitFuture(cache.async().update(key, write)) : cache.update(key, write);
    }

    Invalidation invalidate(long key) {
        return switch (callStyle) {
            case SINGLE -> cache.invalidate(key);
            case BULK -> cache.invalidateAll(List.of(key, getSiblingKey(key)));
            case ASYNC -> awaitFuture(cache.async().invalidate(key));
        };
    }

    /** Returns the future's result, or throws its failure as the blocking call would. */
    private static <T> T awaitFuture(CompletableFuture<T> future) {
        try {
            return future.get(60, SECONDS);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof RuntimeException cause) {
                throw cause;
            }
            throw new AssertionError("the future failed with an Error or a checked exception", e);
        } catch (InterruptedException | TimeoutException e) {
            throw new AssertionError("the future did not complete within 60 s", e);
        }
    }
}
