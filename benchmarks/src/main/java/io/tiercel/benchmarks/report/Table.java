package io.tiercel.benchmarks.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Labelled rows. A column appears where a row first names it. */
public final class Table {
    private final String heading;
    private final List<Map<String, String>> rows = new ArrayList<>();
    final Map<String, Scores> charted = new LinkedHashMap<>();

    public Table(String heading) {
        this.heading = heading;
    }

    public Table row(String label, Scores scores) {
        return row(label, scores, Scores::format);
    }

    public Table row(String label, Scores scores, DoubleFunction<String> format) {
        Map<String, String> cells = new LinkedHashMap<>();
        scores.byName().forEach((name, figure) -> cells.put(name, format.apply(figure)));
        return text(label, cells);
    }

    /** Adds a row only if some figure is not zero: for what should not happen, and must not go unseen. */
    public Table rowIfAny(String label, Scores scores) {
        return scores.byName().values().stream().anyMatch(figure -> figure != 0) ? row(label, scores) : this;
    }

    /** Adds a row in thousands a second, which is also a panel of the chart. */
    public Table chartedRow(String label, Scores scores) {
        charted.put(label, scores);
        return row(label, scores);
    }

    /** Adds a row of cells by their columns. */
    public Table text(String label, Map<String, String> cells) {
        Map<String, String> row = new LinkedHashMap<>(Map.of(heading, label));
        row.putAll(cells);
        rows.add(row);
        return this;
    }

    /** A column that only later rows have stands where they have it. */
    private List<String> columns() {
        List<String> columns = new ArrayList<>();
        for (Map<String, String> row : rows) {
            int next = 0;
            for (String column : row.keySet()) {
                if (!columns.contains(column)) {
                    columns.add(next, column);
                }
                next = columns.indexOf(column) + 1;
            }
        }
        return columns;
    }

    /** Padded, so that it reads as well in a terminal. */
    String markdown() {
        List<String> columns = columns();
        List<List<String>> lines = new ArrayList<>(List.of(columns));
        rows.forEach(row -> lines.add(
                columns.stream().map(column -> row.getOrDefault(column, "")).toList()));
        int[] widths = IntStream.range(0, columns.size())
                .map(i -> lines.stream().mapToInt(line -> line.get(i).length()).reduce(3, Math::max))
                .toArray();
        lines.add(
                1,
                IntStream.range(0, widths.length)
                        .mapToObj(i -> "-".repeat(widths[i] - 1) + (i == 0 ? "-" : ":"))
                        .toList());
        return lines.stream()
                .map(line -> IntStream.range(0, widths.length)
                        .mapToObj(i -> String.format("%" + (i == 0 ? "-" : "") + widths[i] + "s", line.get(i)))
                        .collect(Collectors.joining(" | ", "| ", " |\n")))
                .collect(Collectors.joining());
    }
}
