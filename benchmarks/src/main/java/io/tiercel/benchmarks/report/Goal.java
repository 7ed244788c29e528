package io.tiercel.benchmarks.report;

/** A target, what was measured, and whether that is enough. */
public record Goal(String what, String target, String measured, boolean met) {

    /** The unit follows each number, as in "x" or " ms". */
    public static Goal atLeast(String what, double measured, double target, String unit) {
        return new Goal(
                what, "at least " + Scores.format(target) + unit, Scores.format(measured) + unit, measured >= target);
    }

    public static Goal atMost(String what, double measured, double target, String unit) {
        return new Goal(
                what,
                (target == 0 ? "" : "at most ") + Scores.format(target) + unit,
                Scores.format(measured) + unit,
                measured <= target);
    }

    public static Goal under(String what, double measured, double target, String unit) {
        return new Goal(
                what, "under " + Scores.format(target) + unit, Scores.format(measured) + unit, measured < target);
    }
}
