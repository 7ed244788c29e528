package io.tiercel.internal.tags;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.tiercel.api.CacheException;
import io.tiercel.internal.format.EntryHeader;
import io.tiercel.internal.format.Envelope;
import io.tiercel.internal.l2.EntryValidator;
import io.tiercel.internal.l2.Lease;
import io.tiercel.internal.l2.ReadInterceptor;
import io.tiercel.internal.l2.RemoteEntryState;
import io.tiercel.internal.l2.RemoteEntryState.Present;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.EntryContent;
import io.tiercel.internal.model.InvalidationCommand;
import io.tiercel.internal.model.LocalEntry;
import io.tiercel.internal.redis.RedisOp;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The tags of a cache whose put values have no other copy. Those values outlive any change of the cache's tag functions,
 * and the widening of overflowed tags to {@link InvalidationCommand#ALL_TAGS}.
 * A cache with no tag function still validates the tags that it finds.
 */
public record RedisOnlyTags<K, V>(
        TagValidator validator, TagStore store, TagResolver<K, V> resolver, CacheContext context)
        implements EntryValidator, ReadInterceptor<K, V> {
    private EntryValidator getWriteValidator() {
        return context.tagged() ? validator : EntryValidator.NONE;
    }

    @Override
    public int adjustShape(int shape) {
        return getWriteValidator().adjustShape(shape);
    }

    @Override
    public @Nullable RedisOp captureVersions() {
        return getWriteValidator().captureVersions();
    }

    @Override
    public <Q, W> Function<CacheKey<Q>, Validation> validateBeforeStore(
            Map<CacheKey<Q>, EncodedEntry<W>> entries, @Nullable Lease lease) {
        return getWriteValidator().validateBeforeStore(entries, lease);
    }

    @Override
    public <Q> Function<CacheKey<Q>, Validation> validateAfterRead(Map<CacheKey<Q>, Envelope> entries) {
        Map<CacheKey<Q>, Envelope> checked = new HashMap<>(entries);
        checked.replaceAll((_, entry) -> {
            Map<String, Long> tags = new HashMap<>(entry.tags());
            if (entry.header().hasFlag(EntryHeader.PUT)) {
                tags.remove(InvalidationCommand.ALL_TAGS);
            }
            return new Envelope(entry.header(), tags, entry.bytes(), entry.offset());
        });
        return validator.validateAfterRead(checked);
    }

    @Override
    public List<RedisOp> extendVersions(EntryContent<?> content, long keepMillis) {
        return validator.extendVersions(content, keepMillis);
    }

    @Override
    public boolean mayHaveInvalidated(long loadStartedAt) {
        return getWriteValidator().mayHaveInvalidated(loadStartedAt);
    }

    /** Gives each put value the tags that it was stored without. It is invalid if one was invalidated since its write. */
    @Override
    public Map<CacheKey<K>, RemoteEntryState<V>> afterRead(
            Map<CacheKey<K>, RemoteEntryState<V>> states, long requestedAt) {
        Map<CacheKey<K>, RemoteEntryState<V>> changed = new HashMap<>();
        states.forEach((key, state) -> {
            if (context.tagged()
                    && state instanceof Present<V> present
                    && present.entry().content.put()) {
                Set<String> addedTags = new HashSet<>(resolveTags(key, present));
                addedTags.removeAll(present.entry().content.tags());
                addedTags.remove(InvalidationCommand.ALL_TAGS);
                if (!addedTags.isEmpty()) {
                    changed.put(key, addTags(present, addedTags, requestedAt));
                }
            }
        });
        return changed;
    }

    /** The function may fail on a value of an older shape, which must stay readable. */
    private Set<String> resolveTags(CacheKey<K> key, Present<V> present) {
        try {
            return resolver.resolveTags(key.key(), present.entry().value);
        } catch (CacheException _) {
            return Set.of();
        }
    }

    private RemoteEntryState<V> addTags(Present<V> present, Set<String> addedTags, long requestedAt) {
        LocalEntry<V> entry = present.entry();
        long keepMillis = Math.max(0, NANOSECONDS.toMillis(entry.lifetime.keepUntil() - requestedAt));
        List<RedisOp> reads = addedTags.stream()
                .map(tag -> store.createAcquire(tag, keepMillis))
                .toList();
        store.redis().execute(reads);
        for (RedisOp read : reads) {
            // The version of a tag that has been invalidated is the time of that, in microseconds.
            Long version = TagStore.parseVersion(read, true);
            if (version == null) {
                return new RemoteEntryState.Unreachable<>();
            } else if (version / 1000 >= present.header().writtenAt()) {
                return new RemoteEntryState.Unusable<>(present.header(), present.chunks());
            }
        }
        addedTags.addAll(entry.content.tags());
        var content = new EntryContent<V>(entry.value, Set.copyOf(addedTags), entry.content.size(), true);
        return new Present<>(
                present.header(), present.chunks(), context.createEntry(content, entry.lifetime, requestedAt));
    }
}
