package io.tiercel.internal.l2;

import io.tiercel.internal.format.Envelope;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.EncodedEntry;
import io.tiercel.internal.model.EntryContent;
import io.tiercel.internal.redis.RedisOp;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Ties entries to versions that are stored apart from them. The defaults are those of a cache with no such versions. */
public interface EntryValidator {
    EntryValidator NONE = new EntryValidator() {};

    sealed interface Validation {
        /** Holds the versions to store with the entry. */
        record Valid(Map<String, Long> versions) implements Validation {}

        record Invalid() implements Validation {}

        /** Redis did not answer. */
        record Unknown() implements Validation {}
    }

    /** The fingerprint to store, so that a node which validates differently does not read these entries. */
    default int adjustShape(int shape) {
        return shape;
    }

    /** An operation to send with a lease request. Its reply becomes {@link Lease#versionPosition()}. */
    default @Nullable RedisOp captureVersions() {
        return null;
    }

    /** Checks for invalidations since {@code lease} was acquired; a put has no lease. */
    default <K, V> Function<CacheKey<K>, Validation> validateBeforeStore(
            Map<CacheKey<K>, EncodedEntry<V>> entries, @Nullable Lease lease) {
        return _ -> new Validation.Valid(Map.of());
    }

    /** Checks the versions that entries were stored with. */
    default <K> Function<CacheKey<K>, Validation> validateAfterRead(Map<CacheKey<K>, Envelope> entries) {
        return _ -> new Validation.Invalid();
    }

    /** The operations that keep an entry's versions in Redis for another {@code keepMillis}. */
    default List<RedisOp> extendVersions(EntryContent<?> content, long keepMillis) {
        return List.of();
    }

    /** Whether a load that began at this local time may have been invalidated without losing its lease. */
    default boolean mayHaveInvalidated(long loadStartedAt) {
        return false;
    }
}
