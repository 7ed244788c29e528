package io.tiercel.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;

/**
 * A parsed Redis address. {@link java.net.URI} is unsuitable: it takes one host, and its errors quote the password.
 *
 * @param masterName the primary's name, for Sentinel
 */
public record RedisUri(
        Kind kind,
        boolean tls,
        List<HostAndPort> hosts,
        @Nullable String user,
        @Nullable String password,
        int database,
        @Nullable String masterName) {
    public enum Kind {
        STANDALONE,
        SENTINEL,
        CLUSTER
    }

    private static final Pattern SCHEME = Pattern.compile("(?i)redis(s?)(?:-(sentinel|cluster))?://(.*)");

    /** Characters copied with a URI from an env file or a web page: quotes, a byte order mark, any whitespace. */
    private static final Pattern TRIMMED_CHARS =
            Pattern.compile("^[\\s\\p{Z}\\p{Cf}\"']+|[\\s\\p{Z}\\p{Cf}\"']{1,200}$");

    private static final Pattern HOST = Pattern.compile("(?:\\[([0-9a-fA-F:.]+)]|([\\w.-]+))(?::(\\d{1,5}))?");

    public static RedisUri parse(String text) {
        var uri = SCHEME.matcher(TRIMMED_CHARS.matcher(text).replaceAll(""));
        if (!uri.matches()) {
            throw newSyntaxError("it must start with redis://, redis-sentinel:// or redis-cluster:// (rediss for TLS)");
        }
        String kindName = uri.group(2) == null ? "standalone" : uri.group(2);
        Kind kind = Kind.valueOf(kindName.toUpperCase(Locale.ROOT));
        String rest = uri.group(3);
        int atIndex = rest.lastIndexOf('@');
        String[] credentials = rest.substring(0, Math.max(atIndex, 0)).split(":", 2);
        String user = credentials.length == 2 ? decodeCredential(credentials[0]) : null;
        String password = decodeCredential(credentials[credentials.length - 1]);
        if (user != null && password == null) {
            throw newSyntaxError("it has a user but no password");
        }
        String location = rest.substring(atIndex + 1);
        if (location.contains("?") || location.contains("#")) {
            throw newSyntaxError("it takes no options after ? or #; set them on the builder");
        }
        Deque<String> path =
                new ArrayDeque<>(List.of(location.replaceFirst("/$", "").split("/", -1)));
        List<HostAndPort> hosts = Stream.of(path.remove().split(",", -1))
                .map(item -> parseHost(item, kind))
                .toList();
        if (kind == Kind.STANDALONE && hosts.size() > 1) {
            throw newSyntaxError("several servers need redis-cluster:// or redis-sentinel://");
        }
        String masterName = kind == Kind.SENTINEL ? path.poll() : null;
        if (kind == Kind.SENTINEL && (masterName == null || masterName.isEmpty())) {
            throw newSyntaxError("Sentinel needs the primary's name, as in redis-sentinel://host:26379/mymaster");
        }
        boolean tls = !uri.group(1).isEmpty();
        return new RedisUri(kind, tls, hosts, user, password, parseDatabase(path, kind), masterName);
    }

    private static HostAndPort parseHost(String text, Kind kind) {
        var host = HOST.matcher(text.strip());
        if (!host.matches()) {
            throw newSyntaxError("a server must be written as host, host:port or [IPv6]:port");
        }
        int defaultPort = kind == Kind.SENTINEL ? 26379 : 6379;
        int port = host.group(3) == null ? defaultPort : Integer.parseInt(host.group(3));
        if (port < 1 || port > 65535) {
            throw newSyntaxError("a port must be from 1 to 65535");
        }
        return new HostAndPort(host.group(1) != null ? host.group(1) : host.group(2), port);
    }

    private static int parseDatabase(Deque<String> path, Kind kind) {
        String number = path.isEmpty() ? "0" : path.remove();
        if (!path.isEmpty() || !number.matches("\\d{1,5}")) {
            throw newSyntaxError("only a database number may follow the servers");
        }
        int database = Integer.parseInt(number);
        if (kind == Kind.CLUSTER && database != 0) {
            throw newSyntaxError("Cluster has only database 0; use keyPrefix(...) to separate applications");
        }
        return database;
    }

    private static @Nullable String decodeCredential(String text) {
        try {
            return text.isEmpty() ? null : URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException _) {
            throw newSyntaxError("a % in the user or password must be written as %25");
        }
    }

    // The message never includes the input: in a malformed address, any part could be the password.
    private static IllegalArgumentException newSyntaxError(String problem) {
        return new IllegalArgumentException(
                "bad Redis address: " + problem + ". The usual form is redis://[user:password@]host[:port][/database]");
    }

    public RedisUri withCredentials(@Nullable String newUser, String newPassword) {
        return new RedisUri(kind, tls, hosts, newUser, newPassword, database, masterName);
    }

    @Override
    public String toString() {
        return hosts.stream().map(HostAndPort::toString).collect(Collectors.joining(","));
    }
}
