package io.tiercel.binlog;

import static io.tiercel.binlog.internal.cdc.Arguments.requireArgument;

import io.micrometer.core.instrument.MeterRegistry;
import io.tiercel.api.CacheException;
import io.tiercel.binlog.internal.cdc.Arguments;
import io.tiercel.binlog.internal.cdc.LeaderElection;
import io.tiercel.binlog.internal.cdc.ReaderLauncher;
import io.tiercel.binlog.internal.cdc.ServerAddress;
import io.tiercel.binlog.internal.mysql.CheckpointStore;
import io.tiercel.binlog.internal.mysql.Endpoint;
import io.tiercel.binlog.internal.mysql.PreflightCheck;
import io.tiercel.binlog.internal.mysql.ReaderSettings;
import io.tiercel.binlog.internal.mysql.ReplicationSession;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Reads the binlog of MySQL or MariaDB, and invalidates the entries that the {@link TableMappings} select. Start one on
 * every node: one is elected leader and reads, and the others are standbys. Close it before its client.
 *
 * <p>A reader is thread-safe. Rules run on its own daemon thread, which retries after any failure until it is closed.
 *
 * <pre>{@code
 * BinlogReader reader = BinlogReader.builder(mappings)
 *         .server("db.internal:3306")
 *         .credentials("tiercel", password)
 *         .start();
 * }</pre>
 */
public final class BinlogReader implements AutoCloseable {
    private final LeaderElection election;

    private BinlogReader(LeaderElection election) {
        this.election = election;
    }

    /** Returns a builder. The server and the credentials are required. */
    public static Builder builder(TableMappings mappings) {
        return new Builder(requireArgument("mappings", mappings));
    }

    /** Returns whether this node is the leader and is receiving events. */
    public boolean isLeader() {
        return election.isLeader();
    }

    /** Returns how far invalidation lags the database, accurate to about 1 s. It stays near zero on a standby. */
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
        private final TableMappings mappings;
        private final ReaderLauncher launcher;
        private @Nullable String user;
        private String password = "";
        private @Nullable SSLContext tls;
        private @Nullable Long serverId;
        private Duration checkpointInterval = Duration.ofSeconds(1);

        private Builder(TableMappings mappings) {
            this.mappings = mappings;
            this.launcher = new ReaderLauncher(mappings.client(), "binlog", 3306);
        }

        /** The database server, as {@code host} or {@code host:port}; port 3306 by default. */
        public Builder server(String address) {
            launcher.setAddress(address);
            return this;
        }

        /** A user with {@code REPLICATION SLAVE}, {@code REPLICATION CLIENT}, and {@code REFERENCES} on the schemas. */
        public Builder credentials(String user, String password) {
            this.user = requireArgument("user", user);
            this.password = requireArgument("password", password);
            return this;
        }

        /** Requires TLS, with the certificates that the JVM trusts. The host name is verified. */
        public Builder tls() {
            try {
                return tls(SSLContext.getDefault());
            } catch (NoSuchAlgorithmException e) {
                throw new CacheException("the JVM's TLS settings cannot be loaded; check javax.net.ssl.*", e);
            }
        }

        /** Like {@link #tls()}, with this context's trusted certificates and its client certificate, if any. */
        public Builder tls(SSLContext context) {
            tls = requireArgument("context", context);
            return this;
        }

        /**
         * Readers with the same name share a leader lock and a checkpoint. The default is a hash of the server address,
         * the tables and their caches, so nodes with different mappings elect separate leaders.
         */
        public Builder name(String name) {
            launcher.setName(name);
            return this;
        }

        /** The replica server id, which must be unique on the server; random by default. */
        public Builder serverId(long id) {
            if (id < 1 || id > ReaderSettings.MAX_SERVER_ID) {
                throw new IllegalArgumentException(
                        "serverId must be from 1 to " + ReaderSettings.MAX_SERVER_ID + ", not " + id);
            }
            serverId = id;
            return this;
        }

        /** The connect and read timeout, after which the reader reconnects; 10 s by default, and at least 1 s. */
        public Builder timeout(Duration timeout) {
            launcher.setTimeout(timeout);
            return this;
        }

        /**
         * How often the position is saved, and how far the saved position trails; 1 s by default. Keep it above the
         * client's {@code secondDelete}, or pending second deletes are lost when the leader crashes.
         */
        public Builder checkpointInterval(Duration interval) {
            checkpointInterval = Arguments.requireDuration("checkpointInterval", interval, Duration.ofMillis(10));
            return this;
        }

        /** The registry for the reader's meters. Pass the client's registry, and the client raises alerts from them. */
        public Builder meterRegistry(MeterRegistry registry) {
            launcher.setMeterRegistry(registry);
            return this;
        }

        /**
         * Validates the server and the mappings, and starts the reader thread. Every change committed after this call
         * is invalidated. Redis need not be available. Each rule runs once on the calling thread, on a sample row.
         *
         * @throws IllegalArgumentException if the server or the credentials are not set
         * @throws CacheException if the server is unreachable or misconfigured, or a mapping names an unknown table or
         *     column. The message gives the remedy, and nothing is left running.
         */
        public BinlogReader start() {
            ServerAddress address = launcher.getAddress();
            if (address == null || user == null) {
                throw new IllegalArgumentException("a BinlogReader requires server(...) and credentials(...)");
            }
            ReaderSettings settings = new ReaderSettings(
                    mappings.mappingSet,
                    new Endpoint(address, user, password, tls, launcher.getTimeout()),
                    serverId != null ? serverId : ReaderSettings.generateServerId(),
                    checkpointInterval);
            PreflightCheck.verifyReader(settings);
            // The default reader name is a hash of this text, so both toString() formats must not change.
            String sourceIdentity = address + " " + mappings;
            return new BinlogReader(launcher.startReader(sourceIdentity, readerName -> {
                CheckpointStore checkpoints = new CheckpointStore(mappings.client(), readerName);
                return term -> ReplicationSession.runAsLeader(settings, checkpoints, term);
            }));
        }
    }
}
