package io.tiercel.soak;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.testkit.ChildJvm;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class HistoryTest {
    private static final String FILL_SCRIPT = "io/tiercel/internal/redis/scripts/fill.lua";
    private static final long SECOND = 1_000_000_000;

    @ParameterizedTest
    @EnumSource
    void theGuaranteesHoldThroughEveryFault(FaultInjector.Topology topology) throws Exception {
        try (Workload workload = new Workload(topology, 1)) {
            for (String fault : workload.faults.byName.keySet()) {
                assertThat(workload.runRound(fault).stream().limit(10))
                        .as(fault)
                        .isEmpty();
            }
            assertThat(workload.calls.sum()).isGreaterThan(1000);
            assertThat(workload.interrupts.sum()).isGreaterThan(100);
        }
    }

    @Test
    void theCheckerCatchesTheStaleFillOnceTheLeaseCheckIsRemoved(@TempDir Path shadow) throws Exception {
        String leaseCheck = "(old and string.sub(old, 5, 12) == token)";
        try (InputStream script = getClass().getClassLoader().getResourceAsStream(FILL_SCRIPT)) {
            String source = new String(script.readAllBytes(), UTF_8);
            assertThat(source).contains(leaseCheck);
            Files.createDirectories(shadow.resolve(FILL_SCRIPT).getParent());
            Files.writeString(shadow.resolve(FILL_SCRIPT), source.replace(leaseCheck, "true"));
        }

        try (ChildJvm soak =
                ChildJvm.start(List.of("-Xbootclasspath/a:" + shadow), Soak.class, "standalone", "500000", "1")) {
            assertThat(soak.awaitLine("violation")).containsAnyOf("stale", "missed its own write", "came back");
            assertThat(soak.awaitExit()).isEqualTo(1);
        }
    }

    private static List<String> findViolations(boolean reachedRedis, int reader, long readAt) {
        History history = new History(new long[1]);
        history.writes.add(new History.Write(0, 0, 1, 10 * SECOND, reachedRedis));
        history.reads.add(new History.Read(reader, 0, 0, 1, readAt * SECOND));
        return history.findViolations();
    }

    @Test
    void aStaleValueIsAcceptedOnlyWhereTheGuaranteesAllowIt() {
        assertThat(findViolations(true, 0, 9)).isEmpty();
        assertThat(findViolations(true, 1, 11)).isEmpty();
        assertThat(findViolations(false, 1, 60)).isEmpty();

        assertThat(findViolations(false, 0, 11)).singleElement().asString().contains("its own write");
        assertThat(findViolations(true, History.OBSERVER_NODE, 11))
                .singleElement()
                .asString()
                .contains("stale fill");
        assertThat(findViolations(true, 1, 13)).singleElement().asString().contains("over 2 s");
    }
}
