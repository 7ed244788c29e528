package io.tiercel.cli;

import io.tiercel.internal.admin.CacheAdmin;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses an address copied from a config file, a log or a console. No error message quotes the input. */
final class AddressParser {
    private static final Pattern ASSIGNMENT =
            Pattern.compile("(?i)^(?:export +)?[\\w.-]*(?:ur[il]|host|addr|redis)\\w* *(?:=|: ) *");
    private static final Pattern SCHEME =
            Pattern.compile("(?is)(?:redis|valkey)(s?)(?:[-+](sentinel|cluster))?://(.*)");
    /** The {@code port@busport} form of {@code CLUSTER NODES}, which would otherwise parse as a password and a host. */
    private static final Pattern BUS_PORT = Pattern.compile("(:\\d{1,5})@\\d{1,5}(?=,|$)");

    private AddressParser() {}

    /** Several hosts with no topology in the scheme parse as a Cluster; {@link TopologyDetector} corrects that. */
    static CacheAdmin.Address parseAddress(String input) {
        String text = TextFormat.trimInput(
                ASSIGNMENT.matcher(TextFormat.trimInput(input)).replaceFirst(""));
        Matcher scheme = SCHEME.matcher(text);
        boolean hasScheme = scheme.matches();
        if (!hasScheme && text.contains("://")) {
            return CacheAdmin.parseAddress(text);
        }
        String afterScheme = BUS_PORT.matcher(hasScheme ? scheme.group(3) : text)
                .replaceAll("$1")
                .replaceAll("(?i), *rediss?://(?=[^@]*$)", ",");
        String location = afterScheme.substring(afterScheme.lastIndexOf('@') + 1);
        if (location.contains("?") || location.contains("=")) {
            throw new IllegalArgumentException("bad Redis address: options such as ?ssl=true are not supported; remove"
                    + " them, and use --tls, -n, --user or -a");
        }
        String topology = hasScheme ? scheme.group(2) : null;
        if (topology == null && location.matches("[^/]*/[^/]*[^\\d/].*")) {
            topology = "sentinel";
        } else if (topology == null && location.contains(",")) {
            topology = "cluster";
        }
        return CacheAdmin.parseAddress("redis" + (hasScheme ? scheme.group(1) : "")
                + (topology == null ? "" : "-" + topology.toLowerCase(Locale.ROOT)) + "://" + afterScheme);
    }
}
