package io.tiercel.ops;

import static io.tiercel.ops.MeterValues.getMeterValue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.ClientExtension;
import io.tiercel.ClientTestBase;
import io.tiercel.PausePoint;
import io.tiercel.api.Alert;
import io.tiercel.api.Cache;
import io.tiercel.testkit.RedisServer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AuditorTest extends ClientTestBase {
    private static final Duration GRACE_PERIOD = Duration.ofSeconds(10);

    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final AlertRecorder alertRecorder = new AlertRecorder();
    private final AtomicLong time = new AtomicLong();

    @BeforeEach
    void insertRows() {
        table.rows.putAll(Map.of(1L, "Ada", 2L, "Bo", 3L, "Cy"));
    }

    private CacheClient createClient() {
        return clients.buildClient(ClientExtension.withTimeSource(CacheClient.builder(), time::get)
                .secondDelete(Duration.ZERO)
                .meterRegistry(registry)
                .onAlert(alertRecorder));
    }

    private Cache<Long, String> createAuditedCache() {
        Cache<Long, String> users =
                table.newCacheBuilder(createClient()).audit(1, GRACE_PERIOD).build();
        users.getAll(List.of(1L, 2L, 3L, 4L));
        return users;
    }

    private static void waitUntil(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(condition);
    }

    /** Reads {@code id}, and waits for its audit. Every audit that was due earlier has then completed. */
    private void auditKey(Cache<Long, String> users, long id) {
        double before = getMeterValue(registry, "tiercel.audits");
        users.get(id);
        waitUntil(() -> getMeterValue(registry, "tiercel.audits") == before + 1);
    }

    private double getMismatchCount() {
        return getMeterValue(registry, "tiercel.audit.mismatches");
    }

    @Test
    void aMissedInvalidationIsReportedOnceAfterTheGracePeriod() throws Exception {
        Cache<Long, String> users = createAuditedCache();
        table.rows.put(1L, "Adele");
        auditKey(users, 1);
        time.addAndGet(GRACE_PERIOD.toNanos() - 1);
        auditKey(users, 2);
        assertThat(getMismatchCount()).isZero();

        time.incrementAndGet();
        Alert alert = alertRecorder.awaitNextAlert();
        assertThat(alert.kind()).isEqualTo(Alert.Kind.STALE_ENTRY);
        assertThat(alert.subject()).isEqualTo("user:profile:v1:1");
        assertThat(alert.message()).contains("differs").doesNotContain("Ada", "Adele");

        assertThat(users.get(1L)).as("nothing is repaired").isEqualTo("Ada");
        auditKey(users, 2);
        time.addAndGet(GRACE_PERIOD.toNanos());
        auditKey(users, 2);
        assertThat(getMismatchCount()).isEqualTo(1);
    }

    @Test
    void aMissedInsertAndAMissedDeleteAreDistinguished() throws Exception {
        Cache<Long, String> users = createAuditedCache();
        table.rows.remove(3L);
        table.rows.put(4L, "Di");
        auditKey(users, 3);
        auditKey(users, 4);
        time.addAndGet(GRACE_PERIOD.toNanos());

        assertThat(alertRecorder.awaitNextAlert().message()).startsWith("the database no longer has it");
        assertThat(alertRecorder.awaitNextAlert().message()).startsWith("it is cached as absent");
    }

    @Test
    void anInvalidationWithinTheGracePeriodClearsThePendingMismatch() {
        Cache<Long, String> users = createAuditedCache();
        table.rows.put(1L, "Adele");
        auditKey(users, 1);
        time.incrementAndGet();
        users.invalidate(1L);
        users.get(1L);
        table.rows.put(1L, "a write whose invalidation is on its way");

        time.addAndGet(GRACE_PERIOD.toNanos());
        auditKey(users, 2);
        assertThat(getMismatchCount()).isZero();
    }

    @Test
    void anEntryReplacedDuringTheComparisonIsNotAMismatch() throws Exception {
        Cache<Long, String> users = createAuditedCache();
        table.rows.put(1L, "Adele");
        PausePoint comparison = table.pauseNextLoad();
        users.get(1L);
        comparison.awaitPaused();
        time.incrementAndGet();
        users.invalidate(1L);
        users.get(1L);
        comparison.resume();
        waitUntil(() -> getMeterValue(registry, "tiercel.audits") == 1);
        table.rows.put(1L, "a write whose invalidation is on its way");

        time.addAndGet(GRACE_PERIOD.toNanos());
        auditKey(users, 2);
        assertThat(getMismatchCount()).isZero();
    }

    @Test
    void valuesWithoutEqualsAreComparedByContentAndAFailedLoadIsNotAMismatch() {
        Cache<Long, int[]> scores = createClient()
                .cache("game:scores", Long.class, int[].class)
                .ttl(Duration.ofHours(1))
                .loader(id -> {
                    if (id == 2) {
                        throw new SQLException("the database is down");
                    }
                    return new int[] {1, 2};
                })
                .audit(1, GRACE_PERIOD)
                .build();
        scores.putAll(Map.of(1L, new int[] {1, 2}, 2L, new int[] {3}));
        scores.get(2L);
        scores.get(1L);
        waitUntil(() -> getMeterValue(registry, "tiercel.audits") == 1);
        time.addAndGet(GRACE_PERIOD.toNanos());
        scores.get(1L);
        waitUntil(() -> getMeterValue(registry, "tiercel.audits") == 2);

        assertThat(scores.stats().loadFailures()).isEqualTo(1);
        assertThat(getMismatchCount()).isZero();
    }

    @Test
    void aBurstOfHitsQueuesABoundedNumberOfLoads() throws Exception {
        Cache<Long, String> users = createAuditedCache();
        PausePoint comparison = table.pauseNextLoad();
        users.get(1L);
        comparison.awaitPaused();
        for (int i = 0; i < 100_000; i++) {
            users.get(2L);
        }
        comparison.resume();
        waitUntil(() -> getMeterValue(registry, "tiercel.audits") >= 6);

        await().during(Duration.ofMillis(300)).until(() -> getMeterValue(registry, "tiercel.audits") == 6);
        assertThat(users.stats().l1Hits())
                .as("the auditor's lookups are not counted as reads")
                .isEqualTo(100_001);
    }

    @Test
    void auditingIsDisabledByDefault() {
        table.newCacheBuilder(createClient()).build();
        assertThat(registry.find("tiercel.audits").meter()).isNull();
    }

    @Test
    void anEntryThatOnlyRedisHoldsIsAuditedToo() throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            Cache<Long, String> users = table.newCacheBuilder(clients.createClient(
                            redis.uri(), builder -> builder.keyPrefix("shop").onAlert(alertRecorder)))
                    .localSize(0)
                    .audit(1, Duration.ofMillis(100))
                    .build();
            users.get(1L);
            table.rows.put(1L, "Adele");
            users.get(1L);

            assertThat(alertRecorder.awaitNextAlert().subject()).isEqualTo("shop:user:profile:v1:1");
        }
    }
}
