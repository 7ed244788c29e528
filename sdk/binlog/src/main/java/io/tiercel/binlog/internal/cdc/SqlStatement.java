package io.tiercel.binlog.internal.cdc;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The possible effect of a statement in the binlog. The SQL is not fully parsed: every token that could be a table name
 * is treated as one, which may clear too much but never too little.
 *
 * @param verb the first keyword; the only part of the SQL that may be logged
 * @param tableNames the candidate table names; for a write, the target comes first
 * @param argument the dropped schema, or the id of an XA transaction
 */
public record SqlStatement(Kind kind, String verb, Set<TableName> tableNames, String argument) {
    public enum Kind {
        NO_EFFECT,
        TRANSACTION_END,
        XA_END,
        XA_COMMIT,
        XA_ROLLBACK,
        /** A new, empty table. */
        CREATES_TABLE,
        CHANGES_TABLES,
        DROPS_SCHEMA,
        /** A statement-format write. Triggers, views and functions can modify tables that it does not name. */
        WRITES_ROWS,
        UNKNOWN
    }

    /** Matches comments and strings (skipped), quoted identifiers (group 1), and bare words and dots (group 2). */
    private static final Pattern TOKEN = Pattern.compile(
            "/\\*M?!\\d*+|/\\*.*?\\*/|(?:--\\s|#)[^\\n]*+|'(?:[^'\\\\]++|\\\\.)*+'"
                    + "|(`(?:[^`]++|``)*+`|\"(?:[^\"]++|\"\")*+\")|([\\w$\\x{80}-\\x{10FFFF}]++|\\.)",
            Pattern.DOTALL);

    private static final Pattern XID = Pattern.compile("X'\\p{XDigit}*',X'\\p{XDigit}*',-?\\d+");
    private static final int MAX_TOKENS = 100_000;
    private static final Set<String> NO_EFFECT_VERBS =
            splitKeywords("BEGIN START SAVEPOINT RELEASE GRANT REVOKE FLUSH ANALYZE OPTIMIZE INSTALL UNINSTALL");
    private static final Set<String> OBJECT_TYPES =
            splitKeywords("TABLE TABLES DATABASE SCHEMA TEMPORARY INDEX VIEW USER ROLE "
                    + "TRIGGER FUNCTION PROCEDURE EVENT SEQUENCE PACKAGE SERVER TABLESPACE INSTANCE");
    private static final Set<String> TABLE_NAME_MODIFIERS =
            splitKeywords("IF NOT EXISTS LOW_PRIORITY HIGH_PRIORITY DELAYED IGNORE INTO FROM");

    private record Token(String text, boolean quoted) {
        String toKeyword() {
            return quoted ? "" : text.toUpperCase(Locale.ROOT);
        }
    }

    private static Set<String> splitKeywords(String text) {
        return Set.of(text.split(" "));
    }

    /** Parses {@code sql}, which ran with {@code schema} as its default schema. */
    public static SqlStatement parse(String schema, String sql) {
        if (sql.equals("BEGIN")) {
            return withoutTables(Kind.NO_EFFECT, sql); // MySQL sends one for each transaction.
        }
        List<Token> tokens = tokenize(sql);
        String verb = getKeyword(tokens, 0);
        if (tokens.isEmpty() || NO_EFFECT_VERBS.contains(verb)) {
            return withoutTables(Kind.NO_EFFECT, verb);
        }
        if (tokens.size() == MAX_TOKENS) {
            return withoutTables(Kind.UNKNOWN, verb);
        }
        return switch (verb) {
            case "COMMIT" -> withoutTables(Kind.TRANSACTION_END, verb);
            case "ROLLBACK" ->
                withoutTables(getKeyword(tokens, 1).equals("TO") ? Kind.NO_EFFECT : Kind.TRANSACTION_END, verb);
            case "XA" -> parseXaStatement(getKeyword(tokens, 1), sql);
            case "SET" ->
                withoutTables(getKeyword(tokens, 1).equals("STATEMENT") ? Kind.UNKNOWN : Kind.NO_EFFECT, verb);
            case "INSERT", "REPLACE" -> withTables(Kind.WRITES_ROWS, verb, schema, getFirstName(tokens, 1));
            case "UPDATE", "DELETE" -> withTables(Kind.WRITES_ROWS, verb, schema, skipModifiers(tokens, 1));
            case "TRUNCATE", "REPAIR" -> withTables(Kind.CHANGES_TABLES, verb, schema, skipModifiers(tokens, 1));
            case "CREATE", "ALTER", "DROP", "RENAME" -> parseDdlStatement(verb, schema, tokens);
            default -> withoutTables(Kind.UNKNOWN, verb);
        };
    }

    private static SqlStatement withoutTables(Kind kind, String verb) {
        return new SqlStatement(kind, Arguments.sanitizeText(verb), Set.of(), "");
    }

    private static SqlStatement parseXaStatement(String subcommand, String sql) {
        Kind kind = switch (subcommand) {
            case "END" -> Kind.XA_END;
            case "COMMIT" -> Kind.XA_COMMIT;
            case "ROLLBACK" -> Kind.XA_ROLLBACK;
            default -> Kind.NO_EFFECT;
        };
        Matcher xid = XID.matcher(sql);
        return new SqlStatement(kind, "XA", Set.of(), xid.find() ? xid.group() : sql);
    }

    private static SqlStatement parseDdlStatement(String verb, String schema, List<Token> tokens) {
        int objectTypeIndex = 1;
        while (objectTypeIndex < tokens.size() && !OBJECT_TYPES.contains(getKeyword(tokens, objectTypeIndex))) {
            objectTypeIndex++;
        }
        boolean replaces = getKeyword(tokens, 2).equals("REPLACE") && verb.equals("CREATE");
        List<Token> firstName = getFirstName(tokens, objectTypeIndex + 1);
        return switch (getKeyword(tokens, objectTypeIndex)) {
            case "TABLE", "TABLES" -> {
                if (!verb.equals("CREATE")) {
                    yield withTables(Kind.CHANGES_TABLES, verb, schema, skipModifiers(tokens, objectTypeIndex + 1));
                }
                boolean hasSelect =
                        tokens.stream().anyMatch(token -> token.toKeyword().equals("SELECT"));
                yield withTables(
                        replaces || hasSelect ? Kind.CHANGES_TABLES : Kind.CREATES_TABLE, verb, schema, firstName);
            }
            case "DATABASE", "SCHEMA" ->
                (verb.equals("DROP") || replaces) && !firstName.isEmpty()
                        ? new SqlStatement(Kind.DROPS_SCHEMA, verb, Set.of(), firstName.get(0).text)
                        : withoutTables(Kind.NO_EFFECT, verb);
            default -> withoutTables(Kind.NO_EFFECT, verb);
        };
    }

    private static SqlStatement withTables(Kind kind, String verb, String schema, List<Token> tokens) {
        Set<TableName> tableNames = new LinkedHashSet<>();
        for (int i = 0; i < tokens.size(); i++) {
            if (tokens.get(i).text.contains("\uFFFD")) {
                return withoutTables(Kind.UNKNOWN, verb); // The SQL was not UTF-8, so the name is unknown.
            }
            if (getKeyword(tokens, i + 1).equals(".") && i + 2 < tokens.size()) {
                tableNames.add(new TableName(tokens.get(i).text, tokens.get(i + 2).text));
                i += 2;
            } else {
                tableNames.add(new TableName(schema, tokens.get(i).text));
            }
        }
        return new SqlStatement(kind, verb, tableNames, "");
    }

    private static List<Token> skipModifiers(List<Token> tokens, int startIndex) {
        int nameIndex = Math.min(startIndex, tokens.size());
        while (TABLE_NAME_MODIFIERS.contains(getKeyword(tokens, nameIndex))) {
            nameIndex++;
        }
        return tokens.subList(nameIndex, tokens.size());
    }

    private static List<Token> getFirstName(List<Token> tokens, int startIndex) {
        List<Token> remainingTokens = skipModifiers(tokens, startIndex);
        return remainingTokens.subList(
                0,
                Math.min(remainingTokens.size(), getKeyword(remainingTokens, 1).equals(".") ? 3 : 1));
    }

    private static String getKeyword(List<Token> tokens, int index) {
        return index < tokens.size() ? tokens.get(index).toKeyword() : "";
    }

    private static List<Token> tokenize(String sql) {
        List<Token> tokens = new ArrayList<>();
        Matcher token = TOKEN.matcher(sql);
        while (tokens.size() < MAX_TOKENS && token.find()) {
            String quoted = token.group(1);
            if (quoted != null) {
                String quote = quoted.substring(0, 1);
                tokens.add(new Token(quoted.substring(1, quoted.length() - 1).replace(quote + quote, quote), true));
            } else if (token.group(2) != null) {
                tokens.add(new Token(token.group(2), false));
            }
        }
        return tokens;
    }
}
