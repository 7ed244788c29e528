package io.tiercel.contract;

import static io.tiercel.TestSupport.ageUntilFreshFor;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.startWaitingCallers;
import static io.tiercel.contract.CacheFixture.ABSENT_KEY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.api.CacheException;
import io.tiercel.api.Tier;
import io.tiercel.contract.CacheFixture.PausedRead;
import io.tiercel.internal.format.EntryHeader;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import redis.clients.jedis.UnifiedJedis;

/** The contract of reads. */
final class ReadScenarios {
    static final List<Scenario> ALL = List.of(
            new Scenario("a miss loads once, and is then a hit", ReadScenarios::verifyMissThenHit),
            new Scenario(
                    "without Redis each node loads for itself",
                    options -> !options.hasRedis(),
                    ReadScenarios::verifyIndependentNodes),
            new Scenario(
                    "the stored entry has the options' key, flags and TTL",
                    ContractCase::hasRedis,
                    ReadScenarios::verifyStoredEntry),
            new Scenario(
                    "a read restarts a sliding TTL",
                    options -> options.sliding() && options.hasRedis(),
                    ReadScenarios::verifySlidingTtl),
            new Scenario("absence is cached or filtered until an insert", ReadScenarios::verifyAbsence),
            new Scenario("a loader failure is not cached", ReadScenarios::verifyLoaderFailure),
            new Scenario(
                    "callers on another node share a load",
                    ContractCase::hasRedis,
                    fixture -> verifySharedLoad(fixture, List.of(fixture.second))),
            new Scenario(
                    "callers on every node share a load", fixture -> verifySharedLoad(fixture, fixture.connectedNodes)),
            new Scenario("getIfPresent neither loads nor waits for a load", ReadScenarios::verifyGetIfPresent),
            new Scenario(
                    "getFresh replaces the entry, unless it fails",
                    fixture -> verifyReload(
                            fixture, () -> assertThat(fixture.first.getFresh(1)).isEqualTo("new"))),
            new Scenario(
                    "refresh replaces the entry, unless it fails",
                    fixture -> verifyReload(fixture, () -> fixture.first.refresh(1))),
            new Scenario("a nested load uses the outer load's permit, and is cached", ReadScenarios::verifyNestedLoad),
            new Scenario("a loader that reads its own key fails", ReadScenarios::verifyRecursiveLoad));

    private ReadScenarios() {}

    private static void verifyMissThenHit(CacheFixture fixture) {
        assertThat(fixture.first.get(1)).isEqualTo("old");
        assertThat(fixture.countLoads(1)).isEqualTo(1);

        fixture.assertAllHit(1, "old");
        Tier expectedTier = fixture.options.l1() ? Tier.L1 : fixture.options.hasRedis() ? Tier.L2 : Tier.LOADER;
        for (CacheNode node : fixture.connectedNodes) {
            // Polled, since L1 is skipped while CPU contention delays the bus's heartbeat.
            waitUntil(() -> node.cache().getEntry(1L).tier(), expectedTier::equals);
        }
        if (fixture.options.hasStorage()) {
            assertThat(fixture.countLoads(1)).isEqualTo(1);
        }
    }

    private static void verifyIndependentNodes(CacheFixture fixture) {
        assertThat(fixture.first.get(1)).isEqualTo("old");
        fixture.setRow(1, "new");

        assertThat(fixture.second.get(1)).isEqualTo("new");
        assertThat(fixture.countLoads(1)).isEqualTo(2);
        assertThat(fixture.first.get(1)).isEqualTo(fixture.options.l1() ? "old" : "new");
    }

    private static void verifyStoredEntry(CacheFixture fixture) {
        assertThat(fixture.first.get(1)).isEqualTo("old");

        UnifiedJedis jedis = fixture.getNamespace().getJedis();
        EntryHeader header = EntryHeader.read(jedis.get(fixture.getRedisKey(1).getBytes(UTF_8)));
        assertThat(header.kind()).isEqualTo(EntryHeader.Kind.VALUE);
        assertThat(header.hasFlag(EntryHeader.CHUNKED)).isEqualTo(fixture.options.chunked());
        assertThat(header.hasFlag(EntryHeader.TAGGED)).isEqualTo(fixture.options.tags());
        assertThat(getRemainingTtl(fixture, 1))
                .isBetween(CacheFixture.TTL.minusMinutes(1), CacheFixture.TTL.plusMinutes(7));
    }

    private static void verifySlidingTtl(CacheFixture fixture) {
        assertThat(fixture.first.get(1)).isEqualTo("old");
        ageUntilFreshFor(fixture.getNamespace().getJedis(), fixture.getRedisKey(1), Duration.ofMinutes(20));
        assertThat(getRemainingTtl(fixture, 1)).isLessThan(Duration.ofMinutes(21));

        assertThat(fixture.second.get(1)).isEqualTo("old");

        waitUntil(() -> getRemainingTtl(fixture, 1), ttl -> ttl.compareTo(CacheFixture.TTL.minusMinutes(1)) > 0);
        fixture.assertAllRead(1, "old");
        assertThat(fixture.countLoads(1)).isEqualTo(1);
    }

    private static Duration getRemainingTtl(CacheFixture fixture, long key) {
        return Duration.ofMillis(fixture.getNamespace().getJedis().pttl(fixture.getRedisKey(key)));
    }

    private static void verifyAbsence(CacheFixture fixture) {
        assertThat(fixture.first.get(ABSENT_KEY)).isNull();
        if (fixture.options.hasBloomFilter()) {
            fixture.assertAllRead(ABSENT_KEY, null);
            assertThat(fixture.peer.cache().getEntry(ABSENT_KEY).tier()).isEqualTo(Tier.BLOOM_FILTER);
            assertThat(fixture.countLoads(ABSENT_KEY)).isZero();
        } else {
            assertThat(fixture.countLoads(ABSENT_KEY)).isEqualTo(1);
            fixture.assertAllHit(ABSENT_KEY, null);
        }

        fixture.first.update(ABSENT_KEY, () -> fixture.setRow(ABSENT_KEY, "inserted"));
        fixture.assertPropagated(ABSENT_KEY, "inserted");
    }

    private static void verifyLoaderFailure(CacheFixture fixture) {
        SQLException failure = fixture.failNextLoad(1);

        assertThatThrownBy(() -> fixture.first.get(1))
                .isInstanceOf(CacheException.class)
                .cause()
                .isSameAs(failure);

        // Checked before the next load, which would take over a leaked lease.
        fixture.assertNoLeaks();
        fixture.assertAllRead(1, "old");
        assertThat(fixture.countLoads(1)).isEqualTo(2);
    }

    private static void verifySharedLoad(CacheFixture fixture, List<CacheNode> followerNodes) throws Exception {
        PausedRead leader = fixture.startPausedRead(1);
        List<Future<String>> followers = new ArrayList<>();
        for (CacheNode node : followerNodes) {
            followers.addAll(startWaitingCallers(fixture.options.newThreadBuilder(), 3, () -> node.get(1)));
        }
        if (fixture.options.hasRedis()) {
            waitUntil(() -> fixture.second.cache().stats().lockWaits() > 0);
        }
        assertThat(followers).noneMatch(Future::isDone);

        assertThat(leader.resumeAndAwaitResult()).isEqualTo("old");

        assertThat(awaitResults(followers)).containsOnly("old");
        assertThat(fixture.countLoads(1)).isEqualTo(1);
    }

    private static void verifyGetIfPresent(CacheFixture fixture) throws Exception {
        fixture.connectedNodes.forEach(node -> assertThat(node.getIfPresent(1)).isNull());
        assertThat(fixture.countLoads(1)).isZero();

        PausedRead read = fixture.startPausedRead(1);
        fixture.connectedNodes.forEach(node -> assertThat(node.getIfPresent(1)).isNull());
        assertThat(read.resumeAndAwaitResult()).isEqualTo("old");

        String expectedLabel = fixture.options.hasStorage() ? "old" : null;
        fixture.connectedNodes.forEach(node -> assertThat(node.getIfPresent(1)).isEqualTo(expectedLabel));
        assertThat(fixture.countLoads(1)).isEqualTo(1);
    }

    /** {@code reload} reloads key 1 on {@code first}. */
    private static void verifyReload(CacheFixture fixture, Runnable reload) {
        fixture.assertAllRead(1, "old");
        fixture.setRow(1, "new");

        SQLException failure = fixture.failNextLoad(1);
        assertThatThrownBy(reload::run)
                .isInstanceOf(CacheException.class)
                .cause()
                .isSameAs(failure);
        fixture.assertNoLeaks();
        fixture.assertAllHit(1, fixture.options.hasStorage() ? "old" : "new");

        int loadCountBefore = fixture.countLoads(1);
        reload.run();
        assertThat(fixture.countLoads(1)).isEqualTo(loadCountBefore + 1);
        fixture.assertPropagated(1, "new");
        if (fixture.options.hasStorage()) {
            assertThat(fixture.countLoads(1)).isEqualTo(loadCountBefore + 1);
        }
    }

    private static void verifyNestedLoad(CacheFixture fixture) {
        CacheNode node = fixture.first;
        AtomicReference<String> nestedLabel = new AtomicReference<>();
        AtomicInteger permitCount = new AtomicInteger();
        fixture.onNextLoad(
                1, () -> nestedLabel.set(node.values().toLabel(node.cache().get(2L))));
        fixture.onNextLoad(2, () -> permitCount.set(CacheInternals.countPermitsInUse(node.client(), node.cache())));

        assertThat(node.get(1)).isEqualTo("old");

        assertThat(nestedLabel).hasValue("old");
        assertThat(permitCount).hasValue(1);
        fixture.assertAllHit(1, "old");
        fixture.assertAllHit(2, "old");
    }

    private static void verifyRecursiveLoad(CacheFixture fixture) {
        fixture.onNextLoad(1, () -> fixture.first.cache().get(1L));

        assertThatThrownBy(() -> fixture.first.get(1)).isExactlyInstanceOf(CacheException.class);

        assertThat(fixture.countLoads(1)).isEqualTo(1);
        fixture.assertNoLeaks();
        fixture.assertAllRead(1, "old");
    }
}
