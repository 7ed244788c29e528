package io.tiercel.binlog.internal.cdc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.micrometer.core.instrument.MeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.api.CacheException;
import io.tiercel.api.DistributedLock;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a task on one node at a time, until closed. A node whose task fails releases the lock, since another node may
 * still reach the database. Two simultaneous leaders are safe, because invalidation is idempotent.
 */
public final class LeaderElection {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderElection.class);
    private static final Duration LOCK_TIMEOUT = Duration.ofMillis(500);
    private static final long INITIAL_BACKOFF_MILLIS = 100;
    private static final long MAX_BACKOFF_MILLIS = 3000;
    private static final Duration LOG_INTERVAL = Duration.ofMinutes(1);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

    private final CacheClient client;
    private final String readerName;
    private final Duration connectionTimeout;
    private final LeaderTask task;
    private final ReaderMetrics metrics;
    private final Thread thread;
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile @Nullable LeaderTerm activeTerm;
    private long backoffMillis = INITIAL_BACKOFF_MILLIS;
    private long failedAtNanos;
    private long loggedAtNanos;
    private @Nullable String lastFailureMessage;

    /** Reads from the source until a failure, or until {@link LeaderTerm#requireLeadership} throws. */
    public interface LeaderTask {
        void runAsLeader(LeaderTerm term) throws IOException;
    }

    private LeaderElection(
            CacheClient client,
            String readerName,
            Duration connectionTimeout,
            @Nullable MeterRegistry registry,
            LeaderTask task) {
        this.client = client;
        this.readerName = readerName;
        this.connectionTimeout = connectionTimeout;
        this.task = task;
        this.metrics = new ReaderMetrics(registry, readerName);
        this.thread = new Thread(this::runElectionLoop, "tiercel-binlog-" + readerName);
        thread.setDaemon(true);
    }

    /** Starts the election thread. {@code connectionTimeout} is the timeout of the task's connections. */
    static LeaderElection start(
            CacheClient client,
            String readerName,
            Duration connectionTimeout,
            @Nullable MeterRegistry registry,
            LeaderTask task) {
        requireOpenClient(client);
        LeaderElection election = new LeaderElection(client, readerName, connectionTimeout, registry, task);
        election.thread.start();
        return election;
    }

    /** Throws {@link IllegalStateException} if the client is closed. An empty invalidation has no other effect. */
    private static void requireOpenClient(CacheClient client) {
        client.invalidateTags(List.of());
    }

    private void runElectionLoop() {
        try {
            while (closed.getCount() > 0) {
                try {
                    tryAcquireLeadership();
                } catch (IOException | RuntimeException | Error e) {
                    if (closed.getCount() > 0) {
                        requireOpenClient(client);
                        backOffAfterFailure(e);
                    }
                }
            }
        } catch (IllegalStateException | InterruptedException e) {
            LOG.warn("Reader {} stopped: its client was closed, or its thread was interrupted", readerName);
        }
    }

    private void tryAcquireLeadership() throws IOException {
        if (client.health().primaries() == 0) {
            runTerm(null);
            return;
        }
        Optional<DistributedLock.Held> acquiredLock =
                client.lock("tiercel-binlog:" + readerName).tryAcquire(LOCK_TIMEOUT);
        if (acquiredLock.isEmpty()) {
            // After a local failure, the lock holder may be failing too. The lag is reset only after twice the
            // connectionTimeout, by which time a failing holder would have released the lock.
            if (lastFailureMessage == null || System.nanoTime() - failedAtNanos > 2 * connectionTimeout.toNanos()) {
                lastFailureMessage = null;
                metrics.resetLag();
            }
            return;
        }
        try {
            runTerm(acquiredLock.get());
        } finally {
            try {
                acquiredLock.get().close();
            } catch (CacheException e) {
                LOG.debug(
                        "Reader {}: cannot release the leader lock; it is already lost, or will expire", readerName, e);
            }
        }
    }

    private void runTerm(DistributedLock.@Nullable Held lock) throws IOException {
        LeaderTerm term = new LeaderTerm(readerName, lock, metrics);
        activeTerm = term;
        try {
            if (closed.getCount() > 0) {
                task.runAsLeader(term);
            }
        } finally {
            activeTerm = null;
            term.end();
            if (term.hasStartedReading()) {
                backoffMillis = INITIAL_BACKOFF_MILLIS;
                lastFailureMessage = null;
            }
        }
    }

    private void backOffAfterFailure(Throwable e) throws InterruptedException {
        String message = Arguments.sanitizeText(e.toString());
        failedAtNanos = System.nanoTime();
        if (!message.equals(lastFailureMessage) || failedAtNanos - loggedAtNanos > LOG_INTERVAL.toNanos()) {
            loggedAtNanos = failedAtNanos;
            boolean expected = e instanceof IOException || e instanceof CacheException;
            LOG.warn("Reader {} failed on this node and will retry: {}", readerName, message, expected ? null : e);
        }
        lastFailureMessage = message;
        if (!closed.await(backoffMillis, MILLISECONDS)) {
            backoffMillis = Math.min(2 * backoffMillis, MAX_BACKOFF_MILLIS);
        }
    }

    public boolean isLeader() {
        LeaderTerm term = activeTerm;
        return term != null && term.hasStartedReading();
    }

    public Duration getLag() {
        return metrics.getLag();
    }

    public void close() {
        closed.countDown();
        LeaderTerm term = activeTerm;
        if (term != null) {
            term.end();
        }
        try {
            thread.join(CLOSE_TIMEOUT.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        metrics.close();
    }
}
