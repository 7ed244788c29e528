package io.tiercel.benchmarks.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;

/** One figure for each contender, by the contender's {@code toString}. */
public record Scores(Map<String, Double> byName) {

    public static Scores single(Object contender, double figure) {
        return new Scores(Map.of(contender.toString(), figure));
    }

    public double of(Object contender) {
        Double figure = byName.get(contender.toString());
        if (figure == null) {
            throw new IllegalArgumentException(contender + " was not measured, only " + byName.keySet());
        }
        return figure;
    }

    /** The highest figure among those of these contenders that were measured. */
    public double highest(Collection<?> contenders) {
        return among(contenders).max().orElseThrow();
    }

    public double lowest(Collection<?> contenders) {
        return among(contenders).min().orElseThrow();
    }

    private DoubleStream among(Collection<?> contenders) {
        return contenders.stream()
                .filter(contender -> byName.containsKey(contender.toString()))
                .mapToDouble(this::of);
    }

    public Scores map(DoubleUnaryOperator change) {
        Map<String, Double> changed = new LinkedHashMap<>(byName);
        changed.replaceAll((name, figure) -> change.applyAsDouble(figure));
        return new Scores(changed);
    }

    /** Three significant digits, which is more than a noisy machine can repeat. */
    public static String format(double figure) {
        if (!Double.isFinite(figure)) {
            return "n/a";
        }
        return new DecimalFormat("#,##0.###", DecimalFormatSymbols.getInstance(Locale.ROOT))
                .format(BigDecimal.valueOf(figure).round(new MathContext(3)));
    }
}
