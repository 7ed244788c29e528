package io.tiercel.benchmarks.harness;

import static java.util.Objects.requireNonNull;

import io.tiercel.benchmarks.report.Scores;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What each contender's trials returned. */
public final class Figures {
    private final Map<String, List<double[]>> trials = new LinkedHashMap<>();

    Figures(List<?> contenders) {
        contenders.forEach(contender -> trials.put(contender.toString(), new ArrayList<>()));
    }

    synchronized void add(Object contender, double[] figures) {
        requireNonNull(trials.get(contender.toString())).add(figures);
    }

    /** Each contender's median of the figure at this position. */
    public synchronized Scores get(int figure) {
        Map<String, Double> medians = new LinkedHashMap<>();
        trials.forEach((name, rounds) -> medians.put(
                name,
                percentile(
                        50, rounds.stream().mapToDouble(round -> round[figure]).toArray())));
        return new Scores(medians);
    }

    /** The smallest of the values that this share of them does not exceed. */
    public static double percentile(double percent, double... values) {
        double[] sorted = values.clone();
        Arrays.sort(sorted);
        return sorted[Math.max(0, (int) Math.ceil(percent / 100 * sorted.length) - 1)];
    }
}
