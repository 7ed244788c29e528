package io.tiercel.reading;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static io.tiercel.TestSupport.ageUntilFreshFor;
import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.newPoller;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaCall;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.tiercel.CacheClient;
import io.tiercel.ClientExtension;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheEntry;
import io.tiercel.api.CacheException;
import io.tiercel.api.Tier;
import io.tiercel.internal.format.EntryHeader;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ExpiryTest extends ReadingTestBase {
    private final AtomicLong skew = new AtomicLong();

    private long getFreshMillis(long id) {
        EntryHeader header = EntryHeader.read(getStoredBytes("user:profile:v1:" + id));
        return header.freshUntil() - header.writtenAt();
    }

    /** Each value is its own TTL, such as PT5M. */
    private Cache<Long, String> createCacheWithTtlFromValue(CacheClient client) {
        return client.cache("user:profile", Long.class, String.class)
                .ttlFrom(Duration::parse)
                .loader(table::load)
                .build();
    }

    private CacheClient createSkewedClient() {
        return clients.createClient(
                redis.server().uri(),
                client -> ClientExtension.withTimeSource(client, () -> System.nanoTime() + skew.get()));
    }

    @Test
    void theTtlsOfOneBatchHaveUpToTenPercentJitter() {
        createIdRange(0, 300).forEach(id -> table.rows.put(id, "user"));
        createCache(options -> options.bulkLoader(table::loadAll)).getAll(createIdRange(0, 300));

        LongSummaryStatistics ttls =
                createIdRange(0, 300).stream().mapToLong(this::getFreshMillis).summaryStatistics();

        assertThat(ttls.getMin()).isBetween(3_600_000L, 3_660_000L);
        assertThat(ttls.getMax()).isBetween(3_900_000L, 3_960_000L);
    }

    @Test
    void everyKeyThatReadsLeaveInRedisHasATtl() {
        table.rows.put(1L, "Ada");
        Cache<Long, String> cache = createCache();
        cache.getAll(List.of(1L, 2L));
        cache.invalidate(3L);

        assertThat(getJedis().keys("*"))
                .contains(KEY_1, "user:profile:v1:2")
                .allSatisfy(key -> assertThat(getJedis().pttl(key)).as(key).isNotEqualTo(-1));
    }

    @Test
    void aTtlFromTheValueIsExactAndANonPositiveOneCachesNothing() {
        Cache<Long, String> cache = createCacheWithTtlFromValue(createClient());
        cache.get(1L, id -> "PT5M");
        assertThat(cache.get(2L, id -> "PT0S")).isEqualTo("PT0S");
        assertThat(cache.get(3L, id -> "PT-1H")).isEqualTo("PT-1H");

        assertThat(getFreshMillis(1)).isEqualTo(300_000);
        assertThat(getJedis().pttl(KEY_1)).isBetween(240_000L, 300_000L);
        assertThat(getJedis().keys("user:*")).containsExactly(KEY_1);
        assertThat(cache.stats().l1Size()).isEqualTo(1);
    }

    @Test
    void aTtlFunctionThatThrowsIsNamedAndCachesNothing() {
        assertThatThrownBy(() -> createCacheWithTtlFromValue(createClient()).get(1L, id -> "soon"))
                .isInstanceOf(CacheException.class)
                .hasMessageContaining("ttlFrom");
        assertThat(getJedis().exists(KEY_1)).isFalse();
    }

    @Test
    void absenceIsCachedForAMinuteOrTheShorterTtlOrAbsentTtl() {
        createCache().get(1L);
        createCache(options -> options.ttl(Duration.ofSeconds(45))).get(2L);
        createCache(options -> options.absentTtl(Duration.ofMinutes(5)).staleFor(HOUR))
                .get(3L);
        createCache(options -> options.absentTtl(Duration.ZERO)).get(4L);

        assertThat(createIdRange(1, 3)).map(this::getFreshMillis).containsExactly(60_000L, 45_000L, 300_000L);
        assertThat(getJedis().pttl("user:profile:v1:3")).isLessThanOrEqualTo(300_000L);
        assertThat(getJedis().exists("user:profile:v1:4")).isFalse();
    }

    @Test
    void anAbsenceIsSharedUntilItsKeyIsInvalidated() {
        Cache<Long, String> writer = createCache();
        Cache<Long, String> reader = createCache();
        writer.get(1L);
        assertThat(reader.get(1L)).isNull();
        assertThat(reader.get(1L)).isNull();
        assertThat(table.loadCount).hasValue(1);

        writer.update(1L, () -> table.rows.put(1L, "Ada"));

        waitUntil(() -> reader.get(1L), "Ada"::equals);
    }

    @Test
    void anL1EntryExpiresWithItsRedisEntryRegardlessOfLocalMaxAge() {
        table.rows.put(1L, "Ada");
        createCache().get(1L);
        Cache<Long, String> reader = createCache(options -> options.localMaxAge(HOUR));
        reader.getIfPresent(2L);
        ageUntilFreshFor(KEY_1, Duration.ofSeconds(1));
        assertThat(reader.getIfPresent(1L)).isEqualTo("Ada");
        assertThat(reader.stats().l1Size()).isEqualTo(1);

        waitUntil(() -> !getJedis().exists(KEY_1));

        newPoller().atMost(Duration.ofSeconds(5)).until(() -> reader.getIfPresent(1L) == null);
    }

    @Test
    void l1RevalidatesAgainstRedisAfterLocalMaxAge() {
        table.rows.put(1L, "Ada");
        Cache<Long, String> cache = createCache(options -> options.localMaxAge(Duration.ofMillis(50)));
        cache.get(1L);

        getJedis().del(KEY_1);

        waitUntil(() -> cache.getIfPresent(1L) == null);
    }

    @Test
    void withoutRedisAnEntryExpiresExactlyAtItsTtl() {
        table.rows.put(1L, "PT2H");
        Cache<Long, String> cache = createCacheWithTtlFromValue(
                clients.buildClient(ClientExtension.withTimeSource(CacheClient.builder(), skew::get)));
        cache.get(1L);

        skew.set(Duration.ofHours(2).toNanos() - 1);
        assertThat(cache.getIfPresent(1L)).isEqualTo("PT2H");
        skew.incrementAndGet();

        assertThat(cache.getEntry(1L).tier()).isEqualTo(Tier.LOADER);
    }

    @Test
    void nodesWhoseClocksAreTenMinutesApartAgreeOnAgeAndExpiry() {
        table.rows.put(1L, "PT5M");
        table.rows.put(2L, "PT0.2S");
        skew.set(Duration.ofMinutes(10).toNanos());
        Cache<Long, String> ahead = createCacheWithTtlFromValue(createSkewedClient());
        Cache<Long, String> behind = createCacheWithTtlFromValue(createClient());

        behind.get(1L);
        CacheEntry<String> entry = ahead.getEntry(1L);
        ahead.get(2L);

        assertThat(entry.tier()).isEqualTo(Tier.L2);
        assertThat(entry.age()).isLessThan(Duration.ofMinutes(1));
        waitUntil(() -> behind.getIfPresent(2L) == null && ahead.getIfPresent(2L) == null);
    }

    @Test
    void aNodeWhoseClockJumpsResynchronizesWithRedis() {
        table.rows.put(1L, "PT5M");
        table.rows.put(2L, "PT5M");
        Cache<Long, String> jumping = createCacheWithTtlFromValue(createSkewedClient());
        Cache<Long, String> steady = createCacheWithTtlFromValue(createClient());
        jumping.get(1L);

        skew.set(Duration.ofMinutes(10).toNanos());
        waitUntil(() -> jumping.getIfPresent(1L) != null && jumping.stats().l2Hits() > 0);

        jumping.get(2L);
        assertThat(steady.getEntry(2L).tier()).isEqualTo(Tier.L2);
        long now = (Long) getJedis().eval("return tonumber(redis.call('TIME')[1])");
        assertThat(EntryHeader.read(getStoredBytes("user:profile:v1:2")).freshUntil() / 1000 - now)
                .isBetween(240L, 310L);
    }

    @Test
    void noWallClockIsRead() {
        DescribedPredicate<JavaCall<?>> readsTheWallClock = DescribedPredicate.describe(
                "it reads the wall clock",
                call -> call.getTarget()
                        .getFullName()
                        .matches("java\\.lang\\.System\\.currentTimeMillis.*|java\\.time\\.\\w+\\.(now|system).*"));

        noClasses()
                .should()
                .callCodeUnitWhere(readsTheWallClock)
                .check(new ClassFileImporter()
                        .withImportOption(new ImportOption.DoNotIncludeTests())
                        .importPackages(
                                "io.tiercel.internal.read",
                                "io.tiercel.internal.tier",
                                "io.tiercel.internal.redis",
                                "io.tiercel.internal.support"));
    }
}
