package io.tiercel.benchmarks.speed;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** A call that goes to Redis. It runs in the caller's JVM, so that contenders can take short turns and stay warm. */
@State(Scope.Thread)
public class CallBenchmark {
    static volatile Runnable next = () -> {};

    private final Runnable call = next;

    @Benchmark
    public void call() {
        call.run();
    }
}
