package io.tiercel.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.FakeDatabase;
import io.tiercel.PausePoint;
import io.tiercel.api.CacheException;
import io.tiercel.api.Invalidation;
import io.tiercel.contract.CacheFixture.PausedRead;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The contract of {@code put} and {@code remove} under each write policy. */
final class WriteScenarios {

    static final List<Scenario> ALL = List.of(
            new Scenario(
                    "a cache-only put stores the value, and keeps the row",
                    ContractCase::acceptsCacheOnlyPut,
                    WriteScenarios::verifyCacheOnlyPut),
            new Scenario(
                    "a cache-only put is refused with strong(), a Bloom filter or no tier",
                    options -> options.isCacheOnly() && !options.acceptsCacheOnlyPut(),
                    WriteScenarios::verifyRefusedPut),
            new Scenario(
                    "a cache-only remove invalidates the key, and keeps the row",
                    ContractCase::isCacheOnly,
                    WriteScenarios::verifyCacheOnlyRemove),
            new Scenario(
                    "a write-through put writes the row before it returns",
                    ContractCase::isWriteThrough,
                    WriteScenarios::verifyWriteThroughPut),
            new Scenario(
                    "a failed write-through put stores nothing",
                    ContractCase::isWriteThrough,
                    WriteScenarios::verifyFailedWriteThroughPut),
            new Scenario(
                    "a write-through remove deletes the row before it returns",
                    ContractCase::isWriteThrough,
                    WriteScenarios::verifyWriteThroughRemove),
            new Scenario(
                    "a write-behind put is readable before it is written",
                    ContractCase::isWriteBehind,
                    fixture -> verifyQueuedWrite(fixture, () -> fixture.first.put(1, "new"), "new")),
            new Scenario(
                    "a write-behind remove is readable before it is written",
                    ContractCase::isWriteBehind,
                    fixture -> verifyQueuedWrite(
                            fixture, () -> fixture.first.cache().remove(1L), null)),
            new Scenario(
                    "a put during a load is not overwritten by it",
                    options -> options.acceptsCacheOnlyPut() || (!options.isCacheOnly() && !options.strong()),
                    WriteScenarios::verifyPutDuringLoad));

    private WriteScenarios() {}

    private static void verifyCacheOnlyPut(CacheFixture fixture) {
        fixture.assertAllRead(1, "old");

        assertThat(fixture.first.put(1, "new")).isEqualTo(Invalidation.DONE);

        fixture.assertPropagated(1, "new");
        assertThat(fixture.countLoads(1)).isEqualTo(1);
        assertThat(fixture.getRow(1)).isEqualTo("old");

        assertThat(fixture.first.cache().remove(1L)).isEqualTo(Invalidation.DONE);
        fixture.assertPropagated(1, "old");
    }

    private static void verifyRefusedPut(CacheFixture fixture) {
        assertThatThrownBy(() -> fixture.first.put(1, "new"))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("writer(");

        fixture.assertAllRead(1, "old");
    }

    private static void verifyCacheOnlyRemove(CacheFixture fixture) {
        fixture.assertAllRead(1, "old");
        fixture.setRow(1, "new");

        assertThat(fixture.first.cache().remove(1L)).isEqualTo(Invalidation.DONE);

        assertThat(fixture.getRow(1)).isEqualTo("new");
        fixture.assertPropagated(1, "new");
    }

    private static void verifyWriteThroughPut(CacheFixture fixture) {
        // The second key is an insert, which must also replace a cached absence and reach the Bloom filter.
        for (long key : List.of(1L, CacheFixture.ABSENT_KEY)) {
            fixture.assertAllRead(key, fixture.getRow(key));
            int loadCountBefore = fixture.countLoads(key);

            assertThat(fixture.first.put(key, "new")).isEqualTo(Invalidation.DONE);

            assertThat(fixture.getRow(key)).isEqualTo("new");
            fixture.assertPropagated(key, "new");
            if (fixture.options.hasStorage()) {
                // A strong put only invalidates, so the next read loads.
                assertThat(fixture.countLoads(key)).isEqualTo(loadCountBefore + (fixture.options.strong() ? 1 : 0));
            }
        }
        assertThat(fixture.database.commits).hasSize(2);
    }

    private static void verifyFailedWriteThroughPut(CacheFixture fixture) {
        fixture.assertAllRead(1, "old");
        SQLException failure = new SQLException("value too long", "22001");
        fixture.database.failWith(failure);

        assertThatThrownBy(() -> fixture.first.put(1, "new"))
                .isInstanceOf(CacheException.class)
                .cause()
                .isSameAs(failure);

        fixture.assertNoLeaks();
        assertThat(fixture.getRow(1)).isEqualTo("old");
        fixture.assertAllRead(1, "old");
    }

    private static void verifyWriteThroughRemove(CacheFixture fixture) {
        fixture.assertAllRead(1, "old");

        assertThat(fixture.first.cache().remove(1L)).isEqualTo(Invalidation.DONE);

        assertThat(fixture.getRow(1)).isNull();
        fixture.assertPropagated(1, null);
    }

    private static void verifyQueuedWrite(
            CacheFixture fixture, Supplier<Invalidation> write, @Nullable String expectedLabel) throws Exception {
        fixture.assertAllRead(1, "old");
        PausePoint writer = fixture.pauseNextWrite();

        assertThat(write.get()).isEqualTo(Invalidation.DONE);

        writer.awaitPaused();
        fixture.assertPropagated(1, expectedLabel);
        fixture.first.invalidate(1);
        fixture.assertAllRead(1, expectedLabel);
        assertThat(fixture.getRow(1)).isEqualTo("old");

        writer.resume();
        fixture.second.cache().writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);

        assertThat(fixture.getRow(1)).isEqualTo(expectedLabel);
        assertThat(fixture.first.cache().writeQueue().depth()).isZero();
        fixture.assertAllRead(1, expectedLabel);
    }

    private static void verifyPutDuringLoad(CacheFixture fixture) throws Exception {
        PausedRead read = fixture.startPausedRead(1);

        assertThat(fixture.peer.put(1, "new")).isEqualTo(Invalidation.DONE);
        assertThat(read.resumeAndAwaitResult()).isEqualTo("old");

        fixture.assertAllRead(1, "new");
        if (fixture.options.isWriteBehind()) {
            fixture.first.cache().writeQueue().flush(FakeDatabase.WAIT_TIMEOUT);
        }
        assertThat(fixture.getRow(1)).isEqualTo(fixture.options.isCacheOnly() ? "old" : "new");
    }
}
