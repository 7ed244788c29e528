package io.tiercel.patterns;

import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.runConcurrently;
import static io.tiercel.TestThreads.startTasks;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.api.Counter;
import io.tiercel.api.UnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CounterTest extends EachTopologyTestBase {
    private static final Duration WINDOW = Duration.ofHours(1);

    private Counter createCounter() {
        return namespace.createClient().counter("api:quota").window(WINDOW).build();
    }

    private String getKey(String subject) {
        return namespace.getKey("tiercel#counter:api:quota:" + subject);
    }

    @Test
    void aSubjectIsCountedReadAndReset() {
        Counter counter = createCounter();
        assertThat(counter.getCount("ada")).isZero();
        assertThat(counter.getRemainingTime("ada")).isZero();
        assertThat(namespace.findKeys("tiercel#counter:*")).isEmpty();

        assertThat(counter.increment("ada")).isEqualTo(1);
        assertThat(counter.increment("ada", 41)).isEqualTo(42);
        assertThat(createCounter().getCount("ada")).isEqualTo(42);
        assertThat(counter.getRemainingTime("ada")).isBetween(WINDOW.minusMinutes(5), WINDOW);

        counter.reset("ada");
        assertThat(counter.increment("ada")).isEqualTo(1);
    }

    @Test
    void aLaterIncrementDoesNotExtendTheWindow() {
        Counter counter = createCounter();
        counter.increment("ada");
        namespace.getJedis().pexpire(getKey("ada"), 600_000);

        assertThat(counter.tryAcquire("ada", 5).remainingTime())
                .isBetween(Duration.ofMillis(1), Duration.ofMinutes(10));

        namespace.getJedis().pexpire(getKey("ada"), 1);
        waitUntil(() -> counter.getCount("ada") == 0);
        assertThat(counter.tryAcquire("ada", 5)).isEqualTo(new Counter.Acquisition(true, 1, 4, WINDOW));
    }

    @Test
    void aKeyThatLostItsTtlGetsANewWindow() {
        Counter counter = createCounter();
        counter.increment("ada");
        namespace.getJedis().persist(getKey("ada"));

        assertThat(counter.tryAcquire("ada", 1)).isEqualTo(new Counter.Acquisition(false, 1, 0, WINDOW));
        assertThat(namespace.getJedis().pttl(getKey("ada"))).isPositive();
    }

    @Test
    void aRefusedCallIsNotCountedAndStartsNoWindow() {
        Counter counter = createCounter();
        assertThat(counter.tryAcquire("ada", 11, 10)).isEqualTo(new Counter.Acquisition(false, 0, 10, Duration.ZERO));
        assertThat(counter.tryAcquire("ada", 0).acquired()).isFalse();
        assertThat(namespace.findKeys("tiercel#counter:*")).isEmpty();

        assertThat(counter.tryAcquire("ada", 9, 10).acquired()).isTrue();
        assertThat(counter.tryAcquire("ada", 2, 10).acquired()).isFalse();
        assertThat(counter.tryAcquire("ada", 1, 10).count()).isEqualTo(10);
        assertThat(counter.tryAcquire("ada", 3).remainingCount()).isZero();
        assertThat(counter.getCount("ada")).isEqualTo(10);
    }

    @Test
    void concurrentNodesAcquireEachCountUpToTheLimitOnce() throws Exception {
        List<Counter> nodes = List.of(createCounter(), createCounter());

        List<List<Long>> acquiredCounts = awaitResults(startTasks(
                16,
                thread -> IntStream.range(0, 100)
                        .mapToObj(_ -> nodes.get(thread % 2).tryAcquire("ada", 1000))
                        .filter(Counter.Acquisition::acquired)
                        .map(Counter.Acquisition::count)
                        .toList()));

        assertThat(acquiredCounts.stream().flatMap(List::stream).sorted())
                .isEqualTo(LongStream.rangeClosed(1, 1000).boxed().toList());
        assertThat(nodes.getFirst().getCount("ada")).isEqualTo(1000);
    }

    @Test
    void countsAreExactUpToTheLargestLong() {
        Counter counter = createCounter();
        counter.increment("ada", Long.MAX_VALUE - 3);

        assertThat(counter.increment("ada")).isEqualTo(Long.MAX_VALUE - 2);
        assertThat(counter.tryAcquire("ada", 2, Long.MAX_VALUE - 1).acquired()).isFalse();
        assertThatThrownBy(() -> counter.increment("ada", 3))
                .isInstanceOf(ArithmeticException.class)
                .hasMessageContaining("nothing was added");
        assertThat(counter.increment("ada", 2)).isEqualTo(Long.MAX_VALUE);
        assertThat(counter.getCount("ada")).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void distinctSubjectsHaveDistinctCounts() {
        Counter counter = createCounter();
        String longPrefix = "x".repeat(200);
        List<String> subjects =
                List.of("a:b", "a%3Ab", "{a}", "订单 *", "a\n", "\ud800", "?", longPrefix + "1", longPrefix + "2");

        assertThat(subjects)
                .allSatisfy(subject -> assertThat(counter.increment(subject)).isEqualTo(1));
        assertThat(namespace.findKeys("tiercel#counter:*"))
                .hasSameSizeAs(subjects)
                .allMatch(key -> namespace.getJedis().pttl(key) > 0);
    }

    @Test
    void aForeignValueFailsOnlyTheCallsOnItsKey() throws Exception {
        Counter counter = createCounter();
        namespace.getJedis().hset(getKey("0"), "field", "value");
        namespace.getJedis().set(getKey("1"), "text");
        namespace.getJedis().set(getKey("2"), "9223372036854775808");

        runConcurrently(12, thread -> {
            String subject = Integer.toString(thread);
            for (int count = 1; count <= 50; count++) {
                if (thread < 3) {
                    assertThatThrownBy(() -> counter.increment(subject)).isInstanceOf(UnavailableException.class);
                } else {
                    assertThat(counter.increment(subject)).isEqualTo(count);
                }
            }
        });

        assertThatThrownBy(() -> counter.getCount("1")).hasMessageContaining("not a count");
        counter.reset("0");
        assertThat(counter.increment("0")).isEqualTo(1);
    }

    @Test
    void badInputIsRefusedWithItsCause() {
        CacheClient client = namespace.createClient();
        Counter counter = client.counter("api:quota").window(WINDOW).build();

        assertThatThrownBy(() -> counter.increment("ada", 0)).hasMessageContaining("amount is 0");
        assertThatThrownBy(() -> counter.tryAcquire("ada", -1)).hasMessageContaining("limit is -1");
        assertThatThrownBy(() -> counter.increment("")).hasMessageContaining("subject must be text");
        assertThatThrownBy(() -> client.counter("Quota")).hasMessageContaining("domain:entity");
        assertThatThrownBy(() -> client.counter("api:quota").build()).hasMessageContaining("window is not set");
        assertThatThrownBy(() -> client.counter("api:quota").window(Duration.ZERO))
                .hasMessageContaining("1 ms");
        Counter.Builder withoutRedis =
                clients.buildClient(CacheClient.builder()).counter("api:quota").window(WINDOW);
        assertThatThrownBy(withoutRedis::build).hasMessageContaining("needs Redis");
        client.close();
        assertThatThrownBy(() -> counter.getCount("ada")).isInstanceOf(IllegalStateException.class);
    }
}
