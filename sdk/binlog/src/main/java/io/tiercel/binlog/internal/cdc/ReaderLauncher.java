package io.tiercel.binlog.internal.cdc;

import static io.tiercel.binlog.internal.cdc.Arguments.requireArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.micrometer.core.instrument.MeterRegistry;
import io.tiercel.CacheClient;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The options and the startup that every reader has. A public builder delegates to it, and the public reader to the
 * {@link LeaderElection} that it returns. They do not inherit, because a supertype would become part of the public API.
 */
public final class ReaderLauncher {
    private static final Duration MIN_TIMEOUT = Duration.ofSeconds(1);

    private final CacheClient client;
    private final String sourceType;
    private final int defaultPort;
    private @Nullable ServerAddress address;
    private @Nullable String name;
    private Duration timeout = Duration.ofSeconds(10);
    private @Nullable MeterRegistry registry;

    /** {@code sourceType}, such as "binlog", is the prefix of the default reader name. */
    public ReaderLauncher(CacheClient client, String sourceType, int defaultPort) {
        this.client = client;
        this.sourceType = sourceType;
        this.defaultPort = defaultPort;
    }

    public void setAddress(String address) {
        this.address = ServerAddress.parse(address, defaultPort);
    }

    public void setName(String name) {
        this.name = Arguments.requireReaderName(name);
    }

    public void setTimeout(Duration timeout) {
        this.timeout = Arguments.requireDuration("timeout", timeout, MIN_TIMEOUT);
    }

    public void setMeterRegistry(MeterRegistry registry) {
        this.registry = requireArgument("meterRegistry", registry);
    }

    public @Nullable ServerAddress getAddress() {
        return address;
    }

    public Duration getTimeout() {
        return timeout;
    }

    /**
     * Registers the reader's meters and starts its thread.
     *
     * @param sourceIdentity hashed into the default reader name, which identifies the lock and the checkpoint in Redis.
     *     It must therefore be the same on every node and in every release.
     * @param taskFactory creates the leader's task from the reader name
     */
    public LeaderElection startReader(String sourceIdentity, Function<String, LeaderElection.LeaderTask> taskFactory) {
        String readerName = name != null ? name : createDefaultName(sourceIdentity);
        return LeaderElection.start(client, readerName, timeout, registry, taskFactory.apply(readerName));
    }

    private String createDefaultName(String sourceIdentity) {
        UUID hash = UUID.nameUUIDFromBytes(sourceIdentity.getBytes(UTF_8));
        return sourceType + "-" + hash.toString().substring(24);
    }
}
