package io.tiercel.benchmarks.cost;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.testkit.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.LongStream;

/** An application in a JVM of its own, where the threads, the heap and the loaded classes are one contender's alone. */
public final class FreshNode implements AutoCloseable {
    static final String CACHE = "fresh";
    private static final String ANSWER = "answer: ";
    private static final String THREADS = "threads";

    private final ChildJvm jvm;
    private final double millisToFirstRead;

    /** Returns once the node has made its first read. */
    FreshNode(Contender contender, Site site) {
        this.jvm = ChildJvm.start(
                List.of("-Xmx512m", "--sun-misc-unsafe-memory-access=allow"),
                FreshNode.class,
                contender.name(),
                String.valueOf(site.redis().port()));
        this.millisToFirstRead = answer();
    }

    double millisToFirstRead() {
        return millisToFirstRead;
    }

    /** The threads that the contender has started and still has. */
    double threads() {
        jvm.send(THREADS);
        return answer();
    }

    /** Reads this many keys into L1, and returns the bytes by which each made the heap grow. */
    double heapPerEntry(int entries) {
        jvm.send(String.valueOf(entries));
        return answer();
    }

    private double answer() {
        String line = jvm.awaitLine(ANSWER);
        return Double.parseDouble(line.substring(line.indexOf(ANSWER) + ANSWER.length()));
    }

    @Override
    public void close() {
        jvm.close();
    }

    /** Takes the contender's constant and Redis's port, and then a question on each line of input. */
    public static void main(String[] args) throws IOException {
        Setup setup = Setup.of(CACHE, new Rows());
        Contender contender = Contender.valueOf(args[0]);
        new SimpleMeterRegistry().close(); // An application has its registry before it builds a cache.
        int threads = Thread.activeCount();
        long start = System.nanoTime();
        Store store = contender.connect(Integer.parseInt(args[1])).open(setup);
        store.read(0L);
        double millis = (System.nanoTime() - start) / 1e6;
        System.out.println(ANSWER + millis);
        BufferedReader questions = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String question; (question = questions.readLine()) != null; ) {
            System.out.println(ANSWER
                    + (question.equals(THREADS)
                            ? Thread.activeCount() - threads
                            : grow(store, Integer.parseInt(question))));
        }
        System.exit(0);
    }

    /** The first tenth of the keys loads the classes and sizes the buffers. */
    private static double grow(Store store, int entries) {
        LongStream.range(0, entries / 10).forEach(store::read);
        long heap = heap();
        long held = store.localSize();
        LongStream.range(entries / 10, entries).forEach(store::read);
        return (heap() - heap) / (double) (store.localSize() - held);
    }

    private static long heap() {
        // The second collection frees what the first handed to cleaners.
        System.gc();
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
