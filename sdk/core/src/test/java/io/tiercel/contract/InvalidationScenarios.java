package io.tiercel.contract;

import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.startWaitingCallers;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.api.CacheException;
import io.tiercel.api.Invalidation;
import io.tiercel.contract.CacheFixture.PausedRead;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** The contract of invalidations, alone and interleaved with a load. */
final class InvalidationScenarios {
    static final List<Scenario> ALL = List.of(
            new Scenario(
                    "invalidate removes only its key",
                    fixture -> verifyOnlyKey1IsInvalidated(fixture, () -> fixture.first.invalidate(1))),
            new Scenario(
                    "update invalidates only its key",
                    fixture -> verifyOnlyKey1IsInvalidated(
                            fixture, () -> fixture.first.update(1, () -> fixture.setRow(1, "new")))),
            new Scenario("update invalidates its key if the write throws", InvalidationScenarios::verifyFailedUpdate),
            new Scenario("clear removes every key", InvalidationScenarios::verifyClear),
            new Scenario(
                    "invalidate during a load leaves no stale entry",
                    fixture -> verifyNoStaleFill(fixture, () -> fixture.peer.invalidate(1))),
            new Scenario(
                    "clear during a load leaves no stale entry",
                    fixture -> verifyNoStaleFill(
                            fixture, () -> fixture.peer.cache().clear())),
            new Scenario(
                    "update during a load leaves no stale entry",
                    options -> !options.strong(),
                    fixture ->
                            verifyNoStaleFill(fixture, () -> fixture.peer.update(1, () -> fixture.setRow(1, "new")))),
            new Scenario(
                    "a strong update waits for a load",
                    ContractCase::strong,
                    InvalidationScenarios::verifyStrongUpdate),
            new Scenario(
                    "a read after an invalidation does not join an earlier load",
                    InvalidationScenarios::verifyEarlierLoadIsNotJoined),
            new Scenario(
                    "reads inside invalidateAfter are not cached",
                    InvalidationScenarios::verifyReadsInsideInvalidateAfter),
            new Scenario(
                    "invalidateAfter defers an invalidation to its end",
                    InvalidationScenarios::verifyDeferredInvalidation),
            new Scenario(
                    "a key's tag invalidates only its entry",
                    ContractCase::tags,
                    fixture -> verifyOnlyKey1IsInvalidated(
                            fixture, () -> fixture.first.client().invalidateTag(fixture.getKeyTag(1)))),
            new Scenario(
                    "a value's tag invalidates only its entry",
                    ContractCase::tags,
                    fixture -> verifyOnlyKey1IsInvalidated(
                            fixture, () -> fixture.first.client().invalidateTag(fixture.getValueTag(1, "old")))),
            new Scenario(
                    "invalidateTag during a load leaves no stale entry",
                    ContractCase::tags,
                    fixture -> verifyNoStaleFill(
                            fixture, () -> fixture.peer.client().invalidateTag(fixture.getValueTag(1, "old")))),
            new Scenario(
                    "invalidateTag keeps the entries of a cache without tags",
                    options -> !options.tags(),
                    InvalidationScenarios::verifyUntaggedEntryIsKept));

    private InvalidationScenarios() {}

    private static void verifyOnlyKey1IsInvalidated(CacheFixture fixture, Supplier<Invalidation> invalidation) {
        fixture.assertAllRead(1, "old");
        fixture.assertAllRead(2, "old");
        fixture.setRow(1, "new");

        assertThat(invalidation.get()).isEqualTo(Invalidation.DONE);

        fixture.assertPropagated(1, "new");
        fixture.assertAllHit(1, "new");
        fixture.assertAllHit(2, "old");
    }

    private static void verifyFailedUpdate(CacheFixture fixture) {
        fixture.assertAllRead(1, "old");
        SQLException failure = new SQLException("connection lost after the commit", "08007");

        assertThatThrownBy(() -> fixture.first.update(1, () -> {
                    fixture.setRow(1, "new");
                    throw failure;
                }))
                .isInstanceOf(CacheException.class)
                .cause()
                .isSameAs(failure);

        fixture.assertPropagated(1, "new");
    }

    private static void verifyClear(CacheFixture fixture) {
        for (long key : List.of(1L, 2L)) {
            fixture.assertAllRead(key, "old");
            fixture.setRow(key, "new");
        }
        fixture.assertAllRead(CacheFixture.ABSENT_KEY, null);
        fixture.setRow(CacheFixture.ABSENT_KEY, "inserted");

        assertThat(fixture.first.cache().clear()).isEqualTo(Invalidation.DONE);

        fixture.assertPropagated(1, "new");
        fixture.assertPropagated(2, "new");
        fixture.assertPropagated(CacheFixture.ABSENT_KEY, "inserted");
    }

    /** Forces this order: the loader reads "old"; the row changes; {@code invalidation} runs; the loader returns. */
    private static void verifyNoStaleFill(CacheFixture fixture, Supplier<Invalidation> invalidation) throws Exception {
        PausedRead read = fixture.startPausedRead(1);
        fixture.setRow(1, "new");

        assertThat(invalidation.get()).isEqualTo(Invalidation.DONE);
        assertThat(read.resumeAndAwaitResult()).isEqualTo("old");

        fixture.connectedNodes.forEach(node -> assertThat(node.getIfPresent(1)).isNull());
        fixture.assertNoLeaks();
        fixture.assertAllRead(1, "new");
    }

    private static void verifyStrongUpdate(CacheFixture fixture) throws Exception {
        PausedRead read = fixture.startPausedRead(1);
        Future<Invalidation> update = startWaitingCallers(
                        fixture.options.newThreadBuilder(),
                        1,
                        () -> fixture.second.update(1, () -> fixture.setRow(1, "new")))
                .getFirst();
        assertThatThrownBy(() -> update.get(100, MILLISECONDS)).isInstanceOf(TimeoutException.class);
        assertThat(fixture.getRow(1)).isEqualTo("old");

        assertThat(read.resumeAndAwaitResult()).isEqualTo("old");

        assertThat(awaitResult(update)).isEqualTo(Invalidation.DONE);
        fixture.assertAllRead(1, "new");
    }

    private static void verifyEarlierLoadIsNotJoined(CacheFixture fixture) throws Exception {
        PausedRead earlierRead = fixture.startPausedRead(1);
        fixture.setRow(1, "new");
        fixture.first.invalidate(1);

        fixture.assertAllRead(1, "new");

        assertThat(earlierRead.resumeAndAwaitResult()).isEqualTo("old");
        fixture.assertAllHit(1, "new");
    }

    private static void verifyReadsInsideInvalidateAfter(CacheFixture fixture) {
        fixture.first.client().invalidateAfter(() -> {
            fixture.setRow(1, "uncommitted");
            assertThat(fixture.first.get(1)).isEqualTo("uncommitted");
            fixture.setRow(1, "old");
        });

        fixture.connectedNodes.forEach(node -> assertThat(node.getIfPresent(1)).isNull());
        fixture.assertAllRead(1, "old");
        assertThat(fixture.countLoads(1)).isEqualTo(2);
    }

    private static void verifyDeferredInvalidation(CacheFixture fixture) {
        fixture.assertAllRead(1, "old");

        Invalidation result = fixture.first.client().invalidateAfter(() -> {
            assertThat(fixture.first.update(1, () -> fixture.setRow(1, "new"))).isEqualTo(Invalidation.DEFERRED);
            assertThat(fixture.first.get(1)).isEqualTo("new");
        });

        assertThat(result).isEqualTo(Invalidation.DONE);
        fixture.assertPropagated(1, "new");
    }

    private static void verifyUntaggedEntryIsKept(CacheFixture fixture) {
        fixture.assertAllRead(1, "old");

        assertThat(fixture.first.client().invalidateTag(fixture.getKeyTag(1))).isEqualTo(Invalidation.DONE);

        fixture.assertAllHit(1, "old");
    }
}
