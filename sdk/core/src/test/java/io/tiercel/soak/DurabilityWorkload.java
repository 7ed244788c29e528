package io.tiercel.soak;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestThreads.awaitResults;

import io.tiercel.TestThreads;
import io.tiercel.api.UnavailableException;
import io.tiercel.testkit.DatabaseServer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.IntStream;

/** Sessions, atomic operations and write-behind on three nodes of two value shapes. Each call goes to a random node. */
final class DurabilityWorkload implements SoakWorkload {
    private static final int NODE_COUNT = 3;
    private static final int CALLER_COUNT = 12;
    private static final Set<String> HEALTHY_FAULTS = Set.of("none", "rolling deploy");
    private static final Set<String> LOSSY_FAULTS =
            Set.of("restart from a snapshot", "overflow and restart", "killed primary");

    private final FaultInjector faults;
    private final SplittableRandom seeds;
    private final Queue<String> violations = new ConcurrentLinkedQueue<>();
    private final QueuedTable table;
    private final List<NodeSlot> slots = new ArrayList<>();
    private final List<DurabilityCaller> callers = new ArrayList<>();
    private final LongAdder callCount = new LongAdder();
    private int roundCount;

    /** A deploy takes the write lock, as a load balancer drains a node before it is stopped. */
    private final class NodeSlot {
        final String uri = faults.createNodeUri();
        final ReadWriteLock lock = new ReentrantReadWriteLock();
        boolean hasNewShape = slots.size() % 2 == 0;
        volatile DurabilityNode<?> node = DurabilityNode.start(uri, table, hasNewShape);

        void deployOtherShape() {
            lock.writeLock().lock();
            try {
                node.client.close();
                hasNewShape = !hasNewShape;
                node = DurabilityNode.start(uri, table, hasNewShape);
            } finally {
                lock.writeLock().unlock();
            }
        }
    }

    /** {@code database} holds the JDBC URL, the user and the password. */
    DurabilityWorkload(FaultInjector.Topology topology, long seed, List<String> database) throws SQLException {
        faults = new FaultInjector(topology, seed);
        seeds = new SplittableRandom(seed);
        table = new QueuedTable(database.get(0), database.get(1), database.get(2), violations);
        while (slots.size() < NODE_COUNT) {
            slots.add(new NodeSlot());
        }
        IntStream.range(0, CALLER_COUNT).forEach(index -> callers.add(new DurabilityCaller(index, violations)));
        faults.byName.put("rolling deploy", () -> slots.forEach(NodeSlot::deployOtherShape));
        faults.byName.put("overflow and stall", () -> {
            overflowJournals();
            faults.freezeRandomPrimary();
        });
        if (topology == FaultInjector.Topology.STANDALONE) {
            faults.byName.put("overflow and restart", () -> faults.restartFromSnapshot(this::overflowJournals));
        }
    }

    static List<String> describeDatabase(DatabaseServer server) {
        return List.of(server.jdbcUrl(), server.user(), server.password());
    }

    private void overflowJournals() {
        slots.getFirst().node.unrelatedCache.invalidateAll(createIdRange(0, 70_000));
    }

    @Override
    public List<String> listFaults() {
        return List.copyOf(faults.byName.keySet());
    }

    @Override
    public long countCalls() {
        return callCount.sum();
    }

    @Override
    public List<String> runRound(String fault) throws Exception {
        violations.clear();
        RegisterHistory registers = new RegisterHistory(++roundCount, slots.getFirst().node);
        AtomicBoolean finished = new AtomicBoolean();
        List<Future<Boolean>> threads = new ArrayList<>();
        for (DurabilityCaller caller : callers) {
            caller.expectsLoss = LOSSY_FAULTS.contains(fault);
            SplittableRandom random = seeds.split();
            threads.add(TestThreads.startTask(() -> {
                while (!finished.get()) {
                    makeCall(caller, registers, random, HEALTHY_FAULTS.contains(fault));
                }
                return true;
            }));
        }
        try {
            // A long run spends more time on calls, and less on the checks between rounds.
            Thread.sleep(roundCount <= faults.byName.size() ? 400 : 2500);
            faults.byName.get(fault).run();
            Thread.sleep(300);
        } finally {
            finished.set(true);
        }
        awaitResults(threads);
        checkFinalState(registers, LOSSY_FAULTS.contains(fault));
        return List.copyOf(violations);
    }

    private void makeCall(
            DurabilityCaller caller, RegisterHistory registers, SplittableRandom random, boolean expectsSuccess) {
        NodeSlot slot = slots.get(random.nextInt(NODE_COUNT));
        if (!slot.lock.readLock().tryLock()) {
            return;
        }
        try {
            int kind = random.nextInt(300);
            if (kind < 2) {
                registers.callRegister(slot.node, random);
            } else if (kind < 12) {
                caller.callQueue(slot.node, random);
            } else {
                caller.callSession(slot.node, random);
            }
        } catch (RuntimeException e) {
            if (expectsSuccess || !(e instanceof UnavailableException)) {
                violations.add("a call failed: " + e);
            }
            LockSupport.parkNanos(1_000_000);
        } finally {
            slot.lock.readLock().unlock();
            callCount.increment();
        }
    }

    private void checkFinalState(RegisterHistory registers, boolean expectsLoss) throws SQLException {
        slots.forEach(slot -> awaitHealthy(slot.node.client));
        slots.forEach(slot -> slot.node.queued.writeQueue().flush(Duration.ofMinutes(1)));
        DurabilityNode<?> node = slots.getFirst().node;
        for (DurabilityCaller caller : callers) {
            caller.checkFinalState(node, table);
        }
        violations.addAll(expectsLoss ? List.of() : registers.findViolations(node));
    }

    @Override
    public void close() {
        slots.forEach(slot -> slot.node.client.close());
        faults.close();
        try {
            table.close();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
