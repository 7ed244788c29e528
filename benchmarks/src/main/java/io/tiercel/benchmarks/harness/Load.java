package io.tiercel.benchmarks.harness;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/**
 * What a closed loop achieved: each thread makes its next call when the last has returned.
 *
 * @param nanos from the start until the last call returned
 * @param latencies of every call, in nanoseconds
 */
public record Load(long nanos, Histogram latencies) {
    private static final long LONGEST_NANOS = Duration.ofMinutes(5).toNanos();

    /** Starts calls for this long, and at least one on each thread. */
    public static Load forTime(int threads, Duration time, Runnable call) throws Exception {
        // Set by the first thread to run, as on a busy machine the last may begin much later.
        AtomicLong end = new AtomicLong();
        return drive(threads, latencies -> {
            long now = System.nanoTime();
            end.compareAndSet(0, now + time.toNanos());
            do {
                call.run();
                now = record(latencies, now);
            } while (now - end.get() < 0);
        });
    }

    /** Makes one call with each number below the count. */
    public static Load forCount(int threads, long count, LongConsumer call) throws Exception {
        AtomicLong next = new AtomicLong();
        return drive(threads, latencies -> {
            long now = System.nanoTime();
            for (long number; (number = next.getAndIncrement()) < count; now = record(latencies, now)) {
                call.accept(number);
            }
        });
    }

    private static long record(Histogram latencies, long since) {
        long now = System.nanoTime();
        latencies.recordValue(now - since);
        return now;
    }

    private static Load drive(int threads, Consumer<Histogram> loop) throws Exception {
        List<Histogram> each = Stream.generate(() -> new Histogram(LONGEST_NANOS, 2))
                .limit(threads)
                .toList();
        long nanos = Crowd.run(threads, thread -> loop.accept(each.get(thread)));
        Histogram all = new Histogram(LONGEST_NANOS, 2);
        each.forEach(all::add);
        return new Load(nanos, all);
    }

    public double perSecond() {
        return latencies.getTotalCount() * 1e9 / nanos;
    }

    /** A percentile of the latency. */
    public double millisAt(double percent) {
        return latencies.getValueAtPercentile(percent) / 1e6;
    }
}
