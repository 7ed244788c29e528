package io.tiercel;

import io.micrometer.core.instrument.MeterRegistry;
import io.tiercel.api.Alert;
import io.tiercel.api.CacheException;
import io.tiercel.internal.client.ClientOptions;
import io.tiercel.internal.client.ClientRuntime;
import io.tiercel.internal.concurrent.Clock;
import io.tiercel.internal.jdbc.Outbox;
import io.tiercel.internal.model.Checks;
import io.tiercel.internal.model.RedisKeys;
import io.tiercel.internal.monitoring.Thresholds;
import io.tiercel.internal.redis.RedisSettings;
import io.tiercel.internal.redis.RedisUri;
import io.tiercel.internal.redis.Topology;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import redis.clients.jedis.UnifiedJedis;
import tools.jackson.databind.ObjectMapper;

/**
 * Configures a {@link CacheClient}. No option is required: without Redis, caches have L1 only and the same methods.
 *
 * <p>These rules apply to every option unless its method says otherwise:
 *
 * <ul>
 *   <li>A null argument throws {@link NullPointerException}, and a value out of range throws
 *       {@link IllegalArgumentException}. In both cases the builder is unchanged. Conflicts between options are
 *       reported by {@link #build()}.
 *   <li>A duration is at most 3,650 days.
 *   <li>A second call replaces the value of the first.
 *   <li>An object argument is retained by reference for the life of the client, which never closes it.
 * </ul>
 *
 * <p>A builder is not thread-safe. Only {@link #build()} connects or starts a thread. It copies the options, so the
 * builder may be changed and reused afterwards.
 */
public final class CacheClientBuilder {
    private static final Checks CHECKS = new Checks("CacheClient");

    private final ClientOptions options = new ClientOptions();
    private @Nullable RedisUri uri;
    private @Nullable String user;
    private @Nullable String password;
    private @Nullable String sentinelUser;
    private @Nullable String sentinelPassword;
    private @Nullable TrustManagerFactory trustManagers;
    private @Nullable KeyManagerFactory keyManagers;
    private @Nullable UnifiedJedis jedis;
    private LongSupplier nanoTime = Clock.SYSTEM_NANO_TIME;

    CacheClientBuilder() {}

    /**
     * Sets the address of Redis. For TLS, replace {@code redis} with {@code rediss}. In the user and the password,
     * {@code %} is written {@code %25}.
     *
     * <ul>
     *   <li>{@code redis://[user:password@]host[:port][/database]}
     *   <li>{@code redis-sentinel://[user:password@]host[:port],host[:port]/masterName[/database]}
     *   <li>{@code redis-cluster://[user:password@]host[:port],host[:port]}
     * </ul>
     *
     * @throws IllegalArgumentException if {@code address} is malformed; the message never quotes it, as it may contain
     *     a password
     */
    public CacheClientBuilder redis(String address) {
        uri = RedisUri.parse(CHECKS.requireNonNull("the Redis address", address));
        return this;
    }

    /**
     * Sets the ACL user and the password for the data servers, overriding those in the address. An empty string counts
     * as unset.
     *
     * @param user the ACL user, or null for Redis's default user
     */
    public CacheClientBuilder credentials(@Nullable String user, String password) {
        this.user = emptyToNull(user);
        this.password = emptyToNull(CHECKS.requireNonNull("password", password));
        return this;
    }

    /**
     * Sets the ACL user and the password for the sentinels; none by default. An empty string counts as unset.
     *
     * @param user the ACL user, or null for the default user
     */
    public CacheClientBuilder sentinelCredentials(@Nullable String user, String password) {
        this.sentinelUser = emptyToNull(user);
        this.sentinelPassword = emptyToNull(CHECKS.requireNonNull("password", password));
        return this;
    }

    /** An unset environment variable often arrives as an empty string. */
    private static @Nullable String emptyToNull(@Nullable String setting) {
        return setting == null || setting.isEmpty() ? null : setting;
    }

    /**
     * Sets the certificates that TLS trusts, instead of the JVM's trust store. Host names are always verified. Requires
     * a {@code rediss} address.
     */
    public CacheClientBuilder tlsTrust(TrustManagerFactory trustManagers) {
        this.trustManagers = CHECKS.requireNonNull("trustManagers", trustManagers);
        return this;
    }

    /** Sets the client certificate, for a server that requires one. Requires a {@code rediss} address. */
    public CacheClientBuilder tlsIdentity(KeyManagerFactory keyManagers) {
        this.keyManagers = CHECKS.requireNonNull("keyManagers", keyManagers);
        return this;
    }

    /**
     * Connects with the settings of the application's own {@code RedisClient}, {@code RedisSentinelClient} or
     * {@code RedisClusterClient}. Data connections are created by the factories of its pools, not borrowed from them.
     * Locks also require {@link #redisson} or {@link #redis}, which must refer to the same Redis.
     * {@link CacheClient#close()} leaves {@code jedis} open.
     */
    public CacheClientBuilder jedis(UnifiedJedis jedis) {
        this.jedis = CHECKS.requireNonNull("jedis", jedis);
        return this;
    }

    /**
     * Uses the application's own Redisson for locks and shared Bloom filters. It must connect to the same Redis as
     * {@link #redis} or {@link #jedis}, and its watchdog timeout decides how long the lock of a dead holder lasts.
     * {@link CacheClient#close()} leaves {@code redisson} open.
     */
    public CacheClientBuilder redisson(RedissonClient redisson) {
        options.redisson = CHECKS.requireNonNull("redisson", redisson);
        return this;
    }

    /**
     * Sets the prefix of every Redis key and channel, so that applications can share a server; none by default. A colon
     * is appended unless the prefix is empty or ends in one.
     *
     * @throws IllegalArgumentException if {@code prefix} is longer than 31 characters, or has any other than ASCII
     *     letters, digits and {@code _.:-}
     */
    public CacheClientBuilder keyPrefix(String prefix) {
        options.keys = RedisKeys.withPrefix(CHECKS.requireNonNull("keyPrefix", prefix));
        return this;
    }

    /**
     * Sets how long Redis may take to connect or to reply before it counts as unavailable; 400 ms by default.
     *
     * @throws IllegalArgumentException if {@code timeout} is under 1 ms
     */
    public CacheClientBuilder redisTimeout(Duration timeout) {
        options.redisTimeout = CHECKS.requirePositive("redisTimeout", timeout);
        return this;
    }

    /**
     * Sets the delay after which a background thread repeats each invalidation, which removes a row that a loader read
     * from a lagging replica in between; 500 ms by default. Zero disables the repetition.
     *
     * @throws IllegalArgumentException if {@code delay} is negative
     */
    public CacheClientBuilder secondDelete(Duration delay) {
        options.secondDelete = CHECKS.requireNonNegative("secondDelete", delay);
        return this;
    }

    /**
     * Bounds the backlog of invalidations that wait for Redis; 100,000 by default. Above the bound, those of the cache
     * with the most are replaced by one clear of that cache, so none is lost.
     *
     * @throws IllegalArgumentException if {@code count} is less than 1
     */
    public CacheClientBuilder maxPendingInvalidations(int count) {
        options.maxPendingInvalidations = CHECKS.requireAtLeast("maxPendingInvalidations", count, 1);
        return this;
    }

    /**
     * Limits the concurrent loader calls over all caches of the client; 64 by default. A nested load uses the permit of
     * its outer load, and a load inside an update or a transaction needs none.
     *
     * @throws IllegalArgumentException if {@code loads} is less than 1
     */
    public CacheClientBuilder maxConcurrentLoads(int loads) {
        options.maxConcurrentLoads = CHECKS.requireAtLeast("maxConcurrentLoads", loads, 1);
        return this;
    }

    /**
     * Bounds the estimated heap of all L1s of the client together; by default a fifth of the JVM's maximum heap. Above it,
     * the cache that takes the most evicts its least used entries. Each cache's own bound applies as well.
     *
     * @throws IllegalArgumentException if {@code bytes} is less than 1
     */
    public CacheClientBuilder maxLocalBytes(long bytes) {
        options.maxLocalBytes = CHECKS.requireAtLeast("maxLocalBytes", bytes, 1);
        return this;
    }

    /**
     * Sets how long a load waits for a concurrency or rate limit before it fails with
     * {@link io.tiercel.api.OverloadException}; 5 s by default. With zero it fails immediately.
     *
     * @throws IllegalArgumentException if {@code wait} is negative
     */
    public CacheClientBuilder loadWait(Duration wait) {
        options.loadWait = CHECKS.requireNonNegative("loadWait", wait);
        return this;
    }

    /**
     * Makes each {@link io.tiercel.api.Transaction} insert its invalidations into the table {@code tiercel_outbox} in
     * the same commit, so that they survive a crash while Redis is unavailable. {@link #build()} creates the table if
     * it is missing. A background thread borrows a connection from {@code database} about once a second, to send and
     * delete the remaining rows.
     */
    public CacheClientBuilder outbox(DataSource database) {
        options.outboxDatabase = CHECKS.requireNonNull("database", database);
        return this;
    }

    /**
     * As {@link #outbox(DataSource)}, with another table. The table name is kept even if {@code database} is rejected,
     * and by a later call that names no table.
     *
     * @throws IllegalArgumentException unless {@code table} is an unquoted SQL identifier, optionally after a schema
     *     and a dot
     */
    public CacheClientBuilder outbox(DataSource database, String table) {
        options.outboxTable = Outbox.checkTableName(table);
        return outbox(database);
    }

    /** Sets the Jackson mapper of every cache that has no mapper or codec of its own. */
    public CacheClientBuilder objectMapper(ObjectMapper mapper) {
        options.objectMapper = CHECKS.requireNonNull("objectMapper", mapper);
        return this;
    }

    /** Sets the registry of the client's meters; none by default. {@link CacheClient#close()} removes the meters. */
    public CacheClientBuilder meterRegistry(MeterRegistry registry) {
        options.meterRegistry = CHECKS.requireNonNull("meterRegistry", registry);
        return this;
    }

    /**
     * Sets the listener of {@link Alert}s. It is called on a background thread of the client, with one alert at a time,
     * in order, and may call the client. A {@link RuntimeException} that it throws is logged, and does not affect later
     * alerts. Every alert is also logged; one that finds 1,024 others waiting for the listener is only logged.
     */
    public CacheClientBuilder onAlert(Consumer<? super Alert> listener) {
        options.alertListener = CHECKS.requireNonNull("listener", listener);
        return this;
    }

    /**
     * Polls the statistics of every Redis primary each 10 s on a background thread, for meters and alerts. It changes
     * no server setting.
     */
    public CacheClientBuilder monitorRedis() {
        return monitorRedis(Duration.ofSeconds(10));
    }

    /**
     * As {@link #monitorRedis()}, with another period.
     *
     * @throws IllegalArgumentException unless {@code period} is from 1 ms to 1 minute
     */
    public CacheClientBuilder monitorRedis(Duration period) {
        if (CHECKS.requirePositive("monitorRedis", period).compareTo(Thresholds.RATE_WINDOW) > 0) {
            throw CHECKS.rejectArgument(
                    "monitorRedis is " + period + "; give a minute or less, or slow commands are missed");
        }
        options.monitorPeriod = period;
        return this;
    }

    /**
     * Sets the {@code client} tag of the meters, which is also the subject of client alerts; {@code tiercel} by
     * default.
     */
    public CacheClientBuilder name(String name) {
        options.name = CHECKS.requireNonNull("name", name);
        return this;
    }

    /** Replaces the time source, for tests. */
    CacheClientBuilder nanoTime(LongSupplier source) {
        nanoTime = source;
        return this;
    }

    /**
     * Starts a new client, which the caller must close. Blocks for the first attempt to connect. If Redis is
     * unreachable, the client starts without it and connects in the background. If this method throws, no thread or
     * connection is left.
     *
     * @throws IllegalArgumentException if options conflict: {@link #redisson}, {@link #jedis} or
     *     {@link #monitorRedis()} without the option that it requires, a TLS option without a {@code rediss} address,
     *     credentials without an address, a user without a password, or an unsupported class of Jedis client
     * @throws CacheException if Redis rejects the settings (a wrong password, a missing permission), its certificate
     *     does not verify, zstd cannot be loaded, or the outbox table can be neither read nor created
     */
    public CacheClient build() {
        RedisSettings redis = createRedisSettings();
        Clock clock = new Clock(nanoTime);
        Topology topology = jedis != null
                ? Topology.of(jedis, options.redisTimeout)
                : redis != null ? Topology.of(redis, clock) : null;
        if (topology == null && options.redisson != null) {
            throw CHECKS.rejectArgument("redisson(...) carries only locks; add redis(...) or jedis(...) for the data");
        }
        if (topology != null && redis == null && options.redisson == null) {
            throw CHECKS.rejectArgument("jedis(...) carries only data; add redisson(...) or redis(...) for the locks");
        }
        if (topology == null && options.monitorPeriod != null) {
            throw CHECKS.rejectArgument("monitorRedis() has no server to read; add redis(...)");
        }
        return new CacheClient(ClientRuntime.start(options, topology, redis, clock));
    }

    private @Nullable RedisSettings createRedisSettings() {
        if ((trustManagers != null || keyManagers != null) && (uri == null || !uri.tls())) {
            throw CHECKS.rejectArgument("tlsTrust(...) and tlsIdentity(...) need an address that starts with rediss");
        }
        if ((user != null && password == null) || (sentinelUser != null && sentinelPassword == null)) {
            throw CHECKS.rejectArgument("the credentials have a user but an empty password");
        }
        if (uri == null) {
            if (password != null || sentinelPassword != null) {
                throw CHECKS.rejectArgument("credentials need redis(...), the address that they are for");
            }
            return null;
        }
        RedisUri address = password == null ? uri : uri.withCredentials(user, password);
        return new RedisSettings(
                address, options.redisTimeout, sentinelUser, sentinelPassword, trustManagers, keyManagers);
    }
}
