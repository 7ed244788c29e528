package io.tiercel.isolation;

import static io.tiercel.TestSupport.createIdRange;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.testkit.ChildJvm;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each scenario runs on default settings, in a JVM that ends at its first OutOfMemoryError. */
class SmallHeapTest extends RedisTestBase {
    private static final List<String> SMALL_HEAP =
            List.of("-Xmx128m", "-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=1");

    private ChildJvm startScenario(String name) {
        return ChildJvm.start(SMALL_HEAP, SmallHeapProcess.class, redis.server().uri(), name);
    }

    @ParameterizedTest
    @ValueSource(strings = {"large values", "small objects", "many caches"})
    void allL1sTogetherStayNearAFifthOfTheHeap(String scenario) {
        try (ChildJvm node = startScenario(scenario)) {
            assertThat(Long.parseLong(node.awaitLine("retained MB: ").substring(13)))
                    .isBetween(12L, 38L);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shared strings", "one string", "one array"})
    void aValueTooLargeToEncodeFailsItsLoadAndItsPut(String scenario) {
        try (ChildJvm node = startScenario(scenario)) {
            assertThat(node.awaitLine("get: ")).contains("a sixteenth of the maximum heap");
            assertThat(node.awaitLine("put: ")).contains("a sixteenth of the maximum heap");
        }
    }

    @Test
    void anotherNodesLongInvalidationsDoNotFillTheHeap() {
        Cache<String, String> cache = createClient()
                .cache("test:long", String.class, String.class)
                .ttl(Duration.ofHours(1))
                .build();
        Cache<Long, String> marker = createCache();
        try (ChildJvm node = startScenario("listen")) {
            node.awaitLine("listening");
            for (int batch = 0; batch < 30; batch++) {
                cache.invalidateAll(createIdRange(batch * 1000L, 1000).stream()
                        .map(id -> id + "k".repeat(3990))
                        .toList());
            }
            marker.invalidate(1L);

            assertThat(Long.parseLong(node.awaitLine("retained MB: ").substring(13)))
                    .isLessThan(20);
        }
    }

    @Test
    void invalidationsDuringAnOutageDoNotFillTheHeap() {
        redis.server().kill();
        try (ChildJvm node = startScenario("backlog")) {
            assertThat(Long.parseLong(node.awaitLine("retained MB: ").substring(13)))
                    .isLessThan(38);
        }
    }
}
