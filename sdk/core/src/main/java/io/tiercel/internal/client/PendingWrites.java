package io.tiercel.internal.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.tiercel.api.DeadlineException;
import io.tiercel.internal.concurrent.Futures;
import io.tiercel.internal.model.CacheContext;
import io.tiercel.internal.model.CacheKey;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.ClientState;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The asynchronous writes that have not ended, by the thread that submitted them. A thread's later calls wait for its
 * own, so its writes of a key take effect in call order. No call waits for another thread's.
 */
final class PendingWrites {

    /** Each future completes once its write, and every earlier one of the same subject, has ended. */
    private final Map<Thread, Map<Subject, CompletableFuture<?>>> lastWritesByThread = new ConcurrentHashMap<>();

    private final ClientState clientState;

    record Subject(String cacheName, String id) {}

    PendingWrites(ClientState clientState) {
        this.clientState = clientState;
    }

    /** Adds a write that ends with {@code ended}. Returns the one before it, if any. */
    @SuppressWarnings("FutureReturnValueIgnored") // The stage only removes the record.
    @Nullable
    CompletableFuture<?> addWrite(Subject subject, CompletableFuture<?> ended) {
        Thread thread = Thread.currentThread();
        CompletableFuture<?> previous = findWrite(subject);
        CompletableFuture<?> last = previous == null ? ended : CompletableFuture.allOf(previous, ended);
        // An L1 hit must not overtake its thread's write.
        clientState.addSlowPathReasons(1);
        lastWritesByThread.compute(thread, (_, existing) -> {
            Map<Subject, CompletableFuture<?>> writes = existing != null ? existing : new ConcurrentHashMap<>();
            writes.put(subject, last);
            return writes;
        });
        last.thenRun(() -> {
            lastWritesByThread.computeIfPresent(
                    thread, (_, writes) -> writes.remove(subject, last) && writes.isEmpty() ? null : writes);
            clientState.addSlowPathReasons(-1);
        });
        return previous;
    }

    boolean isEmpty() {
        return lastWritesByThread.isEmpty();
    }

    /** The last write of {@code subject} that this thread has submitted, unless it has ended. */
    @Nullable
    CompletableFuture<?> findWrite(Subject subject) {
        return getOwnWrites().get(subject);
    }

    private Map<Subject, CompletableFuture<?>> getOwnWrites() {
        return lastWritesByThread.getOrDefault(Thread.currentThread(), Map.of());
    }

    /** Waits for this thread's writes of these keys. */
    void awaitKeys(CacheContext context, Collection<? extends CacheKey<?>> keys) {
        if (!isEmpty()) {
            awaitWrites(findWrites(context, keys));
        }
    }

    /** As {@link #awaitKeys}, for a read: the wait ends at an interrupt, and at {@code loadTimeout}. */
    void awaitKeysForRead(CacheContext context, Collection<? extends CacheKey<?>> keys) {
        if (hasOwnWrites()) {
            awaitWithin(context.checks(), findWrites(context, keys), context.loadTimeoutNanos());
        }
    }

    /** Waits for this thread's writes to one cache. */
    void awaitCache(CacheContext context, long timeoutNanos) {
        awaitWithin(context.checks(), findWrites(context.name()::equals), timeoutNanos);
    }

    /** Waits for the writes of every thread. Returns false if some have not ended in time. */
    boolean awaitAllThreads(long timeoutNanos) {
        return Futures.awaitUninterruptibly(
                combineWrites(lastWritesByThread.values().stream().flatMap(writes -> writes.values().stream())),
                timeoutNanos);
    }

    boolean hasOwnWrites() {
        return !getOwnWrites().isEmpty();
    }

    private Stream<CompletableFuture<?>> findWrites(CacheContext context, Collection<? extends CacheKey<?>> keys) {
        return keys.stream().flatMap(key -> Stream.ofNullable(findWrite(new Subject(context.name(), key.id()))));
    }

    private Stream<CompletableFuture<?>> findWrites(Predicate<String> cacheFilter) {
        return getOwnWrites().entrySet().stream()
                .filter(write -> cacheFilter.test(write.getKey().cacheName))
                .map(Map.Entry::getValue);
    }

    private static CompletableFuture<?> combineWrites(Stream<CompletableFuture<?>> writes) {
        return CompletableFuture.allOf(writes.toArray(CompletableFuture<?>[]::new));
    }

    private static void awaitWithin(Checks checks, Stream<CompletableFuture<?>> writes, long timeoutNanos) {
        CompletableFuture<?> ended = combineWrites(writes);
        if (!ended.isDone()
                && !checks.callUserCode(
                        "the wait for an asynchronous write", () -> Futures.await(ended, timeoutNanos))) {
            throw new DeadlineException(
                    checks.formatMessage("this thread's earlier asynchronous write did not end within "
                            + NANOSECONDS.toMillis(timeoutNanos) + " ms"));
        }
    }

    /** Waits for this thread's writes to the caches whose names {@code filter} accepts. */
    void awaitCaches(Predicate<String> filter) {
        if (!isEmpty()) {
            awaitWrites(findWrites(filter));
        }
    }

    /** It has no timeout, and ignores interrupts: a blocking call would have spent as long in the same write. */
    private static void awaitWrites(Stream<CompletableFuture<?>> writes) {
        writes.forEach(CompletableFuture::join);
    }
}
