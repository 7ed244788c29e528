package io.tiercel.binlog.internal.cdc;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.tiercel.api.CacheException;
import io.tiercel.api.DistributedLock;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One uninterrupted period in which this node is the leader. */
public final class LeaderTerm {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderTerm.class);
    private static final long LOCK_CHECK_INTERVAL_NANOS = SECONDS.toNanos(1);
    private static final Duration FLUSH_TIMEOUT = Duration.ofMillis(100);

    private final String readerName;
    private final DistributedLock.@Nullable Held lock;
    private final ReaderMetrics metrics;
    private long lockCheckedAtNanos = System.nanoTime();
    private volatile @Nullable Closeable connection;
    private volatile boolean ended;
    private volatile boolean reading;

    LeaderTerm(String readerName, DistributedLock.@Nullable Held lock, ReaderMetrics metrics) {
        this.readerName = readerName;
        this.lock = lock;
        this.metrics = metrics;
    }

    public ReaderMetrics getMetrics() {
        return metrics;
    }

    /**
     * Throws {@link CacheException} if the reader is closed or the lock is lost. Queries Redis at most once a second.
     */
    public void requireLeadership() {
        if (ended) {
            throw new CacheException("the reader was closed");
        }
        if (lock != null && System.nanoTime() - lockCheckedAtNanos > LOCK_CHECK_INTERVAL_NANOS) {
            if (!lock.isHeld()) {
                throw new CacheException("this node lost the leader lock in Redis");
            }
            lockCheckedAtNanos = System.nanoTime();
        }
    }

    /** Repeats {@code flush} until it succeeds. No events are read meanwhile, which provides backpressure. */
    public void awaitFlush(Predicate<Duration> flush) {
        while (!flush.test(FLUSH_TIMEOUT)) {
            requireLeadership();
        }
    }

    /** Registers the connection to close when the term ends, which unblocks a thread that is waiting on it. */
    public void registerConnection(Closeable newConnection) {
        connection = newConnection;
        requireLeadership();
    }

    /** Records that the source has responded. */
    public void markReading() {
        if (!reading) {
            reading = true;
            LOG.info("Reader {}: this node is now the leader", readerName);
        }
    }

    boolean hasStartedReading() {
        return reading;
    }

    void end() {
        ended = true;
        Closeable currentConnection = connection;
        try {
            if (currentConnection != null) {
                currentConnection.close();
            }
        } catch (IOException | RuntimeException e) {
            LOG.debug("Reader {}: failed to close the source connection", readerName, e);
        }
    }
}
