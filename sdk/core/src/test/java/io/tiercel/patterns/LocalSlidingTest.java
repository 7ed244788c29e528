package io.tiercel.patterns;

import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClient;
import io.tiercel.ClientExtension;
import io.tiercel.ClientTestBase;
import io.tiercel.api.Cache;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Sliding expiry with no Redis, on a fake clock. */
class LocalSlidingTest extends ClientTestBase {

    private final AtomicLong time = new AtomicLong();
    private final Cache<Long, String> sessions = clients.buildClient(
                    ClientExtension.withTimeSource(CacheClient.builder(), time::get))
            .cache("web:session", Long.class, String.class)
            .ttl(Duration.ofMinutes(30))
            .sliding(Duration.ofHours(2))
            .loader(id -> null)
            .build();

    /** Uses getEntry, which reads the precise clock; an L1 hit of get reads the coarse one, which lags. */
    private String readAfter(int minutes) {
        time.addAndGet(Duration.ofMinutes(minutes).toNanos());
        return sessions.getEntry(1L).value();
    }

    @Test
    void aSessionExpiresWithin110PercentOfItsTtlAfterItsLastRead() {
        sessions.put(1L, "Ada");

        assertThat(readAfter(2)).isEqualTo("Ada");
        assertThat(readAfter(30)).isEqualTo("Ada");
        assertThat(readAfter(33)).isNull();
    }

    @Test
    void readsDoNotExtendPastTheAbsoluteLimitButAPutRestartsIt() {
        for (int login = 0; login < 2; login++) {
            sessions.put(1L, "Ada");
            for (int read = 0; read < 4; read++) {
                assertThat(readAfter(29)).isEqualTo("Ada");
            }
        }

        assertThat(readAfter(4)).isNull();
    }
}
