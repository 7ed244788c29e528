package io.tiercel.consistency;

import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import io.tiercel.api.Transaction;
import io.tiercel.testkit.ChildJvm;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The contract of transactions and of the outbox, which each subclass runs on its database. */
abstract class TransactionContract extends ConsistencyTestBase {
    private Accounts accounts;
    private CacheClient client;
    private Cache<Long, Long> balances;
    private Cache<Long, Long> otherNode;

    abstract Accounts getDatabase();

    @BeforeEach
    void buildAccountCaches() throws SQLException {
        accounts = getDatabase();
        accounts.reset();
        client = createClient();
        balances = accounts.buildCache(client, "bank:balance");
        otherNode = accounts.buildCache(createClient(), "bank:balance");
        balances.get(1L);
        otherNode.get(1L);
    }

    private CacheClient createClientWithOutbox(String uri) {
        return clients.createClient(uri, builder -> builder.outbox(accounts.getDataSource()));
    }

    @Test
    void keysOfSeveralCachesAreInvalidatedAfterTheCommit() {
        Cache<Long, Long> limits = accounts.buildCache(client, "bank:limit");
        limits.get(2L);

        Invalidation result = client.transaction(accounts.getDataSource(), connection -> {
            assertThat(balances.update(1L, () -> Accounts.setBalance(connection, 1, 70)))
                    .isEqualTo(Invalidation.DEFERRED);
            Accounts.setBalance(connection, 2, 130);
            limits.invalidate(2L);
            assertThat(getJedis().keys("bank:*")).hasSize(2);
        });

        assertThat(result).isEqualTo(Invalidation.DONE);
        assertThat(balances.get(1L)).isEqualTo(70);
        assertThat(limits.get(2L)).isEqualTo(130);
        waitUntil(() -> otherNode.get(1L) == 70);
    }

    @Test
    void aRollbackDiscardsAnInvalidation() {
        SQLException failure = new SQLException("no cover");

        assertThatThrownBy(() -> client.transaction(accounts.getDataSource(), connection -> {
                    Accounts.setBalance(connection, 1, 70);
                    balances.invalidate(1L);
                    throw failure;
                }))
                .isInstanceOf(CacheException.class)
                .hasCause(failure);

        assertThat(getJedis().info("commandstats")).doesNotContain("cmdstat_publish");
        assertThat(balances.getEntry(1L).tier()).isEqualTo(Tier.L1);
        assertThat(balances.getFresh(1L)).isEqualTo(100);
    }

    @Test
    void anUpdateInvalidatesWhenAFrameworkCommitsTheConnectionItself() throws SQLException {
        Cache<Long, Long> withoutLoader = client.cache("bank:view", Long.class, Long.class)
                .ttl(Duration.ofHours(1))
                .build();
        withoutLoader.get(1L, _ -> 100L);
        withoutLoader.put(2L, 5L);

        try (Connection connection = accounts.connect();
                Transaction neverCommitted = client.begin(connection)) {
            balances.update(1L, () -> Accounts.setBalance(connection, 1, 70));
            withoutLoader.update(1L, () -> {});
            withoutLoader.update(2L, () -> {});
            connection.commit();
        }

        assertThat(balances.get(1L)).isEqualTo(70);
        assertThat(withoutLoader.get(1L, _ -> 70L)).isEqualTo(70);
        assertThat(withoutLoader.getIfPresent(2L))
                .as("a value with no other copy")
                .isEqualTo(5);
        waitUntil(() -> otherNode.get(1L) == 70);
    }

    @Test
    void theOutboxReturnsEachConnectionAsItCame() {
        List<String> statesAtClose = new CopyOnWriteArrayList<>();
        DataSource pool = Accounts.createProxy(DataSource.class, (_, _, _) -> {
            Connection real = accounts.connect();
            real.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
            real.setAutoCommit(false);
            return Accounts.createProxy(Connection.class, (_, method, args) -> {
                if (method.getName().equals("close")) {
                    statesAtClose.add(real.getAutoCommit() + " " + real.getTransactionIsolation());
                }
                return method.invoke(real, args);
            });
        });

        clients.createClient(redis.server().uri(), builder -> builder.outbox(pool));

        waitUntil(() -> statesAtClose.size() >= 2);
        assertThat(statesAtClose).containsOnly("false " + Connection.TRANSACTION_SERIALIZABLE);
    }

    @Test
    void anOutboxTableThatCannotHoldARowIsRefusedAtBuild() throws SQLException {
        accounts.execute(
                "CREATE TABLE tiercel_outbox (id CHAR(36) PRIMARY KEY, scope VARCHAR(80), evictions VARCHAR(255))");

        assertThatThrownBy(() -> createClientWithOutbox(redis.server().uri()))
                .isInstanceOf(CacheException.class)
                .hasMessageContaining("tiercel_outbox")
                .hasCauseInstanceOf(SQLException.class);
    }

    @Test
    void theOutboxIsCleanedWhileAnotherTransactionHasInsertedARow() throws Exception {
        CacheClient cutOff = createClientWithOutbox(proxy.uri());
        Cache<Long, Long> cache = accounts.buildCache(cutOff, "bank:balance");
        proxy.refuse();
        cutOff.transaction(accounts.getDataSource(), _ -> cache.invalidateAll(createIdRange(1, 5000)));

        try (Connection open = accounts.connect();
                var insert = open.createStatement()) {
            open.setAutoCommit(false);
            insert.execute("INSERT INTO tiercel_outbox VALUES ('00000000-0000-0000-0000-000000000000', 'other', '')");
            proxy.heal();

            waitUntil(() -> accounts.countOutboxRows() == 0);
            open.rollback();
        }
    }

    @Test
    void aCommitWhoseReplyIsLostInvalidates() throws SQLException {
        try (Connection real = accounts.connect();
                Transaction transaction = client.begin(Accounts.createProxy(Connection.class, (self, method, args) -> {
                    Object result = method.invoke(real, args);
                    if (method.getName().equals("commit")) {
                        throw new SQLException("the connection broke");
                    }
                    return result;
                }))) {
            balances.update(1L, () -> Accounts.setBalance(real, 1, 70));

            assertThatThrownBy(transaction::commit).isInstanceOf(SQLException.class);
        }

        assertThat(balances.get(1L)).isEqualTo(70);
        waitUntil(() -> otherNode.get(1L) == 70);
    }

    @Test
    void anUncommittedRowReachesOnlyItsOwnTransaction() throws Exception {
        PausePoint loading = new PausePoint();
        Future<List<Long>> seenInside = TestThreads.startTask(() -> {
            try (Connection connection = accounts.connect();
                    Transaction rolledBack = client.begin(connection)) {
                balances.update(1L, () -> Accounts.setBalance(connection, 1, 70));
                Accounts.setBalance(connection, 2, 130);
                return List.of(balances.get(1L, id -> Accounts.getBalance(connection, id)), balances.get(2L, id -> {
                    loading.pause();
                    return Accounts.getBalance(connection, id);
                }));
            }
        });
        loading.awaitPaused();

        assertThat(balances.getAll(List.of(1L, 2L)).values()).containsExactly(100L, 100L);
        loading.resume();

        assertThat(awaitResult(seenInside)).containsExactly(70L, 130L);
        for (Cache<Long, Long> cache : List.of(balances, otherNode)) {
            assertThat(cache.getAll(List.of(1L, 2L)).values()).containsExactly(100L, 100L);
        }
    }

    @Test
    void aRowLoadedInATransactionIsNotCachedAndAutoCommitIsRestored() throws Exception {
        try (Connection connection = accounts.connect()) {
            try (Transaction rolledBack = client.begin(connection)) {
                Accounts.setBalance(connection, 2, 130);
                assertThat(balances.get(2L, id -> Accounts.getBalance(connection, id)))
                        .isEqualTo(130);
            }
            assertThat(connection.getAutoCommit()).isTrue();
        }

        assertThat(balances.getIfPresent(2L)).isNull();
    }

    @Test
    void invalidateAfterWaitsForAFrameworksTransaction() {
        client.invalidateAfter(() -> {
            try (Connection connection = accounts.connect()) {
                connection.setAutoCommit(false);
                balances.update(1L, () -> Accounts.setBalance(connection, 1, 70));
                assertThat(otherNode.getFresh(1L)).isEqualTo(100);
                connection.commit();
            }
        });

        waitUntil(() -> otherNode.get(1L) == 70);
    }

    @Test
    void theOutboxSurvivesACrashWhileRedisIsUnavailable() throws Exception {
        proxy.refuse();
        try (ChildJvm node = ChildJvm.start(
                CommitterProcess.class, proxy.uri(), accounts.url(), accounts.user(), accounts.password())) {
            assertThat(node.awaitLine("committed")).endsWith("QUEUED");
        }
        assertThat(accounts.countOutboxRows()).isEqualTo(1);
        assertThat(otherNode.get(1L)).isEqualTo(100);

        createClientWithOutbox(redis.server().uri());

        waitUntil(() -> otherNode.get(1L) == 70);
        waitUntil(() -> accounts.countOutboxRows() == 0);
    }

    @Test
    void outboxRowsCommitAndRollBackWithTheirTransaction() throws Exception {
        CacheClient cutOff = createClientWithOutbox(proxy.uri());
        Cache<Long, Long> cache = accounts.buildCache(cutOff, "bank:balance");
        proxy.refuse();
        try (Connection connection = accounts.connect();
                Transaction rolledBack = cutOff.begin(connection)) {
            cache.invalidate(1L);
        }
        assertThat(accounts.countOutboxRows()).isZero();

        cutOff.transaction(accounts.getDataSource(), connection -> cache.invalidateAll(createIdRange(1, 1000)));
        assertThat(accounts.countOutboxRows()).isGreaterThan(1);

        proxy.heal();
        waitUntil(() -> accounts.countOutboxRows() == 0);
        assertThat(getJedis().keys("bank:*")).isEmpty();
    }

    @Test
    void anOutboxRowOfFormat1IsStillDecoded() throws Exception {
        accounts.execute(
                "CREATE TABLE tiercel_outbox (id CHAR(36) PRIMARY KEY, scope VARCHAR(80) NOT NULL, evictions VARCHAR(4000) NOT NULL)");
        accounts.execute(
                "INSERT INTO tiercel_outbox VALUES ('3d1f0c52-7b7e-4f0e-9a55-0c6f4f0d2a11', '7469657263656c23', 'ayBiYW5rOmJhbGFuY2UgMQo=')");
        accounts.execute("UPDATE account SET balance = 70");

        createClientWithOutbox(redis.server().uri());

        waitUntil(() -> otherNode.get(1L) == 70);
    }

    @Test
    void workThatCommitsSeparatelyIsInvalidatedThoughTheEnclosingTransactionRollsBack() throws SQLException {
        Cache<Long, Long> deposits = client.cache("bank:deposit", Long.class, Long.class)
                .ttl(Duration.ofHours(1))
                .writer((values, removals) -> commitOnSeparateConnection(2, 130))
                .build();
        balances.get(2L);

        try (Connection connection = accounts.connect();
                Transaction rolledBack = client.begin(connection)) {
            client.invalidateAfter(() -> commitOnSeparateConnection(1, 70));
            deposits.put(2L, 30L);
        }

        assertThat(balances.get(1L)).isEqualTo(70);
        assertThat(balances.get(2L)).isEqualTo(130);
    }

    private void commitOnSeparateConnection(long id, long balance) throws SQLException {
        try (Connection own = accounts.connect()) {
            Accounts.setBalance(own, id, balance);
        }
        balances.invalidate(id);
    }
}
