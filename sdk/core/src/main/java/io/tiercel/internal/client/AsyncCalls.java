package io.tiercel.internal.client;

import io.tiercel.api.OverloadException;
import io.tiercel.internal.concurrent.ContextPropagation;
import io.tiercel.internal.concurrent.Scheduler;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.ClientState;
import io.tiercel.internal.model.MemoryLimits;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a client's asynchronous calls, each on a virtual thread, so that none waits for another. Each ends, at the latest
 * when the client does.
 */
@SuppressWarnings("UndefinedEquals") // A CompletableFuture is equal only to itself.
final class AsyncCalls {
    private static final int MAX_CALLS_PER_CACHE = 100_000;

    /** A parked virtual thread's stack, and the futures. */
    private static final int CALL_OVERHEAD_BYTES = 2048;

    final PendingWrites writes;

    private final Scheduler scheduler;
    private final AtomicLong usedBytes = new AtomicLong();

    /** The calls that have not started: each one's future, with the event of its end, which a caller cannot cancel. */
    private final Map<CompletableFuture<?>, CompletableFuture<?>> waiting = new ConcurrentHashMap<>();

    private volatile boolean closed;

    AsyncCalls(Scheduler scheduler, ClientState clientState) {
        this.writes = new PendingWrites(clientState);
        this.scheduler = scheduler;
    }

    /** One cache's calls. They may take as many bytes as they leave free, so other caches always have capacity. */
    final class CallQueue {
        private final Checks checks;
        private final AtomicInteger callCount = new AtomicInteger();
        private final AtomicLong queueBytes = new AtomicLong();

        CallQueue(Checks checks) {
            this.checks = checks;
        }

        /** Starts once {@code event} has completed; at once if it is null. The arguments retain {@code bytes}. */
        <T extends @Nullable Object> CompletableFuture<T> submitAfter(
                @Nullable CompletableFuture<?> event, long bytes, Supplier<T> work) {
            return submitCall(event, new CompletableFuture<>(), bytes + CALL_OVERHEAD_BYTES, work);
        }

        /** Runs a write after the earlier ones of its subject that this thread has submitted. */
        <T> CompletableFuture<T> submitWrite(PendingWrites.Subject subject, long bytes, Supplier<T> work) {
            CompletableFuture<?> ended = new CompletableFuture<>();
            return submitCall(writes.addWrite(subject, ended), ended, bytes + CALL_OVERHEAD_BYTES, work);
        }

        @SuppressWarnings("FutureReturnValueIgnored") // The call's own future carries every result.
        private <T extends @Nullable Object> CompletableFuture<T> submitCall(
                @Nullable CompletableFuture<?> event, CompletableFuture<?> ended, long bytes, Supplier<T> work) {
            CompletableFuture<T> result = new CompletableFuture<>();
            int count = callCount.incrementAndGet();
            boolean full = queueBytes.addAndGet(bytes) + usedBytes.addAndGet(bytes) > MemoryLimits.ASYNC_CALL_BYTES;
            ended.thenRun(() -> {
                callCount.decrementAndGet();
                queueBytes.addAndGet(-bytes);
                usedBytes.addAndGet(-bytes);
            });
            waiting.put(result, ended);
            if (closed) {
                rejectCall(result, ClientState.newClosedException());
            } else if (count > MAX_CALLS_PER_CACHE || (full && count > 1)) {
                rejectCall(
                        result,
                        new OverloadException(
                                checks.formatMessage(
                                        (count - 1)
                                                + " asynchronous calls are pending, which is its limit in number or in memory; wait for some")));
            } else {
                Runnable call = ContextPropagation.wrapTask(() -> runCall(result, work));
                if (event == null) {
                    scheduler.startVirtualThread(call);
                } else {
                    event.thenRun(() -> scheduler.startVirtualThread(call));
                }
            }
            return result;
        }
    }

    /** Returns a future that completes with {@code event}, or after {@code timeoutNanos}. */
    CompletableFuture<?> withTimeout(CompletableFuture<?> event, long timeoutNanos) {
        CompletableFuture<?> ready = event.copy();
        var timeout = scheduler.scheduleOnce(timeoutNanos, () -> ready.complete(null));
        return ready.thenRun(() -> timeout.cancel(false));
    }

    /**
     * The work runs even if its future was cancelled, so that a write never depends on who is waiting. The next write is
     * released before the caller's stages run, as they may wait for it.
     */
    private <T extends @Nullable Object> void runCall(CompletableFuture<T> result, Supplier<T> work) {
        CompletableFuture<?> ended = waiting.remove(result);
        if (ended == null) {
            return;
        }
        try {
            T value = work.get();
            ended.complete(null);
            result.complete(value);
        } catch (RuntimeException | Error e) {
            ended.complete(null);
            result.completeExceptionally(e);
        }
    }

    private void rejectCall(CompletableFuture<?> result, RuntimeException error) {
        CompletableFuture<?> ended = waiting.remove(result);
        if (ended != null) {
            result.completeExceptionally(error);
            ended.complete(null);
        }
    }

    void close() {
        closed = true;
        waiting.keySet().forEach(result -> rejectCall(result, ClientState.newClosedException()));
    }
}
