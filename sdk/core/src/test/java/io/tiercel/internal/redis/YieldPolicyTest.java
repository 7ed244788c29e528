package io.tiercel.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class YieldPolicyTest {
    private static final long NANOS_PER_MILLI = 1_000_000;

    private final YieldPolicy policy = new YieldPolicy(0);
    private long now = 1000 * NANOS_PER_MILLI;

    /** Records concurrent yields of {@code yieldMillis}, and returns the resulting pause in milliseconds. */
    private long measurePauseAfterYields(long yieldMillis, int callerCount) {
        policy.recordCallerCount(callerCount);
        for (int caller = 0; caller < callerCount; caller++) {
            policy.recordYield(now, now + yieldMillis * NANOS_PER_MILLI);
        }
        now += yieldMillis * NANOS_PER_MILLI;
        long pauseMillis = 0;
        for (; !policy.shouldYield(now); now += NANOS_PER_MILLI) {
            pauseMillis++;
        }
        return pauseMillis;
    }

    @Test
    void singleCallerNeverYields() {
        policy.recordCallerCount(1);
        assertThat(policy.shouldYield(now)).isFalse();
    }

    @Test
    void yieldWithinThePerCallerAllowanceCausesNoPause() {
        assertThat(measurePauseAfterYields(1, 3)).isZero();
        assertThat(measurePauseAfterYields(4, 32)).isZero();
    }

    @Test
    void pauseGrowsWithConsecutiveSlowYieldsAndResetsAfterAnIdlePeriod() {
        List<Long> pauses = new ArrayList<>();
        for (int i = 0; i < 7; i++) {
            pauses.add(measurePauseAfterYields(4, 3));
        }
        assertThat(pauses).containsExactly(2L, 8L, 32L, 128L, 512L, 1000L, 1000L);

        now += 100 * NANOS_PER_MILLI;
        assertThat(measurePauseAfterYields(4, 3)).isEqualTo(2);
    }
}
