package io.tiercel.testkit;

import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.UnifiedJedis;

/**
 * One private Redis on a free port of 127.0.0.1.
 *
 * <p>It runs the binary that the environment variable {@code TIERCEL_REDIS_SERVER} names, else an installed
 * {@code redis-server} or {@code valkey-server}, else a Docker container if Testcontainers is on the class path.
 */
public final class RedisServer implements RedisDeployment {
    private static final int TIMEOUT_MILLIS = 10_000;

    private final int port;
    private final ServerControl control;
    private final JedisClientConfig config;
    private final SharedClient<RedisClient> client;

    private RedisServer(int port, ServerControl control, JedisClientConfig config) {
        this.port = port;
        this.control = control;
        this.config = config;
        this.client = new SharedClient<>(pool -> RedisClient.builder()
                .hostAndPort(Loopback.HOST, port)
                .clientConfig(config)
                .poolConfig(pool)
                .build());
    }

    /**
     * Starts an empty server and returns once it answers.
     *
     * @param extraConfigArgs settings as on Redis's command line, such as {@code "--maxmemory", "10mb"}; with
     *     {@code --requirepass}, this object's own connections log in
     * @throws IllegalStateException if there is nothing to run Redis with, or it does not start
     */
    public static RedisServer start(String... extraConfigArgs) {
        List<String> settings = RedisLauncher.settings(List.of(), extraConfigArgs);
        return launch(port -> RedisLauncher.standalone(port, settings), clientConfig(settings));
    }

    /** Like {@link #start}, but the server speaks only TLS and presents the certificate. It needs a local binary. */
    public static RedisServer startTls(TlsCertificate certificate, String... extraConfigArgs) {
        List<String> settings = RedisLauncher.settings(List.of(), extraConfigArgs);
        return launch(
                port -> RedisLauncher.tls(port, certificate, settings),
                clientConfig(settings).sslOptions(certificate.trustingAnyHostName()));
    }

    static RedisServer startNode(List<String> settings) {
        return launch(port -> RedisLauncher.local(port, settings), clientConfig(settings));
    }

    static RedisServer startSentinel(String configuration) {
        return launch(port -> RedisLauncher.sentinel(port, configuration), clientConfig(List.of()));
    }

    private static DefaultJedisClientConfig.Builder clientConfig(List<String> settings) {
        return DefaultJedisClientConfig.builder()
                .serverDefaultProtocol()
                .timeoutMillis(TIMEOUT_MILLIS)
                .password(RedisLauncher.password(settings));
    }

    private static RedisServer launch(IntFunction<ServerControl> onPort, DefaultJedisClientConfig.Builder config) {
        return Loopback.onFreePort(port -> {
            ServerControl control = onPort.apply(port);
            control.startOrDiscard();
            return new RedisServer(port, control, config.build());
        });
    }

    /** The port on 127.0.0.1. It stays the same across restarts. */
    public int port() {
        return port;
    }

    /** {@code redis://127.0.0.1:port}, or {@code rediss://} with TLS. */
    @Override
    public String uri() {
        return (config.getSslOptions() == null ? "redis://" : "rediss://") + address();
    }

    @Override
    public UnifiedJedis jedis() {
        return client.get();
    }

    /** Opens a connection of the caller's own, with server commands such as {@code CONFIG} and {@code CLIENT}. */
    public Jedis connect() {
        return new Jedis(address(), config);
    }

    @Override
    public List<RedisServer> primaries() {
        return isRunning() ? List.of(this) : List.of();
    }

    @Override
    public void flush() {
        call(Jedis::flushAll);
    }

    /** Writes the snapshot that {@link #restart()} loads. The server makes none by itself. */
    public void save() {
        call(Jedis::save);
    }

    /** Suspends the process. Connections stay open and new ones are accepted, but nothing is answered. */
    public void freeze() {
        control.freeze();
    }

    /** Resumes a frozen server, which then runs the commands that it was sent meanwhile. */
    public void thaw() {
        control.thaw();
    }

    /** Ends the process with SIGKILL, if it runs, and waits until it is gone. */
    public void kill() {
        control.kill();
        client.ifOpen(jedis -> jedis.getPool().clear());
    }

    /** Kills the server if it runs, and starts it on the same port with the data of the last {@link #save()}. */
    public void restart() {
        kill();
        control.start();
    }

    /** Whether the process exists, frozen or not. */
    public boolean isRunning() {
        return control.isRunning();
    }

    @Override
    public void recover() {
        if (!isRunning()) {
            restart();
        }
    }

    @Override
    public void close() {
        client.close();
        control.discard();
    }

    @Override
    public String toString() {
        return uri();
    }

    HostAndPort address() {
        return new HostAndPort(Loopback.HOST, port);
    }

    JedisClientConfig clientConfig() {
        return config;
    }

    @Nullable
    String password() {
        return config.getPassword();
    }

    <T> T call(Function<Jedis, T> command) {
        try (Jedis jedis = connect()) {
            return command.apply(jedis);
        }
    }
}
