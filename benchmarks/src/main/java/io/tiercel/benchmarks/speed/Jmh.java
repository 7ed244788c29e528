package io.tiercel.benchmarks.speed;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs JMH for one contender's turn. */
final class Jmh {
    static {
        // The lock is taken anew for each turn, so another run on the machine would end this one halfway.
        System.setProperty("jmh.ignoreLock", "true");
    }

    private Jmh() {}

    /** Returns thousands of calls a second. */
    static double inThisJvm(Runnable call, int threads, Duration leadIn, Duration time) throws RunnerException {
        CallBenchmark.next = call;
        return run(options(CallBenchmark.class, leadIn, time).forks(0).threads(threads))
                .getPrimaryResult()
                .getScore();
    }

    /** Returns thousands of hits a second, and the bytes allocated for each. */
    static double[] localHits(String subject, int capacity, Duration leadIn, Duration time) throws RunnerException {
        RunResult result = run(options(LocalHitBenchmark.class, leadIn, time)
                .param("subject", subject)
                .param("capacity", String.valueOf(capacity))
                .forks(1)
                .jvmArgs(
                        "-Xms512m",
                        "-Xmx512m",
                        "-XX:+AlwaysPreTouch",
                        "--enable-native-access=ALL-UNNAMED",
                        "--sun-misc-unsafe-memory-access=allow")
                .addProfiler(GCProfiler.class));
        return new double[] {
            result.getPrimaryResult().getScore(),
            requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
                    .getScore()
        };
    }

    private static ChainedOptionsBuilder options(Class<?> benchmark, Duration leadIn, Duration time) {
        return new OptionsBuilder()
                .include(benchmark.getName())
                .warmupIterations(1)
                .warmupTime(TimeValue.milliseconds(leadIn.toMillis()))
                .measurementIterations(1)
                .measurementTime(TimeValue.milliseconds(time.toMillis()))
                .timeUnit(TimeUnit.MILLISECONDS)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
    }

    private static RunResult run(ChainedOptionsBuilder options) throws RunnerException {
        return new Runner(options.build()).runSingle();
    }
}
