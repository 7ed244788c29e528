package io.tiercel.binlog.internal.cdc;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code schema.table}, where {@code *} is any text and {@code #} any number. A part in backticks is literal. */
public final class TablePattern {
    private static final String IDENTIFIER = "(`(?:[^`]|``){1,64}`|[^.`\\s,]{1,64})";
    private static final Pattern QUALIFIED_NAME = Pattern.compile(IDENTIFIER + "\\s*\\.\\s*" + IDENTIFIER);

    private final String text;
    private final Pattern schemaPattern;
    private final Pattern tablePattern;

    public TablePattern(String text) {
        this.text = Arguments.requireArgument("table name", text).strip();
        Matcher matcher = QUALIFIED_NAME.matcher(this.text);
        if (!matcher.matches()) {
            throw new IllegalArgumentException("table \"" + this
                    + "\": write \"schema.table\", such as \"shop.users\" or, for shards, \"shop_#.orders_#\"");
        }
        this.schemaPattern = compileIdentifier(matcher.group(1));
        this.tablePattern = compileIdentifier(matcher.group(2));
    }

    private static Pattern compileIdentifier(String identifier) {
        String regex = identifier.startsWith("`")
                ? Pattern.quote(identifier.substring(1, identifier.length() - 1).replace("``", "`"))
                : Arrays.stream(identifier.split("(?<=[*#])|(?=[*#])"))
                        .map(token -> switch (token) {
                            case "*" -> ".*";
                            case "#" -> "\\d+";
                            default -> Pattern.quote(token);
                        })
                        .collect(joining());
        return Pattern.compile(regex, Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE | Pattern.DOTALL);
    }

    public boolean matches(TableName name) {
        return matchesSchema(name.schema())
                && tablePattern.matcher(name.table()).matches();
    }

    public boolean matchesSchema(String name) {
        return schemaPattern.matcher(name).matches();
    }

    @Override
    public String toString() {
        return Arguments.sanitizeText(text);
    }
}
