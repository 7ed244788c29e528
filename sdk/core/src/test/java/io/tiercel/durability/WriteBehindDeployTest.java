package io.tiercel.durability;

import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.FakeDatabase;
import io.tiercel.OffsetClock;
import io.tiercel.RedisTestBase;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.CacheException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Write-behind while nodes differ in their value type or their version. */
class WriteBehindDeployTest extends RedisTestBase {
    private static final Duration WAIT = FakeDatabase.WAIT_TIMEOUT;

    private final Map<Long, Long> amounts = new ConcurrentHashMap<>();
    private final Map<Long, String> notes = new ConcurrentHashMap<>();
    private final AtomicBoolean oldWriterWorks = new AtomicBoolean(true);

    record Account(long amount) {}

    record NotedAccount(long amount, String note) {}

    private <V> CacheBuilder<Long, V> newBuilder(CacheClient client, Class<V> type) {
        return client.cache("bank:account", Long.class, type)
                .ttl(Duration.ofHours(1))
                .localSize(0)
                .writeBehindBatch(500, Duration.ofMillis(5));
    }

    private CacheBuilder<Long, Account> newOldBuilder(CacheClient client) {
        return newBuilder(client, Account.class)
                .loader(id -> new Account(amounts.getOrDefault(id, 0L)))
                .writeBehind((values, _) -> {
                    if (!oldWriterWorks.get()) {
                        throw new SQLException("connection refused", "08001");
                    }
                    values.forEach((id, account) -> amounts.put(id, account.amount()));
                });
    }

    private Cache<Long, NotedAccount> buildNotedCache() {
        return newBuilder(createClient(), NotedAccount.class)
                .loader(id -> new NotedAccount(amounts.getOrDefault(id, 0L), notes.get(id)))
                .writeBehind((values, _) -> values.forEach((id, account) -> {
                    amounts.put(id, account.amount());
                    notes.compute(id, (_, _) -> account.note());
                }))
                .build();
    }

    /** Version 2 counts in euros, and the database in cents. */
    private CacheBuilder<Long, Account> newEuroBuilder() {
        return newBuilder(createClient(), Account.class)
                .version(2)
                .loader(id -> new Account(amounts.getOrDefault(id, 0L) / 100))
                .writeBehind((values, _) -> values.forEach((id, account) -> amounts.put(id, account.amount() * 100)));
    }

    /** Queues a write through an old node that cannot write it, and ends that node. */
    private void leaveWriteBehind(long id, Account account) {
        oldWriterWorks.set(false);
        OffsetClock clock = new OffsetClock();
        CacheClient client = clients.createClient(redis.server().uri(), clock::install);
        newOldBuilder(client).build().put(id, account);
        Future<Boolean> closing = TestThreads.startWaitingCallers(1, () -> {
                    client.close();
                    return true;
                })
                .getFirst();
        clock.advance(Duration.ofMinutes(1));
        waitUntil(closing::isDone);
    }

    @Test
    void serialIncrementsOnOldAndNewNodesAreAllCounted() {
        Cache<Long, Account> old = newOldBuilder(createClient()).build();
        Cache<Long, NotedAccount> deployed = buildNotedCache();

        for (int round = 0; round < 500; round++) {
            old.put(1L, new Account(old.get(1L).amount() + 1));
            deployed.put(1L, new NotedAccount(deployed.get(1L).amount() + 1, "new"));
        }
        deployed.writeQueue().flush(WAIT);

        assertThat(amounts).containsEntry(1L, 1000L);
        assertThat(notes).as("the old writer would have dropped the field").containsEntry(1L, "new");
    }

    @Test
    void aNewNodeReadsAndWritesWhatTheLastOldNodeLeftBehind() {
        leaveWriteBehind(1, new Account(7));

        Cache<Long, NotedAccount> deployed = buildNotedCache();

        assertThat(deployed.get(1L).amount()).isEqualTo(7);
        deployed.writeQueue().flush(WAIT);
        assertThat(amounts).containsEntry(1L, 7L);
    }

    @Test
    void aWriteReachesOnlyTheWriterOfItsVersionAndOtherVersionsReadItFromTheDatabase() {
        Cache<Long, Account> cents = newOldBuilder(createClient()).build();
        Cache<Long, Account> euros = newEuroBuilder().build();

        for (long id = 0; id < 40; id += 2) {
            cents.put(id, new Account(500));
            euros.put(id + 1, new Account(5));
            assertThat(euros.get(id)).isEqualTo(new Account(5));
            assertThat(cents.get(id + 1)).isEqualTo(new Account(500));
        }

        assertThat(amounts).hasSize(40);
        assertThat(amounts.values()).containsOnly(500L);
    }

    @Test
    void aWriteOfARetiredVersionIsAnErrorAndStaysQueuedUntilAnUpgraderReadsIt() {
        leaveWriteBehind(1, new Account(500));
        Cache<Long, Account> euros = newEuroBuilder().build();

        assertThatThrownBy(() -> euros.get(1L))
                .isInstanceOf(CacheException.class)
                .hasMessageContainingAll("version 1", "upgradeWith");
        euros.put(2L, new Account(5));
        waitUntil(() -> euros.writeQueue().depth() == 1);
        assertThat(amounts).containsOnlyKeys(2L);

        newEuroBuilder()
                .upgradeWith(stored -> new Account(stored.readAs(Account.class).amount() / 100))
                .build()
                .writeQueue()
                .flush(WAIT);
        assertThat(amounts).containsEntry(1L, 500L);
    }
}
