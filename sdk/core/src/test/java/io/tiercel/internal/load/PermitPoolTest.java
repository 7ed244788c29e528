package io.tiercel.internal.load;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.startTask;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.internal.concurrent.Clock;
import java.time.Duration;
import java.util.Collections;
import org.junit.jupiter.api.Test;

class PermitPoolTest {
    @Test
    void onlyWaitersAtHighPositionsOfAStalledQueueAreRefusedBeforeTheirTimeout() throws Exception {
        long timeoutNanos = Duration.ofSeconds(4).toNanos();
        PermitPool.PermitQueue queue = new PermitPool(1, new Clock(System::nanoTime)).createQueue(1);
        assertThat(queue.tryAcquire(0)).isTrue();

        var waiters = createIdRange(0, 6000).stream()
                .map(_ -> startTask(Thread.ofVirtual(), () -> {
                    long startedAt = System.nanoTime();
                    assertThat(queue.tryAcquire(timeoutNanos)).isFalse();
                    return System.nanoTime() - startedAt >= timeoutNanos;
                }))
                .toList();

        assertThat(Collections.frequency(awaitResults(waiters), true)).isBetween(4096, 5999);
        queue.release();
        assertThat(queue.tryAcquire(0)).isTrue();
    }
}
