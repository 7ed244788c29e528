package io.tiercel.soak;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.runConcurrently;

import io.tiercel.CacheClient;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Three nodes of readers and writers, and an observer, run through one fault at a time. Half of the callers are virtual
 * threads, and calls are interrupted at random.
 */
final class Workload implements SoakWorkload {
    final FaultInjector faults;
    final LongAdder calls = new LongAdder();
    final LongAdder interrupts = new LongAdder();
    private final List<InterruptibleCaller> callers = new ArrayList<>();
    private final SplittableRandom seeds;
    private final Rows rows;
    private final List<Caller> nodes = new ArrayList<>();
    private final Caller observer;
    private final List<Cache<Integer, Integer>> coldCaches = new ArrayList<>();
    private int roundCount;

    Workload(FaultInjector.Topology topology, long seed) {
        faults = new FaultInjector(topology, seed);
        seeds = new SplittableRandom(seed);
        rows = new Rows(seed);
        for (int node = 0; node < 3; node++) {
            CacheClient client = createClient();
            nodes.add(new Caller(node, client, rows));
            coldCaches.add(client.cache("soak:cold", Integer.class, Integer.class)
                    .ttl(Duration.ofMinutes(1))
                    .build());
        }
        observer = new Caller(History.OBSERVER_NODE, createClient(), rows);
    }

    /** Default settings, with a longer redisTimeout so that CPU contention does not count as an outage. */
    private CacheClient createClient() {
        return awaitHealthy(CacheClient.builder()
                .redis(faults.createNodeUri())
                .redisTimeout(Duration.ofMillis(1500))
                .build());
    }

    private Stream<Caller> streamAllNodes() {
        return Stream.concat(nodes.stream(), Stream.of(observer));
    }

    @Override
    public List<String> listFaults() {
        return List.copyOf(faults.byName.keySet());
    }

    @Override
    public long countCalls() {
        return calls.sum();
    }

    @Override
    public List<String> runRound(String fault) throws Exception {
        History history = new History(rows.copyVersions());
        AtomicBoolean finished = new AtomicBoolean();
        List<Future<Boolean>> threads = new ArrayList<>();
        callers.clear();
        threads.add(startCallLoop(observer::read, 100, history, finished));
        for (Caller node : nodes) {
            threads.add(startCallLoop(node::write, 3000, history, finished));
            for (int reader = 0; reader < 3; reader++) {
                threads.add(startCallLoop(node::read, 100, history, finished));
            }
        }
        threads.add(startInterrupter(finished));
        try {
            Thread.sleep(200);
            faults.byName.get(fault).run();
            Thread.sleep(300);
            streamAllNodes().forEach(node -> awaitHealthy(node.client));
        } finally {
            finished.set(true);
        }
        awaitResults(threads);
        List<String> violations = history.findViolations();
        checkNothingStaysStale(violations);
        checkOneLoad(violations);
        return violations;
    }

    private Future<Boolean> startInterrupter(AtomicBoolean finished) {
        SplittableRandom random = seeds.split();
        return TestThreads.startTask(() -> {
            while (!finished.get()) {
                interrupts.add(callers.get(random.nextInt(callers.size())).interruptCall() ? 1 : 0);
                LockSupport.parkNanos(random.nextInt(4_000_000));
            }
            return true;
        });
    }

    private Future<Boolean> startCallLoop(
            BiConsumer<SplittableRandom, History> call, long pauseMicros, History history, AtomicBoolean finished) {
        SplittableRandom random = seeds.split();
        InterruptibleCaller caller = new InterruptibleCaller();
        callers.add(caller);
        return TestThreads.startTask(
                random.nextBoolean() ? Thread.ofVirtual() : Thread.ofPlatform().daemon(), () -> {
                    while (!finished.get()) {
                        RuntimeException failure = caller.runCall(() -> call.accept(random, history));
                        if (failure != null) {
                            history.errors.add("a call failed without an interrupt: " + failure);
                        }
                        calls.increment();
                        LockSupport.parkNanos(1000 * pauseMicros);
                    }
                    return true;
                });
    }

    private void checkNothingStaysStale(List<String> violations) {
        streamAllNodes().forEach(node -> awaitHealthy(node.client));
        long deadline = System.nanoTime() + History.MAX_STALENESS_NANOS;
        for (Caller node : streamAllNodes().toList()) {
            boolean overdue;
            List<Integer> stale;
            do {
                overdue = System.nanoTime() > deadline;
                stale = node.findStaleKeys();
            } while (!stale.isEmpty() && !overdue);
            if (!stale.isEmpty()) {
                violations.add("an invalidation was lost: keys " + stale + " stay stale");
            }
        }
    }

    private void checkOneLoad(List<String> violations) throws Exception {
        int key = ++roundCount;
        AtomicInteger loads = new AtomicInteger();
        runConcurrently(
                12,
                thread -> coldCaches.get(thread % coldCaches.size()).get(key, _ -> {
                    Thread.sleep(20);
                    return loads.incrementAndGet();
                }));
        if (loads.get() != 1) {
            violations.add("a cold key was loaded " + loads + " times");
        }
    }

    @Override
    public void close() {
        streamAllNodes().forEach(node -> node.client.close());
        faults.close();
    }
}
