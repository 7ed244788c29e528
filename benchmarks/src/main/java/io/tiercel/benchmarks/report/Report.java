package io.tiercel.benchmarks.report;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Collects the sections' results into a Markdown file and a chart. */
public final class Report {
    private final MarkdownFile markdown;
    private final Path chart;
    private final String caveat;
    private final List<Goal> goals = new ArrayList<>();
    private final Map<String, Scores> panels = new LinkedHashMap<>();
    private final long startedAt = System.nanoTime();

    public Report(Path markdown, Path chart, boolean smoke) throws IOException {
        this.markdown = new MarkdownFile(markdown);
        this.chart = chart;
        this.caveat = smoke ? "A smoke run: these figures mean nothing.\n\n" : "";
        Files.createDirectories(chart.toAbsolutePath().resolve("..").normalize());
    }

    /** Saves a section's results, and returns them as text. */
    public String add(String name, String title, Results results) throws IOException {
        List<Table> tables = new ArrayList<>(results.tables());
        tables.forEach(table -> panels.putAll(table.charted));
        goals.addAll(results.goals());
        if (!results.goals().isEmpty()) {
            tables.add(tableOf(results.goals()));
        }
        String text = caveat + tables.stream().map(Table::markdown).collect(Collectors.joining("\n"));
        markdown.put(name, title, text);
        if (!panels.isEmpty()) {
            Files.writeString(chart, Chart.svg(panels));
        }
        return "\n## " + title + "\n\n" + text;
    }

    /** Returns the summary. It is saved only after a run of every section, as it speaks for them all. */
    public String finish(boolean complete) throws IOException {
        List<Goal> missed = goals.stream().filter(goal -> !goal.met()).toList();
        String text = caveat + (goals.size() - missed.size()) + " of " + goals.size() + " goals met, in a run of "
                + Scores.format((System.nanoTime() - startedAt) / 60e9) + " minutes.\n"
                + Machine.describe() + "\n"
                + (missed.isEmpty() ? "" : "\n" + tableOf(missed).markdown());
        if (complete) {
            markdown.put("summary", "Summary", text);
        }
        return "## Summary\n\n" + text + "\nTables: " + markdown + (panels.isEmpty() ? "" : "\nChart: " + chart);
    }

    private static Table tableOf(List<Goal> goals) {
        Table table = new Table("Goal");
        for (Goal goal : goals) {
            Map<String, String> cells = new LinkedHashMap<>();
            cells.put("Target", goal.target());
            cells.put("Measured", goal.measured());
            cells.put("Result", goal.met() ? "met" : "**missed**");
            table.text(goal.what(), cells);
        }
        return table;
    }
}
