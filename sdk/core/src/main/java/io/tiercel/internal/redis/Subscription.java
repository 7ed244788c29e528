package io.tiercel.internal.redis;

import io.tiercel.internal.concurrent.Clock;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisException;

/**
 * One uninterrupted subscription to the bus. Redis replies to a PING after every message published before it, so the
 * reply proves that all messages from {@link #subscribedAt} until the PING was sent have been handled.
 */
final class Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);
    private static final long PING_TIMEOUT_NANOS = 1_000_000_000;

    final long subscribedAt;
    private final Connection connection;

    /** Every message that was published before this time has been delivered. */
    volatile long confirmedUntil;

    private final Queue<Ping> unansweredPings = new ConcurrentLinkedQueue<>();
    volatile boolean closed;

    private record Ping(long sentAt, CompletableFuture<@Nullable Void> pong) {}

    /** Subscribes to {@code channel}. The caller must then run {@link #readMessages} on a dedicated thread. */
    Subscription(Connection connection, byte[] channel, Clock clock) {
        this.connection = connection;
        connection.sendCommand(Command.SUBSCRIBE, channel);
        connection.getOne();
        connection.setSoTimeout(0);
        subscribedAt = clock.now();
        confirmedUntil = subscribedAt;
    }

    /** Passes messages to {@code listener} until the connection closes. */
    void readMessages(RedisListener listener) {
        try {
            while (!closed) {
                if (connection.getUnflushedObject() instanceof List<?> push && push.size() == 3) {
                    listener.onMessage((byte[]) push.get(2));
                } else {
                    Ping ping = unansweredPings.remove();
                    confirmedUntil = ping.sentAt;
                    ping.pong.complete(null);
                }
            }
        } catch (JedisException e) {
            LOG.debug("the bus connection ended", e);
        } finally {
            closed = true;
        }
    }

    /** Sends a PING unless one is pending. Returns whether the connection is open and no PING has timed out. */
    boolean checkResponsive(long now) {
        Ping oldest = unansweredPings.peek();
        if (oldest == null && !closed) {
            var _ = sendPing(now);
        }
        return !closed && (oldest == null || now - oldest.sentAt < PING_TIMEOUT_NANOS);
    }

    /** The future completes once every earlier message has been handled, and never if the connection has ended. */
    synchronized CompletableFuture<?> sendPing(long now) {
        Ping ping = new Ping(now, new CompletableFuture<>());
        try {
            // Jedis would open a new socket in place of a closed one.
            if (!closed) {
                unansweredPings.add(ping);
                connection.sendCommand(Command.PING);
                connection.getMany(0);
            }
        } catch (JedisException _) {
            close();
        }
        return ping.pong;
    }

    void close() {
        closed = true;
        PipelinedConnection.abort(connection);
    }
}
