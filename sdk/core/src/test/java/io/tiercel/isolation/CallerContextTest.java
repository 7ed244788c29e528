package io.tiercel.isolation;

import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.context.ContextRegistry;
import io.tiercel.CacheClient;
import io.tiercel.OffsetClock;
import io.tiercel.RedisTestBase;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CallerContextTest extends RedisTestBase {
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
    private static final ScopedValue<String> SCOPED_TENANT = ScopedValue.newInstance();

    private final OffsetClock clock = new OffsetClock();
    private final CacheClient client = clients.buildClient(clock.install(CacheClient.builder()));
    private final AtomicInteger generation = new AtomicInteger();

    public static final class PageQuery {
        public long page;
    }

    @AfterEach
    void clearTenant() {
        TENANT.remove();
        ContextRegistry.getInstance().removeThreadLocalAccessor("tenant");
    }

    private <K> CacheBuilder<K, String> newBuilder(Class<K> keyType) {
        return client.cache("test:rows", keyType, String.class).ttlFrom(_ -> Duration.ofSeconds(1000));
    }

    /** Moves to the last tenth of the TTL, or to just after it, and changes every row. */
    private void makeEntriesDue(boolean pastTtl) {
        Cache<Long, String> probe = client.cache("test:probe" + generation, Long.class, String.class)
                .ttl(Duration.ofMinutes(1))
                .build();
        probe.get(1L, _ -> "row");
        clock.advance(Duration.ofSeconds(pastTtl ? 1100 : 950));
        // L1 hits read a clock that is updated periodically.
        waitUntil(() -> probe.getIfPresent(1L) == null);
        generation.incrementAndGet();
    }

    private String loadRow(String tenant, String key) {
        return tenant != null && key.startsWith(tenant) ? key + " v" + generation : null;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAutomaticRefreshSeesItsCallersThreadLocalAndScopedValue(boolean pastTtl) {
        Cache<String, String> cache = newBuilder(String.class)
                .staleFor(Duration.ofHours(1))
                .loader(key -> SCOPED_TENANT.orElse("none").equals(TENANT.get()) ? loadRow(TENANT.get(), key) : null)
                .build();
        for (String version : List.of(" v0", " v1")) {
            for (String tenant : List.of("north", "south")) {
                TENANT.set(tenant);
                assertThat(ScopedValue.where(SCOPED_TENANT, tenant).call(() -> cache.get(tenant + ":1")))
                        .isEqualTo(tenant + ":1" + version);
            }
            makeEntriesDue(pastTtl);
        }
    }

    @Test
    void aBackgroundRefreshWithoutTheContextCachesNoAbsence() {
        AtomicInteger loadsWithoutTenant = new AtomicInteger();
        Cache<String, String> cache = newBuilder(String.class)
                .loadTimeout(Duration.ofSeconds(30))
                .loader(_ -> {
                    loadsWithoutTenant.incrementAndGet();
                    return null;
                })
                .build();
        cache.get("north:1", key -> loadRow("north", key));
        makeEntriesDue(false);

        assertThat(cache.get("north:1")).isEqualTo("north:1 v0");

        waitUntil(() -> loadsWithoutTenant.get() == 1);
        waitUntil(() -> cache.get("north:1", key -> loadRow("north", key)), row -> !"north:1 v0".equals(row));
        assertThat(cache.get("north:1")).isEqualTo("north:1 v1");
    }

    @Test
    void aRegisteredThreadLocalReachesEveryOtherThread() throws Exception {
        ContextRegistry.getInstance().registerThreadLocalAccessor("tenant", TENANT);
        Cache<String, String> cache = newBuilder(String.class)
                .loadTimeout(Duration.ofSeconds(30))
                .loader(key -> loadRow(TENANT.get(), key))
                .build();
        TENANT.set("north");

        assertThat(cache.get("north:1")).isEqualTo("north:1 v0");
        assertThat(awaitResult(cache.async().get("north:2"))).isEqualTo("north:2 v0");
        makeEntriesDue(false);
        waitUntil(() -> {
            TENANT.set("north");
            return "north:1 v1".equals(cache.get("north:1"));
        });
        generation.incrementAndGet();
        awaitResult(cache.refresh("north:2"));
        assertThat(cache.getIfPresent("north:2")).isEqualTo("north:2 v2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"get", "background get", "async", "refresh"})
    void aKeyThatItsCallerReusesIsLoadedAsItWasAtTheCall(String call) {
        CountDownLatch keyReused = new CountDownLatch(1);
        Thread caller = Thread.currentThread();
        var builder = newBuilder(PageQuery.class)
                .keyMapper(query -> "page" + query.page)
                .loader(query -> {
                    if (generation.get() > 0 && !Thread.currentThread().equals(caller)) {
                        keyReused.await();
                    }
                    return query.page + " v" + generation;
                });
        Cache<PageQuery, String> cache =
                (call.equals("background get") ? builder.loadTimeout(Duration.ofMinutes(1)) : builder).build();
        PageQuery query = new PageQuery();
        for (query.page = 0; query.page < 20; query.page++) {
            cache.get(query);
        }
        makeEntriesDue(false);

        for (query.page = 0; query.page < 20; query.page++) {
            Object _ = switch (call) {
                case "async" -> cache.async().get(query);
                case "refresh" -> cache.refresh(query);
                default -> cache.get(query);
            };
        }
        keyReused.countDown();

        for (long page = 0; page < 20; page++) {
            PageQuery probe = new PageQuery();
            probe.page = page;
            assertThat(waitUntil(() -> cache.getIfPresent(probe), row -> row != null && row.endsWith("v1")))
                    .isEqualTo(page + " v1");
        }
    }

    @Test
    void hotKeysReportsAKeyAsItWasRead() {
        Cache<PageQuery, String> cache = newBuilder(PageQuery.class)
                .keyMapper(query -> "page" + query.page)
                .loader(_ -> "row")
                .build();
        PageQuery query = new PageQuery();
        query.page = 7;
        waitUntil(() -> {
            IntStream.range(0, 1000).forEach(_ -> cache.get(query));
            return !cache.hotKeys(1).isEmpty();
        });

        query.page = 8;

        assertThat(cache.hotKeys(1).getFirst().key().page).isEqualTo(7);
    }
}
