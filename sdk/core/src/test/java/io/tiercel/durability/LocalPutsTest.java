package io.tiercel.durability;

import static io.tiercel.TestSupport.createIdRange;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.ClientExtension;
import io.tiercel.ClientTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.OverloadException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Put values on a client without Redis, where L1 is the only store. */
class LocalPutsTest extends ClientTestBase {
    private final AtomicLong time = new AtomicLong();
    private final CacheClient client =
            clients.buildClient(ClientExtension.withTimeSource(CacheClient.builder(), time::get));

    @Test
    void aSessionIsKeptOrItsPutIsRefused() {
        Cache<Long, String> sessions = SessionCaches.buildSessions(client);
        createIdRange(0, 10_000).forEach(id -> sessions.put(id, "signed in"));

        assertThatThrownBy(() -> sessions.put(-1L, "refused"))
                .isInstanceOf(OverloadException.class)
                .hasMessageContaining("localSize");
        sessions.put(0L, "edited");
        createIdRange(20_000, 1000).forEach(id -> sessions.get(id, _ -> "loaded"));
        assertThat(createIdRange(0, 10_000)).allMatch(id -> sessions.getIfPresent(id) != null);

        time.addAndGet(Duration.ofHours(2).toNanos());
        sessions.put(-1L, "in place of the expired");
        assertThat(sessions.stats().l1Size()).isEqualTo(1);
    }

    @Test
    void aPutOverALiveSessionKeepsItsAbsoluteLimit() {
        Cache<Long, String> sessions = SessionCaches.buildSessions(client);
        for (int hour = 0; hour < 12; hour++) {
            sessions.put(1L, "edited");
            time.addAndGet(Duration.ofHours(1).toNanos());
        }

        assertThat(sessions.getAndRemove(1L)).isNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void inAnyOtherCacheAPutIsReadableOnTheNextCallWithinTheBound(boolean hasWriter) {
        CacheBuilder<Long, String> builder = client.cache("page:html", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .localBytes(1 << 20);
        Cache<Long, String> pages = (hasWriter ? builder.writer((_, _) -> {}) : builder).build();
        String page = "x".repeat(20_000);

        for (long id = 0; id < 500; id++) {
            pages.put(id, page);
            assertThat(pages.getIfPresent(id)).isEqualTo(page);
        }

        assertThat(pages.stats().l1Size()).isBetween(40L, 52L);
    }
}
