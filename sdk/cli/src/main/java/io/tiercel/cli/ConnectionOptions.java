package io.tiercel.cli;

import static picocli.CommandLine.ScopeType.INHERIT;

import io.tiercel.internal.admin.CacheAdmin;
import io.tiercel.internal.admin.CacheAdmin.Credentials;
import io.tiercel.internal.admin.CacheAdmin.KeyStores;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that select the Redis deployment. Those that redis-cli also has use its names. */
final class ConnectionOptions {
    @Option(
            names = {"-u", "--redis"},
            paramLabel = "ADDRESS",
            scope = INHERIT,
            order = 101,
            description = "The application's address, or host:port of any server, sentinel or Cluster node. Default:"
                    + " TIERCEL_REDIS_URL.")
    @Nullable
    String address;

    @Option(names = "-h", paramLabel = "HOST", scope = INHERIT, order = 102, description = "The host, instead of -u.")
    @Nullable
    String host;

    @Option(names = "-p", paramLabel = "PORT", scope = INHERIT, order = 103, description = "The port.")
    @Nullable
    Integer port;

    @Option(names = "-n", paramLabel = "DATABASE", scope = INHERIT, order = 104, description = "The database number.")
    @Nullable
    Integer database;

    @Option(names = "-c", scope = INHERIT, hidden = true)
    boolean followRedirections;

    @Option(
            names = "--prefix",
            paramLabel = "PREFIX",
            scope = INHERIT,
            order = 105,
            description = "The application's keyPrefix. Default: TIERCEL_KEY_PREFIX, or the prefix of a full key.")
    @Nullable
    String prefix;

    @Option(names = "--user", paramLabel = "USER", scope = INHERIT, order = 106, description = "The ACL user.")
    @Nullable
    String user;

    @Option(
            names = {"-a", "--pass", "--password"},
            paramLabel = "PASSWORD",
            scope = INHERIT,
            order = 107,
            description = "The password. Prefer TIERCEL_REDIS_PASSWORD, which other users cannot see.")
    @Nullable
    String password;

    @Option(names = "--tls", scope = INHERIT, order = 108, description = "Use TLS, as rediss:// does.")
    boolean tls;

    @Option(
            names = "--cacert",
            paramLabel = "FILE",
            scope = INHERIT,
            order = 109,
            description = "The trusted CA certificates, in PEM.")
    @Nullable
    Path caCertFile;

    @Option(
            names = "--identity",
            paramLabel = "FILE",
            scope = INHERIT,
            order = 110,
            description = "The client's certificate and key, in PKCS12. Password: TIERCEL_IDENTITY_PASSWORD.")
    @Nullable
    Path identityFile;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            scope = INHERIT,
            order = 111,
            description = "The timeout for each reply. Default: 5.")
    double timeoutSeconds = 5;

    private final Map<String, String> environment;
    private @Nullable ConnectionSettings settings;

    ConnectionOptions(Map<String, String> environment) {
        this.environment = environment;
    }

    /** Returns null if neither {@code --prefix} nor {@code TIERCEL_KEY_PREFIX} is set. */
    @Nullable
    KeySpace getConfiguredKeys() {
        String configured = prefix != null ? prefix : getVariable("TIERCEL_KEY_PREFIX");
        return configured == null ? null : KeySpace.withPrefix(TextFormat.trimInput(configured));
    }

    PrimaryServers connectToPrimaries() {
        return new PrimaryServers(TopologyDetector.detectTopology(resolveSettings()));
    }

    /** An option overrides the address, and the address overrides an environment variable. */
    ConnectionSettings resolveSettings() {
        Subcommand.checkRange("--timeout", timeoutSeconds, 0.01, 3600);
        CacheAdmin.Address parsed = AddressParser.parseAddress(resolveAddress());

        if (database != null) {
            Subcommand.checkRange("-n", database, 0, 99_999);
        }
        String resolvedUser = findFirstNonEmpty(user, parsed.login().user());
        String resolvedPassword = findFirstNonEmpty(
                password,
                parsed.login().password(),
                getVariable("TIERCEL_REDIS_PASSWORD"),
                getVariable("REDISCLI_AUTH"));
        if (resolvedUser != null && resolvedPassword == null) {
            throw new IllegalArgumentException("--user requires a password; set TIERCEL_REDIS_PASSWORD");
        }
        boolean useTls = parsed.tls() || tls || caCertFile != null || identityFile != null;
        int selectedDatabase = Objects.requireNonNullElse(database, parsed.database());
        settings = new ConnectionSettings(
                new CacheAdmin.Address(
                        parsed.mode(),
                        parsed.hosts(),
                        parsed.masterName(),
                        selectedDatabase,
                        useTls,
                        new Credentials(resolvedUser, resolvedPassword)),
                new Credentials(getVariable("TIERCEL_SENTINEL_USER"), getVariable("TIERCEL_SENTINEL_PASSWORD")),
                loadKeyStores(),
                Duration.ofMillis(Math.round(timeoutSeconds * 1000)));
        return settings;
    }

    private KeyStores loadKeyStores() {
        String identityPassword = environment.getOrDefault("TIERCEL_IDENTITY_PASSWORD", "");
        return new KeyStores(
                caCertFile == null ? null : Certificates.loadTrustManagers(caCertFile),
                identityFile == null ? null : Certificates.loadKeyManagers(identityFile, identityPassword));
    }

    /** There is no default address, so that {@code clear} never runs against a server that was not specified. */
    private String resolveAddress() {
        if (host == null && port == null) {
            String configured = findFirstNonEmpty(address, getVariable("TIERCEL_REDIS_URL"));
            if (configured == null) {
                throw new IllegalArgumentException("specify the server with -u host:port, or set TIERCEL_REDIS_URL");
            }
            return configured;
        }
        if (address != null) {
            throw new IllegalArgumentException("specify the address with -u, or with -h and -p, but not both");
        }
        String name = host == null ? "127.0.0.1" : TextFormat.trimInput(host);
        boolean bareIpv6 = name.matches("[\\p{XDigit}.]*:[\\p{XDigit}.]*:[\\p{XDigit}:.]*");
        return (bareIpv6 ? "[" + name + "]" : name) + (port == null ? "" : ":" + port);
    }

    private @Nullable String getVariable(String name) {
        String value = environment.get(name);
        return value == null || value.isEmpty() ? null : value;
    }

    private static @Nullable String findFirstNonEmpty(@Nullable String... candidates) {
        return Stream.of(candidates)
                .filter(candidate -> candidate != null && !candidate.isEmpty())
                .findFirst()
                .orElse(null);
    }

    /** Formats {@code failure} as one line with no password, followed by a remedy if one is known. */
    String describeFailure(Throwable failure) {
        if (settings == null || failure.getMessage() == null) {
            // No password has been parsed yet, or there is no message that could contain one.
            return Objects.requireNonNullElse(failure.getMessage(), failure.toString());
        }
        try (CacheAdmin admin = settings.createAdmin(KeySpace.UNPREFIXED)) {
            String message = admin.describeFailure(failure)
                    .replaceAll("\\.(?=: |$)", "")
                    // Redis's own text is addressed to the authors of client libraries.
                    .replaceFirst("NOAUTH HELLO.*", "NOAUTH Redis requires a password");
            return message + suggestRemedy(message, settings.address().tls());
        }
    }

    private static String suggestRemedy(String message, boolean tls) {
        if (message.contains("NOAUTH") || message.contains("WRONGPASS")) {
            return ". Check --user and TIERCEL_REDIS_PASSWORD (for sentinels, TIERCEL_SENTINEL_PASSWORD).";
        } else if (message.contains("PKIX")) {
            return ". Specify the server's CA certificate with --cacert.";
        } else if (message.matches("(?s).*(end of stream|Connection reset|Broken pipe|Read timed out|certificate).*")) {
            return tls
                    ? ". Check that this port uses TLS, and whether the server requires --identity."
                    : ". Check that the server is responsive, and whether it requires --tls.";
        }
        return "";
    }
}
