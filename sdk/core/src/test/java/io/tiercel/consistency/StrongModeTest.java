package io.tiercel.consistency;

import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.DeadlineException;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import io.tiercel.api.UnavailableException;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class StrongModeTest extends ConsistencyTestBase {
    private Cache<Long, String> buildStrongCache(CacheClient client) {
        return table.newCacheBuilder(client).strong().build();
    }

    @Test
    void aReadIsCurrentEvenOnANodeThatReceivesNoBusMessage() {
        Cache<Long, String> withoutBus = buildStrongCache(createProxiedClient());
        withoutBus.get(1L);
        assertThat(withoutBus.getEntry(1L).tier()).isEqualTo(Tier.L2);
        proxy.blackHoleSubscribers();

        updateRow(buildStrongCache(createClient()), 1);

        assertThat(withoutBus.get(1L)).isEqualTo("new");
    }

    @Test
    void aReadWaitsForAWriteInProgress() throws Exception {
        Cache<Long, String> writer = buildStrongCache(createClient());
        Cache<Long, String> reader = buildStrongCache(createClient());
        Cache<Long, String> withShortTimeout = table.newCacheBuilder(createClient())
                .strong()
                .loadTimeout(Duration.ofMillis(300))
                .build();
        reader.get(1L);
        PausePoint committed = new PausePoint();
        Future<Invalidation> update = TestThreads.startTask(() -> writer.update(1L, () -> {
            table.rows.put(1L, "new");
            committed.pause();
        }));
        committed.awaitPaused();

        Future<String> read = TestThreads.startTask(() -> reader.get(1L));
        assertThatThrownBy(() -> withShortTimeout.get(1L)).isInstanceOf(DeadlineException.class);
        assertThat(reader.get(2L)).isEqualTo("old");
        assertThat(read).isNotDone();
        committed.resume();

        assertThat(awaitResult(read)).isEqualTo("new");
        assertThat(awaitResult(update)).isEqualTo(Invalidation.DONE);
    }

    @Test
    void withoutRedisAStrongCacheNeitherReadsNorWrites() {
        CacheClient client = createClient();
        Cache<Long, String> cache = buildStrongCache(client);
        cache.get(1L);
        redis.server().kill();
        waitUntil(() -> client.health().primariesUp() == 0);

        assertThatThrownBy(() -> cache.get(1L)).isInstanceOf(UnavailableException.class);
        assertThatThrownBy(() -> updateRow(cache, 1)).isInstanceOf(UnavailableException.class);
        assertThat(table.rows).containsEntry(1L, "old");
    }

    @Test
    void optionsThatServeStaleValuesAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> table.newCacheBuilder(createClient())
                        .strong()
                        .staleFor(Duration.ofMinutes(1))
                        .build())
                .withMessageContaining("strong()");
    }
}
