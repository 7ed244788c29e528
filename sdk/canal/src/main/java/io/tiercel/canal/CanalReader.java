package io.tiercel.canal;

import static io.tiercel.binlog.internal.cdc.Arguments.requireArgument;

import io.micrometer.core.instrument.MeterRegistry;
import io.tiercel.api.CacheException;
import io.tiercel.binlog.TableMappings;
import io.tiercel.binlog.internal.cdc.Arguments;
import io.tiercel.binlog.internal.cdc.LeaderElection;
import io.tiercel.binlog.internal.cdc.ReaderLauncher;
import io.tiercel.binlog.internal.cdc.ServerAddress;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Consumes a Canal destination, and invalidates the entries that the {@link TableMappings} select. Start one on every
 * node: one is elected leader and reads, and the others are standbys. The destination must have no other consumer.
 * Close the reader before its client.
 *
 * <p>A reader is thread-safe. Rules run on its own daemon thread, which retries after any failure until it is closed.
 *
 * <pre>{@code
 * CanalReader reader = CanalReader.builder(mappings)
 *         .server("canal.internal:11111")
 *         .destination("shop")
 *         .start();
 * }</pre>
 */
public final class CanalReader implements AutoCloseable {
    private final LeaderElection election;

    private CanalReader(LeaderElection election) {
        this.election = election;
    }

    /** Returns a builder. The server and the destination are required. */
    public static Builder builder(TableMappings mappings) {
        return new Builder(requireArgument("mappings", mappings));
    }

    /** Returns whether this node is the leader and is receiving batches. */
    public boolean isLeader() {
        return election.isLeader();
    }

    /** Returns how far invalidation lags Canal, accurate to about 1 s. It stays near zero on a standby. */
    public Duration lag() {
        return election.getLag();
    }

    /**
     * Stops the thread, closes the connection, removes the meters, and releases the leader lock immediately. Blocks for
     * up to 30 s until the thread has stopped.
     */
    @Override
    public void close() {
        election.close();
    }

    /** The options of a reader. A setter throws {@link IllegalArgumentException} for an invalid value. */
    public static final class Builder {
        private static final int MAX_BATCH_SIZE = 100_000;

        private final TableMappings mappings;
        private final ReaderLauncher launcher;
        private @Nullable String destination;
        private String user = "";
        private @Nullable String password;
        private String filter = ".*\\..*";
        private int batchSize = 1000;
        private Duration acknowledgeAfter = Duration.ofSeconds(1);

        private Builder(TableMappings mappings) {
            this.mappings = mappings;
            this.launcher = new ReaderLauncher(mappings.client(), "canal", 11_111);
        }

        /** The Canal server, as {@code host} or {@code host:port}; port 11111 by default. */
        public Builder server(String address) {
            launcher.setAddress(address);
            return this;
        }

        /** The name of Canal's instance. */
        public Builder destination(String destination) {
            if (requireArgument("destination", destination).isBlank()) {
                throw new IllegalArgumentException("destination must name a Canal instance, such as \"example\"");
            }
            this.destination = destination.strip();
            return this;
        }

        /** Canal's own user and password, not the database's; none by default. */
        public Builder credentials(String user, String password) {
            this.user = requireArgument("user", user);
            this.password = requireArgument("password", password);
            return this;
        }

        /**
         * The tables that Canal sends, in its own syntax. It replaces the instance's filter, unless it is empty. The
         * default is every table, since a narrower filter also drops statements that the mappings need to see.
         */
        public Builder filter(String filter) {
            this.filter = requireArgument("filter", filter).strip();
            return this;
        }

        /** The size of one fetch, which Canal counts in entries or in kilobytes; 1,000 by default. */
        public Builder batchSize(int size) {
            if (size < 1 || size > MAX_BATCH_SIZE) {
                throw new IllegalArgumentException("batchSize must be from 1 to " + MAX_BATCH_SIZE + ", not " + size);
            }
            batchSize = size;
            return this;
        }

        /**
         * The delay between a batch's invalidations and its acknowledgement; 1 s by default. Keep it above the client's
         * {@code secondDelete}, or pending second deletes are lost when the leader crashes.
         */
        public Builder acknowledgeAfter(Duration delay) {
            acknowledgeAfter = Arguments.requireDuration("acknowledgeAfter", delay, Duration.ZERO);
            return this;
        }

        /** The connect and read timeout, after which the reader reconnects; 10 s by default, and at least 1 s. */
        public Builder timeout(Duration timeout) {
            launcher.setTimeout(timeout);
            return this;
        }

        /** Readers with the same name share a leader lock. The default is a hash of the address and the destination. */
        public Builder name(String name) {
            launcher.setName(name);
            return this;
        }

        /** The registry for the reader's meters. Pass the client's registry, and the client raises alerts from them. */
        public Builder meterRegistry(MeterRegistry registry) {
            launcher.setMeterRegistry(registry);
            return this;
        }

        /**
         * Verifies that Canal accepts the subscription, and starts the reader thread. Redis need not be available.
         *
         * @throws IllegalArgumentException if the server or the destination is not set
         * @throws CacheException if Canal is unreachable, or rejects the credentials or the destination. Nothing is
         *     left running.
         */
        public CanalReader start() {
            ServerAddress address = launcher.getAddress();
            if (address == null || destination == null) {
                throw new IllegalArgumentException("a CanalReader requires server(...) and destination(...)");
            }
            CanalSource source = new CanalSource(address, destination, user, password, filter, launcher.getTimeout());
            try {
                source.subscribe(connection -> {}).disconnect();
            } catch (IOException e) {
                throw new CacheException(
                        "cannot consume " + source + ": " + e.getMessage()
                                + "; check server(...), destination(...) and credentials(...)",
                        e);
            }
            CanalConsumer consumer = new CanalConsumer(mappings, source, batchSize, acknowledgeAfter);
            return new CanalReader(launcher.startReader(source.toString(), _ -> consumer));
        }
    }
}
