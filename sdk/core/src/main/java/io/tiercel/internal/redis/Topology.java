package io.tiercel.internal.redis;

import static java.util.Objects.requireNonNullElse;

import io.tiercel.internal.concurrent.Clock;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.UnifiedJedis;

/** Discovers the primaries and connects to them. Discovery runs on one background thread at a time, and may block. */
public interface Topology {
    static Topology of(RedisSettings settings, Clock clock) {
        return new ConfiguredTopology(settings, clock);
    }

    /** Takes addresses and credentials from the application's own client, which is never closed here. */
    static Topology of(UnifiedJedis jedis, Duration timeout) {
        return new JedisClientTopology(jedis, timeout);
    }

    RedisUri.Kind getKind();

    /**
     * Queries the current primaries. If this throws anything but an {@code UnverifiedPrimaryException}, the previous
     * result remains valid.
     */
    List<Primary> discoverPrimaries();

    /** Opens a connection that the caller must close. */
    Connection connect(HostAndPort address);

    /** Returns the database that {@code connection} uses. Channels span databases, so the bus channel includes it. */
    int getDatabase(Connection connection);

    /** Removes the secrets that this topology knows from {@code message}; by default it knows none. */
    default String redactSecrets(String message) {
        return message;
    }

    /** Returns the failure's messages as one line with no secret. The exception itself is never logged or chained. */
    default String describeFailure(Throwable failure) {
        Set<String> messages = new LinkedHashSet<>();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause.getCause() == null || !cause.getCause().toString().equals(cause.getMessage())) {
                messages.add(requireNonNullElse(cause.getMessage(), cause.toString()));
            }
            // Jedis records the failure of each address as a suppressed exception.
            Stream.of(cause.getSuppressed()).forEach(attempt -> messages.add(String.valueOf(attempt.getMessage())));
        }
        return redactSecrets(String.join(": ", messages)).replaceAll("\\p{Cntrl}", " ");
    }

    /** Closes the connection used for discovery, if there is one. */
    default void close() {}
}
