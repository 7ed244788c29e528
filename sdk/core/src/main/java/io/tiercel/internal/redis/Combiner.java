package io.tiercel.internal.redis;

import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.concurrent.Scheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.exceptions.JedisConnectionException;

/**
 * Flat combining: concurrent callers share round trips to one server, with no I/O thread. A caller enqueues its request.
 * Whichever caller gets an idle connection sends all queued requests and unparks their callers, so a single caller
 * needs no thread handoff.
 *
 * <p>A virtual thread never sends: the JDK closes a socket when a virtual thread that waits on it is interrupted, which would
 * fail the other callers. It hands the connection to a platform thread, which sends until the queue is empty.
 *
 * <p>No wake-up is lost: a caller enqueues and then polls for a connection, while a sender releases its connection and
 * then checks the queue. The first I/O failure fails every request and closes the combiner, which opens the server's
 * breaker.
 */
final class Combiner {

    private static final int MAX_YIELDS = 8;

    private final List<PipelinedConnection> connections;
    private final Queue<PipelinedConnection> idleConnections;
    private final Queue<Request> queue = new ConcurrentLinkedQueue<>();
    private final Consumer<RuntimeException> onFailure;
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private final Clock clock;
    private final Executor platformExecutor;
    private final YieldPolicy yieldPolicy;

    private static final class Request {
        final List<RedisOp> ops;
        final Thread caller = Thread.currentThread();
        volatile boolean dequeued;
        volatile boolean done;
        private volatile boolean parked;

        Request(List<RedisOp> ops) {
            this.ops = ops;
        }

        void park() {
            parked = true;
            if (!done) {
                LockSupport.park(this);
            }
        }

        void complete() {
            done = true;
            if (parked) {
                LockSupport.unpark(caller);
            }
        }
    }

    Combiner(List<PipelinedConnection> connections, Scheduler scheduler, Consumer<RuntimeException> onFailure) {
        this.clock = scheduler.clock;
        this.platformExecutor = scheduler::executeOnWorker;
        this.yieldPolicy = new YieldPolicy(clock.now());
        this.connections = connections;
        this.idleConnections = new ConcurrentLinkedQueue<>(connections);
        this.onFailure = onFailure;
    }

    /** Blocks for at most a few timeouts. An interrupt is restored on return, so that it cannot fail other requests. */
    void execute(List<RedisOp> ops) {
        Request request = new Request(ops);
        queue.add(request);
        boolean interrupted = false;
        boolean virtual = request.caller.isVirtual();
        int remainingYields = virtual ? 0 : MAX_YIELDS;
        while (!request.done) {
            interrupted |= Thread.interrupted();
            PipelinedConnection connection = request.dequeued ? null : idleConnections.poll();
            if (connection != null && virtual) {
                handOver(connection);
                request.park();
            } else if (connection != null) {
                sendBatch(connection);
                releaseConnection(connection);
            } else if (failure.get() != null && !request.dequeued) {
                failQueuedRequests();
            } else if (remainingYields-- <= 0 || !tryYield()) {
                request.park();
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is only an optimization: parking follows it.
    private boolean tryYield() {
        long now = clock.now();
        if (!yieldPolicy.shouldYield(now)) {
            return false;
        }
        Thread.yield();
        yieldPolicy.recordYield(now, clock.now());
        return true;
    }

    private void handOver(PipelinedConnection connection) {
        try {
            platformExecutor.execute(() -> {
                while (!queue.isEmpty() && failure.get() == null) {
                    sendBatch(connection);
                }
                releaseConnection(connection);
            });
        } catch (RuntimeException | Error e) {
            close(new JedisConnectionException("no thread could be started", e));
            connection.close();
        }
    }

    /** A batch is bounded in cost, so that it cannot delay all later callers. */
    private void sendBatch(PipelinedConnection connection) {
        long cost = 0;
        List<Request> batch = new ArrayList<>();
        List<RedisOp> ops = new ArrayList<>();
        for (Request next; cost < RedisOp.MAX_REQUEST_COST && (next = queue.poll()) != null; ) {
            next.dequeued = true;
            batch.add(next);
            for (RedisOp op : next.ops) {
                ops.add(op);
                cost += op.getCost();
            }
        }
        try {
            if (!ops.isEmpty()) {
                yieldPolicy.recordCallerCount(batch.size());
                connection.execute(ops);
            }
        } catch (RuntimeException | Error e) {
            close(e instanceof RuntimeException runtime ? runtime : new JedisConnectionException(e));
            ops.forEach(op -> op.complete(failure.get()));
        } finally {
            batch.forEach(Request::complete);
        }
    }

    private void releaseConnection(PipelinedConnection connection) {
        if (failure.get() != null) {
            connection.close();
            return;
        }
        idleConnections.add(connection);
        Request next = queue.peek();
        if (failure.get() != null) {
            closeIdleConnections();
        } else if (next != null) {
            LockSupport.unpark(next.caller);
        }
    }

    /** Fails the queued requests with {@code cause}. Connections in use close when their round trip ends. */
    void close(RuntimeException cause) {
        if (failure.compareAndSet(null, cause)) {
            onFailure.accept(cause);
            closeIdleConnections();
            failQueuedRequests();
        }
    }

    boolean isClosed() {
        return failure.get() != null;
    }

    private void closeIdleConnections() {
        for (PipelinedConnection connection; (connection = idleConnections.poll()) != null; ) {
            connection.close();
        }
    }

    private void failQueuedRequests() {
        for (Request request; (request = queue.poll()) != null; ) {
            request.dequeued = true;
            request.ops.forEach(op -> op.complete(failure.get()));
            request.complete();
        }
    }

    /** Unblocks a sender whose write has made no progress since the last call. */
    void abortStalledWrites() {
        for (PipelinedConnection connection : connections) {
            if (connection.isWriteStalled()) {
                close(new JedisConnectionException("a write timed out"));
                connection.close();
            }
        }
    }

    /** Fails the queued requests and closes every connection, including those in use. */
    void abort() {
        close(new JedisConnectionException("the connection was closed"));
        connections.forEach(PipelinedConnection::close);
    }
}
