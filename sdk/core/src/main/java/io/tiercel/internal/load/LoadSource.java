package io.tiercel.internal.load;

import io.tiercel.api.BulkLoader;
import io.tiercel.api.Loader;
import org.jspecify.annotations.Nullable;

/** The loaders for one call. There is at least one.
 *
 * @param waitedNanos how much of {@code loadWait} the call has used
 */
public record LoadSource<K, V>(
        @Nullable Loader<? super K, ? extends V> single,
        @Nullable BulkLoader<K, V> bulk,
        Origin origin,
        long waitedNanos) {
    /** The most keys in one call of a bulk loader, and so in one batch of leases. */
    public static final int MAX_BATCH_SIZE = 1000;

    /** The {@code waitedNanos} of a load that is worth making only if a permit is free. */
    public static final long NO_WAIT = Long.MAX_VALUE / 2;

    public enum Origin {
        /** The builder's loader, which may run on any thread. */
        BUILDER,
        /** The same, in a refresh that no caller waits for. It may lack the caller's context, so no absence is cached. */
        BACKGROUND,
        /** A loader given to one call, which runs only on that caller's thread. */
        CALLER,
        /** Any loader inside a write. It likely holds a connection already, so waiting for a permit could deadlock. */
        WRITE
    }

    public LoadSource(@Nullable Loader<? super K, ? extends V> single, @Nullable BulkLoader<K, V> bulk, Origin origin) {
        this(single, bulk, origin, 0);
    }

    public LoadSource<K, V> withOrigin(Origin newOrigin) {
        return new LoadSource<>(single, bulk, newOrigin, waitedNanos);
    }

    public LoadSource<K, V> afterWait(long nanos) {
        return new LoadSource<>(single, bulk, origin, nanos);
    }

    /** How many keys one loader call takes. */
    public int getBatchSize() {
        return bulk == null ? 1 : MAX_BATCH_SIZE;
    }
}
