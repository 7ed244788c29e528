package io.tiercel.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/** Prints all output of the commands, with control characters escaped. */
final class Output {
    private final PrintStream stdout = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    private final PrintStream stderr = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    private final boolean json;

    /** A lazy holder: Jackson initializes slowly, and only {@code --json} needs it. */
    private static final class Json {
        static final JsonMapper MAPPER = JsonMapper.builder().build();
    }

    Output(boolean json) {
        this.json = json;
    }

    /** With {@code --json}, prints {@code result} as one line of JSON; otherwise runs {@code textPrinter}. */
    void printResult(Record result, Runnable textPrinter) {
        if (!json) {
            textPrinter.run();
            return;
        }
        // JSON itself escapes only the control characters below U+0020.
        stdout.println(TextFormat.UNSAFE_CHARACTER
                .matcher(Json.MAPPER.writeValueAsString(result))
                .replaceAll(match -> Matcher.quoteReplacement(match.group()
                        .chars()
                        .mapToObj(unit -> String.format("\\u%04x", unit))
                        .collect(Collectors.joining()))));
    }

    void printLine(String text) {
        stdout.println(TextFormat.escapeUnsafe(text));
    }

    /** Prints progress, a warning or an error to stderr, so that stdout contains only results. */
    void printDiagnostic(String text) {
        stderr.println(TextFormat.escapeUnsafe(text));
    }

    /** Prints nothing if {@code items} is empty. */
    <T> void printTable(List<String> header, List<T> items, Function<T, List<String>> cells) {
        if (!items.isEmpty()) {
            printColumns(
                    Stream.concat(Stream.of(header), items.stream().map(cells)).toList());
        }
    }

    void printColumns(List<List<String>> rows) {
        int[] widths = IntStream.range(0, rows.getFirst().size() - 1)
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElse(0))
                .toArray();
        rows.forEach(row -> printRow(row, widths));
    }

    /** The last cell is not padded, so {@code widths} has no element for it. */
    void printRow(List<String> cells, int... widths) {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < cells.size(); i++) {
            line.append(cells.get(i));
            if (i < cells.size() - 1) {
                line.append(" ".repeat(2 + Math.max(0, widths[i] - cells.get(i).length())));
            }
        }
        printLine(line.toString());
    }

    /** Whether the consumer of stdout has closed the pipe, as {@code head} does. */
    boolean isClosed() {
        return stdout.checkError();
    }
}
