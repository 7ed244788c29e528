package io.tiercel.benchmarks.report;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;

/** Draws a panel of bars for each row, scaled to its longest. Tiercel's bar is the coloured one. */
final class Chart {
    private static final int COLUMNS = 2;
    private static final int PANEL_WIDTH = 440;
    private static final int LABEL_WIDTH = 140;
    private static final int LONGEST_BAR = 230;
    private static final int LINE = 19;
    private static final int TOP = 44;

    private Chart() {}

    static String svg(Map<String, Scores> panels) {
        int bars = panels.values().stream()
                .mapToInt(scores -> scores.byName().size())
                .max()
                .orElse(0);
        int panelHeight = (bars + 2) * LINE;
        StringBuilder svg = new StringBuilder(
                format("""
                <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
                <rect width="100%%" height="100%%" fill="white"/>
                <text x="16" y="26" font-size="15">Thousands of calls a second; longer is better</text>
                """, COLUMNS * PANEL_WIDTH, TOP + (panels.size() + COLUMNS - 1) / COLUMNS * panelHeight));
        int place = 0;
        for (Map.Entry<String, Scores> panel : panels.entrySet()) {
            svg.append(format(
                    "<g transform=\"translate(%d %d)\">\n",
                    place % COLUMNS * PANEL_WIDTH, TOP + place / COLUMNS * panelHeight));
            draw(svg, panel.getKey(), panel.getValue().byName());
            svg.append("</g>\n");
            place++;
        }
        return svg.append("</svg>\n").toString();
    }

    private static void draw(StringBuilder svg, String title, Map<String, Double> figures) {
        svg.append(format("<text x=\"16\" y=\"12\" font-weight=\"bold\">%s</text>\n", escape(title)));
        double most = Math.max(Double.MIN_VALUE, Collections.max(figures.values()));
        int y = 0;
        for (Map.Entry<String, Double> bar : figures.entrySet()) {
            y += LINE;
            double length = Math.max(1, LONGEST_BAR * bar.getValue() / most);
            svg.append(format(
                    """
                    <text x="%d" y="%d" text-anchor="end">%s</text>
                    <rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/>
                    <text x="%.1f" y="%d">%s</text>
                    """,
                    LABEL_WIDTH - 6,
                    y + 12,
                    escape(bar.getKey()),
                    LABEL_WIDTH,
                    y + 1,
                    length,
                    bar.getKey().startsWith("Tiercel") ? "#1f6feb" : "#aab2bb",
                    LABEL_WIDTH + length + 5,
                    y + 12,
                    Scores.format(bar.getValue())));
        }
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    private static String format(String template, Object... values) {
        return String.format(Locale.ROOT, template, values);
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;");
    }
}
