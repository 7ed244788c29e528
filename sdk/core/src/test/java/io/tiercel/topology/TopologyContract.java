package io.tiercel.topology;

import static io.tiercel.TestSupport.waitUntil;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.CacheClient;
import io.tiercel.CacheClientBuilder;
import io.tiercel.ClientExtension;
import io.tiercel.FakeTable;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.CacheException;
import io.tiercel.api.Counter;
import io.tiercel.api.DistributedLock;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Ranking;
import io.tiercel.api.Tier;
import io.tiercel.soak.CounterHistory;
import io.tiercel.testkit.RedisDeployment;
import io.tiercel.testkit.RedisServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** One pass over every feature, between two nodes with the least permissions. It must hold on each topology. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class TopologyContract<R extends RedisDeployment> {
    static final Duration WAIT_TIMEOUT = Duration.ofSeconds(30);
    /** Enough to span every primary of a Cluster, and more than one merged command takes. */
    static final List<Long> IDS = LongStream.range(0, 300).boxed().toList();

    /** Closed after the class, so that its tests share the start of Redisson. Each test has a cache of its own. */
    final ClientExtension clients = new ClientExtension();

    R redis;
    CacheClient firstNode;
    CacheClient secondNode;
    FakeTable table;
    String name;
    Cache<Long, String> first;
    Cache<Long, String> second;
    private int tests;

    abstract R startDeployment() throws Exception;

    List<RedisServer> getServers() {
        return redis.primaries();
    }

    CacheClientBuilder configureConnection(CacheClientBuilder builder) {
        return builder;
    }

    private CacheClient createClient() {
        return clients.createClient(redis.uri(), builder -> configureConnection(LeastPermissions.logIn(builder)));
    }

    @BeforeAll
    void startNodes() throws Exception {
        redis = startDeployment();
        LeastPermissions.grantPermissions(getServers());
        firstNode = createClient();
        secondNode = createClient();
    }

    @AfterAll
    void stopNodes() {
        clients.afterEach(null);
        try (R closing = redis) {
            closing.primaries().forEach(LeastPermissions::assertNothingWasRefused);
        }
    }

    @BeforeEach
    void fillTable() {
        name = "contract:test" + ++tests;
        table = new FakeTable();
        table.rows.putAll(createRows("old"));
    }

    static Map<Long, String> createRows(String text) {
        return IDS.stream().collect(toMap(id -> id, id -> text + id));
    }

    CacheBuilder<Long, String> newCacheBuilder(CacheClient node) {
        return node.cache(name, Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .bulkLoader(table::loadAll);
    }

    void buildCaches(UnaryOperator<CacheBuilder<Long, String>> settings) {
        first = settings.apply(newCacheBuilder(firstNode)).build();
        second = settings.apply(newCacheBuilder(secondNode)).build();
    }

    void buildCaches() {
        buildCaches(cache -> cache);
    }

    void readAllOnBothNodes() {
        assertThat(first.getAll(IDS)).isEqualTo(table.rows);
        assertThat(second.getAll(IDS)).isEqualTo(table.rows);
    }

    /** The first node, which made the change, is current at once; the second after a bus message. */
    void assertBothNodesMatchTheTable() {
        assertThat(first.getAll(IDS)).isEqualTo(table.rows);
        waitUntil(() -> second.getAll(IDS), table.rows::equals);
    }

    List<String> findKeys(String pattern) {
        return redis.primaries().stream()
                .flatMap(primary -> primary.jedis().keys(pattern).stream())
                .toList();
    }

    private void writeRows(Map<Long, String> values, Set<Long> removals) {
        table.rows.putAll(values);
        table.rows.keySet().removeAll(removals);
    }

    @Test
    void aValueAndAnAbsenceAreEachLoadedOnce() throws Exception {
        buildCaches();

        assertThat(first.getEntry(1L).tier()).isEqualTo(Tier.LOADER);
        assertThat(second.getEntry(1L).tier()).isEqualTo(Tier.L2);
        assertThat(second.getEntry(1L).tier()).isEqualTo(Tier.L1);
        assertThat(second.get(1L)).isEqualTo("old1");
        assertThat(first.get(-1L)).isNull();
        assertThat(second.async().get(-1L).get(30, SECONDS)).isNull();
        assertThat(table.loadCount).hasValue(2);
    }

    @Test
    void aBatchIsLoadedOnceAndStoredOnEveryPrimary() {
        buildCaches();

        readAllOnBothNodes();

        assertThat(table.loadCount).hasValue(1);
        assertThat(findKeys(name + ":*")).hasSameSizeAs(IDS);
        assertThat(redis.primaries())
                .allSatisfy(
                        primary -> assertThat(primary.jedis().keys(name + ":*")).isNotEmpty());
    }

    @Test
    void updatesAndInvalidationsReachTheOtherNode() {
        buildCaches();
        readAllOnBothNodes();

        assertThat(first.update(1L, () -> table.rows.put(1L, "updated"))).isEqualTo(Invalidation.DONE);
        assertBothNodesMatchTheTable();

        table.rows.putAll(createRows("new"));
        assertThat(first.invalidateAll(IDS)).isEqualTo(Invalidation.DONE);
        assertBothNodesMatchTheTable();
    }

    @Test
    void anInvalidationReachesAnotherVersion() {
        first = newCacheBuilder(firstNode).build();
        second = newCacheBuilder(secondNode).version(2).build();
        readAllOnBothNodes();

        table.rows.putAll(createRows("new"));
        first.invalidateAll(IDS);

        assertBothNodesMatchTheTable();
    }

    @Test
    void aClearEmptiesEveryPrimaryAndNode() {
        buildCaches();
        readAllOnBothNodes();

        table.rows.putAll(createRows("new"));
        assertThat(first.clear()).isEqualTo(Invalidation.DONE);

        assertThat(findKeys(name + ":*")).isEmpty();
        assertBothNodesMatchTheTable();
    }

    @Test
    void aTagInvalidatesItsEntriesAndNoOthers() {
        buildCaches(cache -> cache.keyTags(id -> List.of(id % 2 == 0 ? "even" : "odd")));
        readAllOnBothNodes();

        table.rows.putAll(createRows("new"));
        assertThat(firstNode.invalidateTag("even")).isEqualTo(Invalidation.DONE);

        Map<Long, String> expected = IDS.stream().collect(toMap(id -> id, id -> (id % 2 == 0 ? "new" : "old") + id));
        assertThat(first.getAll(IDS)).isEqualTo(expected);
        waitUntil(() -> second.getAll(IDS), expected::equals);
    }

    @Test
    void aLoadThatAnUpdateInvalidatedIsNotStored() throws Exception {
        buildCaches();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> invalidatedLoad = TestThreads.startTask(() -> second.get(1L));
        pausePoint.awaitPaused();

        first.update(1L, () -> table.rows.put(1L, "new"));
        pausePoint.resume();

        assertThat(invalidatedLoad.get(30, SECONDS)).isEqualTo("old1");
        assertThat(first.get(1L)).isEqualTo("new");
        assertThat(second.get(1L)).isEqualTo("new");
    }

    @Test
    void aSlowLoadTakesARedissonLockAndTheOtherNodeWaitsForIt() throws Exception {
        buildCaches();
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> holder = TestThreads.startTask(() -> first.get(1L));
        pausePoint.awaitPaused();
        waitUntil(() -> !findKeys("tiercel#lock:load:*").isEmpty());
        Future<String> waiter = TestThreads.startTask(() -> second.get(1L));
        waitUntil(() -> second.stats().lockWaits() == 1);

        pausePoint.resume();

        assertThat(holder.get(30, SECONDS)).isEqualTo("old1");
        assertThat(waiter.get(30, SECONDS)).isEqualTo("old1");
        assertThat(table.loadCount).hasValue(1);
        waitUntil(() -> findKeys("tiercel#lock:load:*").isEmpty());
    }

    @Test
    void aLockExcludesTheOtherNodeAndItsFencingTokenGrows() throws Exception {
        long token;
        Future<Long> successor;
        try (DistributedLock.Held held = firstNode.lock("order {7}").acquire(WAIT_TIMEOUT)) {
            token = held.fencingToken();
            assertThat(secondNode.lock("order {7}").tryAcquire(Duration.ZERO)).isEmpty();
            successor = TestThreads.startTask(() -> {
                try (DistributedLock.Held next = secondNode.lock("order {7}").acquire(WAIT_TIMEOUT)) {
                    return next.fencingToken();
                }
            });
        }

        assertThat(successor.get(30, SECONDS)).isGreaterThan(token);
    }

    @Test
    void readersShareALockThatExcludesAWriter() {
        String lock = "a name so long that its key is shortened ".repeat(5);
        try (DistributedLock.Held one = firstNode.readLock(lock).acquire(WAIT_TIMEOUT);
                DistributedLock.Held other = secondNode.readLock(lock).acquire(WAIT_TIMEOUT)) {
            assertThat(one.isHeld() && other.isHeld()).isTrue();
            assertThat(secondNode.writeLock(lock).tryAcquire(Duration.ZERO)).isEmpty();
        }

        assertThat(secondNode.writeLock(lock).call(WAIT_TIMEOUT, () -> "written"))
                .isEqualTo("written");
    }

    @Test
    void aStrongCounterIsLinearizable() throws Exception {
        CounterHistory history = CounterHistory.recordCalls(List.of(firstNode, secondNode), 30, () -> {});

        assertThat(history.findViolations()).isEmpty();
        assertThat(history.getFailureCount()).isEmpty();
    }

    @Test
    void aSharedBloomFilterRejectsUnknownIdsAndLearnsOfInserts() {
        buildCaches(cache -> cache.bloomFilter(1000, 1e-6, () -> table.rows.keySet().stream()));
        assertThatTheFilterWorks();
    }

    @Test
    void aLocalBloomFilterRejectsUnknownIdsAndLearnsOfInserts() {
        buildCaches(cache -> cache.localBloomFilter(1000, 1e-6, () -> table.rows.keySet().stream()));
        assertThatTheFilterWorks();
    }

    private void assertThatTheFilterWorks() {
        waitUntil(() -> first.bloomFilter().ready() && second.bloomFilter().ready());
        // A read bypasses a shared filter that replies late, so each attempt uses a new id.
        var unknown = LongStream.iterate(-1, id -> id - 1).iterator();
        waitUntil(() -> second.getEntry(unknown.next()).tier() == Tier.BLOOM_FILTER);

        first.update(5000L, () -> table.rows.put(5000L, "inserted"));

        waitUntil(() -> second.get(5000L), "inserted"::equals);
        first.bloomFilter().rebuild();
        assertThat(second.getAll(table.rows.keySet())).isEqualTo(table.rows);
    }

    @Test
    void putsGoThroughTheWriterAndNeedNoLoad() {
        buildCaches(cache -> cache.writer(this::writeRows));
        readAllOnBothNodes();

        first.putAll(createRows("put"));

        assertThat(table.rows).isEqualTo(createRows("put"));
        assertBothNodesMatchTheTable();
        assertThat(table.loadCount).hasValue(1);
        first.remove(1L);
        waitUntil(() -> second.get(1L) == null);
    }

    @Test
    void queuedWritesAreReadAtOnceAndReachTheDatabase() {
        buildCaches(cache -> cache.writeBehind(this::writeRows));

        first.putAll(createRows("put"));
        first.remove(1L);

        assertThat(second.get(2L)).isEqualTo("put2");
        assertThat(second.get(1L)).isNull();
        second.writeQueue().flush(WAIT_TIMEOUT);
        Map<Long, String> expected = createRows("put");
        expected.remove(1L);
        assertThat(table.rows).isEqualTo(expected);
        assertThat(first.writeQueue().depth()).isZero();
    }

    @Test
    void readingASessionExtendsIt() {
        Duration ttl = Duration.ofSeconds(10);
        first = firstNode
                .cache(name, Long.class, String.class)
                .ttl(ttl)
                .sliding()
                .build();
        first.put(1L, "session");
        long firstExpiry = getExpiryTime(name + ":v1:1");

        waitUntil(() -> "session".equals(first.getIfPresent(1L)) && getExpiryTime(name + ":v1:1") > firstExpiry + 500);
    }

    /** Returns a lower bound of the expiry time, whatever the latency of the call. */
    private long getExpiryTime(String key) {
        return System.nanoTime() / 1_000_000 + redis.jedis().pttl(key);
    }

    @Test
    void aRankingIsSharedByTheNodes() {
        Ranking firstRanking = firstNode.ranking(name).ttl(Duration.ofHours(1)).build();
        Ranking secondRanking =
                secondNode.ranking(name).ttl(Duration.ofHours(1)).build();

        firstRanking.increment("ada", 2);
        secondRanking.increment("grace", 3);

        assertThat(secondRanking.increment("ada", 1.5)).isEqualTo(3.5);
        assertThat(firstRanking.rank("grace")).hasValue(2);
        assertThat(firstRanking.top(5))
                .containsExactly(new Ranking.Place(1, "ada", 3.5), new Ranking.Place(2, "grace", 3));
    }

    @Test
    void aCounterIsSharedByTheNodes() {
        Counter firstCounter =
                firstNode.counter(name).window(Duration.ofHours(1)).build();
        Counter secondCounter =
                secondNode.counter(name).window(Duration.ofHours(1)).build();

        firstCounter.increment("ada", 2);

        assertThat(secondCounter.tryAcquire("ada", 3).acquired()).isTrue();
        assertThat(firstCounter.tryAcquire("ada", 3).acquired()).isFalse();
        assertThat(firstCounter.getRemainingTime("ada")).isPositive();
        secondCounter.reset("ada");
        assertThat(firstCounter.getCount("ada")).isZero();
    }

    @Test
    void aLargeValueIsStoredInChunksThatAreDeletedWithIt() {
        buildCaches(cache -> cache.chunkSize(16 * 1024));
        byte[] randomBytes = new byte[200_000];
        new Random(1).nextBytes(randomBytes);
        table.rows.put(1L, Base64.getEncoder().encodeToString(randomBytes));

        assertThat(first.get(1L)).isEqualTo(second.get(1L)).isEqualTo(table.rows.get(1L));
        assertThat(table.loadCount).hasValue(1);
        assertThat(findKeys("tiercel#chunk*")).hasSizeGreaterThan(10);

        first.invalidate(1L);
        assertThat(findKeys("tiercel#chunk*")).isEmpty();
    }

    @Test
    void aTransactionInvalidatesAtItsCommitAndNotBefore() throws SQLException {
        buildCaches();
        readAllOnBothNodes();

        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:");
                var transaction = firstNode.begin(connection);
                Statement statement = connection.createStatement()) {
            statement.execute("select 1");
            table.rows.putAll(createRows("new"));
            assertThat(first.invalidateAll(IDS)).isEqualTo(Invalidation.DEFERRED);
            assertThat(findKeys(name + ":*")).hasSameSizeAs(IDS);

            assertThat(transaction.commit()).isEqualTo(Invalidation.DONE);
        }

        assertBothNodesMatchTheTable();
    }

    @Test
    void aFailedLoadReleasesItsLeaseForTheOtherNode() {
        buildCaches();
        SQLException failure = new SQLException("the database is unavailable");

        assertThatThrownBy(() -> first.get(1L, id -> {
                    throw failure;
                }))
                .isInstanceOf(CacheException.class)
                .hasCause(failure);

        assertThat(second.get(1L)).isEqualTo("old1");
        assertThat(second.stats().lockWaits()).isZero();
    }
}
