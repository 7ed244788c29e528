package io.tiercel.binlog.internal.cdc;

import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A server's host and port. */
public record ServerAddress(String host, int port) {
    private static final Pattern ADDRESS_PATTERN =
            Pattern.compile("(?:([\\w.-]+)|\\[([\\p{XDigit}:.]+)])(?::(\\d{1,5}))?");

    public static ServerAddress parse(String text, int defaultPort) {
        Matcher matcher = ADDRESS_PATTERN.matcher(
                Arguments.requireArgument("address", text).strip());
        if (matcher.matches()) {
            int port = matcher.group(3) == null ? defaultPort : Integer.parseInt(matcher.group(3));
            if (port >= 1 && port <= 65_535) {
                return new ServerAddress(matcher.group(1) != null ? matcher.group(1) : matcher.group(2), port);
            }
        }
        // The message omits the text, which may be a URL that contains a password.
        throw new IllegalArgumentException("server: write \"host\" or \"host:port\", such as \"db.internal:"
                + defaultPort + "\" or \"[::1]:" + defaultPort + "\", with no scheme, user or path");
    }

    /** Resolves the host name on each call, so that a reconnect follows a DNS failover. */
    public InetSocketAddress resolve() {
        return new InetSocketAddress(host, port);
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
