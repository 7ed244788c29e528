package io.tiercel.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.testkit.DatabaseServer;
import java.lang.reflect.Method;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class DurabilityHistoryTest {
    private static DatabaseServer database;

    @BeforeAll
    static void startDatabase() {
        database = DatabaseServer.start();
    }

    @AfterAll
    static void stopDatabase() {
        database.close();
    }

    /** Runs a round for each fault, and returns the violations. */
    private static List<String> runRounds(String topology, List<String> faults, List<String> databaseSettings)
            throws Exception {
        List<String> violations = new ArrayList<>();
        try (var workload = new DurabilityWorkload(FaultInjector.Topology.valueOf(topology), 1, databaseSettings)) {
            for (String fault : faults) {
                workload.runRound(fault).forEach(violation -> violations.add(fault + ": " + violation));
            }
            assertThat(workload.countCalls()).isGreaterThan(1000);
        }
        return violations;
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "STANDALONE | none,rolling deploy,overflow and stall,refused connections,overflow and restart",
                "CLUSTER | rolling deploy,moved slots"
            })
    void nothingIsLost(String topology, String faults) throws Exception {
        assertThat(
                        runRounds(
                                        topology,
                                        List.of(faults.split(",", -1)),
                                        DurabilityWorkload.describeDatabase(database))
                                .stream()
                                .limit(10))
                .isEmpty();
    }

    private static Arguments createCase(String protection, Mutant mutant, String fault, String expectedViolation) {
        return Arguments.of(Named.of(protection, mutant), fault, expectedViolation);
    }

    static Stream<Arguments> listMutants() {
        return Stream.of(
                createCase(
                        "compare-and-set",
                        new Mutant("redis/scripts/entry-write.lua", "elseif expected ~= '*'", "elseif expected == ''"),
                        "none",
                        "the counter is"),
                createCase(
                        "reading another shape",
                        new Mutant("l2/EntryDecoder.java", " && !context.isOnlyCopy(header)", ""),
                        "none",
                        "a session's read found version -1"),
                createCase(
                        "reading another shape's queued write",
                        new Mutant(
                                "writebehind/QueuedWriteLoader.java",
                                "entries.forEach(",
                                "entries.values().removeIf(entry -> !queue.codec.getReaderId(entry).equals(queue.codec.getReaderId()));entries.forEach("),
                        "none",
                        "a queued row's read"),
                createCase(
                        "failing a lookup in an outage",
                        new Mutant("redisonly/RedisOnlyReader.java", "new ReadResult.Failure<>(e)", "result"),
                        "refused connections",
                        "a session's read found version -1"),
                createCase(
                        "a journal partition for each cache",
                        new Mutant(
                                "invalidation/Journal.java",
                                "(command.cacheName(), !command.sparesPuts())",
                                "(\"\", false)"),
                        "overflow and restart",
                        "a signed-out session is back"),
                createCase(
                        "dropping superseded writes",
                        new Mutant("writebehind/WriteHistory.java", "return sequence > 0 &&", "return false &&"),
                        "restart from a snapshot",
                        "an older write followed"),
                createCase(
                        "restoring lost writes",
                        new Mutant("writebehind/QueueMonitor.java", "store.restoreWrites(lost)", "0"),
                        "restart from a snapshot",
                        "an acknowledged write is lost"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("listMutants")
    void theCheckerFailsWithoutEachProtection(
            Mutant mutant, String fault, String expectedViolation, @TempDir Path directory) throws Exception {
        try (URLClassLoader loader = mutant.createClassLoader(directory)) {
            Method run = loader.loadClass(getClass().getName())
                    .getDeclaredMethod("runUntilViolation", String.class, String.class, List.class);
            run.setAccessible(true);

            assertThat(run.invoke(null, fault, expectedViolation, DurabilityWorkload.describeDatabase(database)))
                    .isEqualTo(true);
        }
    }

    /** Returns whether the violation shows. A round's timing is not fixed, so it may take several. */
    static boolean runUntilViolation(String fault, String expectedViolation, List<String> databaseSettings)
            throws Exception {
        try (var workload = new DurabilityWorkload(FaultInjector.Topology.STANDALONE, 1, databaseSettings)) {
            for (int round = 0; round < 10; round++) {
                if (workload.runRound(fault).stream().anyMatch(violation -> violation.contains(expectedViolation))) {
                    return true;
                }
            }
            return false;
        }
    }
}
