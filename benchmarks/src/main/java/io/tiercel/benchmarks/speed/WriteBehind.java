package io.tiercel.benchmarks.speed;

import static io.tiercel.benchmarks.contenders.Contender.REDISSON;
import static io.tiercel.benchmarks.contenders.Contender.TIERCEL;
import static java.util.Objects.requireNonNull;

import io.tiercel.api.Cache;
import io.tiercel.benchmarks.contenders.Clients;
import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.TiercelNode;
import io.tiercel.benchmarks.data.Catalog;
import io.tiercel.benchmarks.data.Product;
import io.tiercel.benchmarks.data.Rows;
import io.tiercel.benchmarks.harness.Crowd;
import io.tiercel.benchmarks.harness.Figures;
import io.tiercel.benchmarks.harness.Load;
import io.tiercel.benchmarks.harness.Resources;
import io.tiercel.benchmarks.harness.Run;
import io.tiercel.benchmarks.harness.Section;
import io.tiercel.benchmarks.report.Goal;
import io.tiercel.benchmarks.report.Scores;
import io.tiercel.benchmarks.report.Table;
import io.tiercel.testkit.RedisServer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.redisson.api.RMap;
import org.redisson.api.RedissonClient;
import org.redisson.api.map.MapWriter;
import org.redisson.api.map.WriteMode;
import org.redisson.api.options.MapOptions;

/** Writes to different keys, queued in Redis for a writer that costs nothing. Both send 500 at a time, or after 100 ms. */
public final class WriteBehind implements Section {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private record Queue(LongConsumer put, Set<Long> written) {}

    @Override
    public String name() {
        return "write-behind";
    }

    @Override
    public String title() {
        return "Write-behind";
    }

    @Override
    public int seconds() {
        return 36;
    }

    @Override
    public void run(Run run) throws Exception {
        try (Resources resources = new Resources()) {
            Map<Contender, Queue> queues = Map.of(TIERCEL, tiercel(resources), REDISSON, redisson(resources));
            Table table = run.table("Thousands of writes a second");
            AtomicLong unusedId = new AtomicLong();
            for (int threads : List.of(1, 64)) {
                String label = threads == 1 ? "1 thread" : threads + " threads";
                int count = run.pick(threads == 1 ? 5000 : 15_000, 200);
                Run.Trial<Contender> trial = contender ->
                        measure(requireNonNull(queues.get(contender)), threads, unusedId.getAndAdd(count), count);
                run.warmUp(label, threads == 1 ? 2 : 6, List.of(TIERCEL, REDISSON), trial);
                Figures figures = run.rounds(label, 5, List.of(TIERCEL, REDISSON), trial);
                Scores taken = figures.get(0);
                table.row("Acknowledged, " + label, taken).row("Written, " + label, figures.get(1));
                run.goal(Goal.atLeast(
                        "Write-behind, " + label + ": acknowledged, to Redisson's",
                        taken.of(TIERCEL) / taken.of(REDISSON),
                        2,
                        "x"));
                run.goal(Goal.atLeast(
                        "Write-behind, " + label + ": written, to Redisson's",
                        figures.get(1).of(TIERCEL) / figures.get(1).of(REDISSON),
                        2,
                        "x"));
            }
        }
    }

    private static double[] measure(Queue queue, int threads, long firstId, int count) throws Exception {
        queue.written.clear();
        long start = System.nanoTime();
        Load load = Load.forCount(threads, count, number -> queue.put.accept(firstId + number));
        if (!Crowd.await(PATIENCE, Duration.ofMillis(5), () -> queue.written.size() == count)) {
            throw new IllegalStateException(
                    "only " + queue.written.size() + " of " + count + " writes reached the writer");
        }
        return new double[] {load.perSecond() / 1000, count * 1e6 / (System.nanoTime() - start)};
    }

    private static Queue tiercel(Resources resources) {
        Set<Long> written = ConcurrentHashMap.newKeySet();
        Cache<Long, Product> cache = resources
                .add(new TiercelNode(resources.add(RedisServer.start()).port()))
                .builder(Setup.of("queued", new Rows()))
                .writeBehind((values, removals) -> note(values, written))
                .build();
        return new Queue(id -> cache.put(id, Catalog.USUAL.product(id, 1)), written);
    }

    private static Queue redisson(Resources resources) {
        Set<Long> written = ConcurrentHashMap.newKeySet();
        RedissonClient redisson =
                Clients.redisson(resources.add(RedisServer.start()).port(), false);
        resources.<AutoCloseable>add(() -> Clients.close(redisson));
        // Its default codec: the queue holds objects of Redisson's own.
        RMap<Long, Product> map = redisson.getMap(MapOptions.<Long, Product>name("queued")
                .writeMode(WriteMode.WRITE_BEHIND)
                .writeBehindBatchSize(500)
                .writeBehindDelay(100)
                .writer(new MapWriter<>() {
                    @Override
                    public void write(Map<Long, Product> values) {
                        note(values, written);
                    }

                    @Override
                    public void delete(Collection<Long> ids) {
                        ids.forEach(written::remove);
                    }
                }));
        return new Queue(id -> map.fastPut(id, Catalog.USUAL.product(id, 1)), written);
    }

    private static void note(Map<Long, Product> values, Set<Long> written) {
        values.forEach((id, product) -> written.add(Product.check(id, product).id));
    }
}
