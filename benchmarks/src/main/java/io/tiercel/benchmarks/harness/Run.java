package io.tiercel.benchmarks.harness;

import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Results;
import io.tiercel.benchmarks.report.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** One section's run: how thorough it is to be, how to compare contenders, and where its results go. */
public final class Run {
    private final boolean smoke;
    private final Progress progress;
    private final Results results = new Results(new ArrayList<>(), new ArrayList<>());

    /** Measures one contender once, and returns one or more figures. */
    public interface Trial<C> {
        double[] measure(C contender) throws Exception;
    }

    public Run(boolean smoke, Progress progress) {
        this.smoke = smoke;
        this.progress = progress;
    }

    /** Chooses between a full run's setting and a smoke run's. */
    public <T> T pick(T full, T inSmoke) {
        return smoke ? inSmoke : full;
    }

    public Duration millis(int full, int inSmoke) {
        return Duration.ofMillis(pick(full, inSmoke));
    }

    /** Shows what is being done. */
    public void step(String what) {
        progress.step(what);
    }

    /**
     * Measures each contender in each round, and takes the median of each figure. The machine's speed drifts, so the
     * contenders take turns, and each round begins with the next one. A smoke run has one round.
     */
    public <C> Figures rounds(String what, int rounds, List<C> contenders, Trial<C> trial) throws Exception {
        Figures figures = new Figures(contenders);
        int count = pick(rounds, 1);
        for (int round = 0; round < count; round++) {
            for (int turn = 0; turn < contenders.size(); turn++) {
                C contender = contenders.get((round + turn) % contenders.size());
                step(what + ", round " + (round + 1) + "/" + count + ": " + contender);
                figures.add(contender, trial.measure(contender));
            }
        }
        return figures;
    }

    /** Runs rounds whose figures are dropped, for the JIT and the pools. A smoke run has none. */
    public <C> void warmUp(String what, int rounds, List<C> contenders, Trial<C> trial) throws Exception {
        if (!smoke) {
            rounds(what + ", warm-up", rounds, contenders, trial);
        }
    }

    /** Measures all contenders at once: for trials that mostly wait, each on a server of its own. */
    public <C> Figures together(String what, List<C> contenders, Trial<C> trial) throws Exception {
        step(what);
        Figures figures = new Figures(contenders);
        Crowd.run(contenders.size(), i -> figures.add(contenders.get(i), trial.measure(contenders.get(i))));
        return figures;
    }

    /** Starts a table. The heading stands over the labels of its rows. */
    public Table table(String heading) {
        Table table = new Table(heading);
        results.tables().add(table);
        return table;
    }

    public void goal(Goal goal) {
        results.goals().add(goal);
    }

    public Results results() {
        return results;
    }
}
