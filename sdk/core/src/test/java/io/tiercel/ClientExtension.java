package io.tiercel;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Builds the clients of a test, and closes them after it. Each client acts as a separate node. */
public final class ClientExtension implements AfterEachCallback {
    /** Longer than the default, so that CPU contention does not count as a Redis outage. */
    private static final Duration REDIS_TIMEOUT = Duration.ofSeconds(5);

    private final List<CacheClient> clients = new CopyOnWriteArrayList<>();

    /** Builds a client with {@code secondDelete} disabled, so that load counts are deterministic. */
    public CacheClient createClient(String uri) {
        return createClient(uri, builder -> builder);
    }

    public CacheClient createClient(String uri, UnaryOperator<CacheClientBuilder> customizer) {
        return buildClient(customizer.apply(
                CacheClient.builder().redis(uri).redisTimeout(REDIS_TIMEOUT).secondDelete(Duration.ZERO)));
    }

    public CacheClient buildClient(CacheClientBuilder builder) {
        CacheClient client = builder.build();
        clients.add(client);
        return client;
    }

    /** Replaces the client's monotonic time source with {@code nanoTime}. */
    public static CacheClientBuilder withTimeSource(CacheClientBuilder builder, LongSupplier nanoTime) {
        return builder.nanoTime(nanoTime);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        closeClients();
    }

    /** Closes the clients that were built so far. */
    public void closeClients() {
        clients.forEach(CacheClient::close);
        clients.clear();
    }
}
