package io.tiercel.durability;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.runCommands;
import static io.tiercel.TestSupport.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tiercel.CacheClient;
import io.tiercel.FakeDatabase;
import io.tiercel.RedisTestBase;
import io.tiercel.TestSupport;
import io.tiercel.api.Alert;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import io.tiercel.api.UnavailableException;
import io.tiercel.testkit.FaultProxy;
import io.tiercel.testkit.RedisCluster;
import io.tiercel.testkit.RedisServer;
import io.tiercel.testkit.SlotMigration;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientType;
import redis.clients.jedis.params.ClientKillParams;

/** What nodes delete after a reconnect, a restart or an overflow. */
class RecoveryTest extends RedisTestBase {
    private static final int SESSION_COUNT = 1000;
    private static final int MORE_THAN_THE_JOURNAL = 70_000;

    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final List<Alert> alerts = new CopyOnWriteArrayList<>();

    private CacheClient createObservedClient(String uri) {
        return clients.createClient(
                uri, builder -> builder.meterRegistry(registry).onAlert(alerts::add));
    }

    private double countAutomaticClears() {
        return registry.get("tiercel.clears.automatic").functionCounters().stream()
                .mapToDouble(FunctionCounter::count)
                .sum();
    }

    private static Cache<Long, String> createSessions(CacheClient client) {
        Cache<Long, String> sessions = SessionCaches.newSessionBuilder(client, Long.class, String.class)
                .localSize(0)
                .build();
        sessions.putAll(FakeDatabase.createRows(1, SESSION_COUNT, "signed in"));
        return sessions;
    }

    private void signOutAndOverflowJournal(CacheClient client, Cache<Long, String> sessions) {
        sessions.remove(1L);
        table.newCacheBuilder(client).build().invalidateAll(createIdRange(1, MORE_THAN_THE_JOURNAL));
    }

    private static void assertOnlyTheFirstIsSignedOut(Cache<Long, String> sessions) {
        assertThat(createIdRange(1, SESSION_COUNT).stream().filter(id -> sessions.getIfPresent(id) == null))
                .containsExactly(1L);
    }

    private static void reconnectClient(RedisServer server, CacheClient client) {

        runCommands(
                server,
                admin -> admin.clientList(ClientType.NORMAL)
                        .lines()
                        .filter(line -> line.contains(" name=tiercel "))
                        .forEach(line -> admin.clientKill(
                                ClientKillParams.clientKillParams().id(line.replaceAll("id=(\\d+) .*", "$1")))));
        waitUntil(() -> {
            try (Jedis admin = server.connect()) {
                return admin.clientList(ClientType.NORMAL).contains(" name=tiercel ");
            }
        });
        awaitHealthy(client);
    }

    private void restartRedis(List<CacheClient> nodes) {
        redis.server().kill();
        waitUntil(() -> nodes.stream().allMatch(node -> node.health().primariesUp() == 0));
        redis.server().restart();
        nodes.forEach(TestSupport::awaitHealthy);
    }

    @Test
    void aReconnectToAFullServerThatLacksTheCheckpointDeletesNothing() {
        CacheClient client = createObservedClient(redis.server().uri());
        Cache<Long, String> sessions = createSessions(client);
        signOutAndOverflowJournal(client, sessions);
        runCommands(redis.server(), admin -> {
            admin.aclSetUser("default", "-pexpire");
            admin.configSet("maxmemory", "1");
            admin.keys("*seen*").forEach(admin::del);
        });
        long deleteCount = SessionCaches.countCalls(redis.server(), "unlink");

        reconnectClient(redis.server(), client);

        assertOnlyTheFirstIsSignedOut(sessions);
        assertThat(SessionCaches.countCalls(redis.server(), "unlink")).isEqualTo(deleteCount);
        assertThat(countAutomaticClears()).isZero();
        assertThat(alerts).extracting(Alert::kind).doesNotContain(Alert.Kind.DATA_LOSS);
    }

    @Test
    void aReconnectWhileTheCheckpointsSlotMigratesDeletesNothing() {
        try (RedisCluster cluster = RedisCluster.start()) {
            CacheClient client = createObservedClient(cluster.uri());
            Cache<Long, String> sessions = createSessions(client);
            signOutAndOverflowJournal(client, sessions);
            RedisServer primary = cluster.primaries().getFirst();
            String checkpoint = waitUntil(() -> primary.jedis().keys("*seen*"), keys -> !keys.isEmpty())
                    .iterator()
                    .next();
            SlotMigration migration = cluster.beginMigration(RedisCluster.slotOf(checkpoint));
            migration.moveKeys(1000);

            reconnectClient(primary, client);
            migration.finish();

            assertOnlyTheFirstIsSignedOut(sessions);
            assertThat(countAutomaticClears()).isZero();
        }
    }

    @Test
    void withoutInfoAnOverflowStillClearsNoSession() {
        runCommands(redis.server(), admin -> admin.aclSetUser("default", "-info"));
        CacheClient client = createClient();
        Cache<Long, String> sessions = createSessions(client);
        signOutAndOverflowJournal(client, sessions);
        runCommands(redis.server(), admin -> {
            admin.aclSetUser("default", "-pexpire");
            admin.keys("*seen*").forEach(admin::del);
        });

        reconnectClient(redis.server(), client);

        assertOnlyTheFirstIsSignedOut(sessions);
    }

    @Test
    void aRestartFromASnapshotRepeatsTheSignOutKeepsTheOtherSessionsAndAlerts() {
        CacheClient client = createObservedClient(redis.server().uri());
        Cache<Long, String> sessions = createSessions(client);
        redis.server().save();
        signOutAndOverflowJournal(client, sessions);

        restartRedis(List.of(client));

        assertOnlyTheFirstIsSignedOut(sessions);
        assertThat(countAutomaticClears()).as("of the other cache").isEqualTo(1);
        waitUntil(() -> alerts.stream().anyMatch(alert -> alert.kind() == Alert.Kind.DATA_LOSS));
    }

    @Test
    void lostEditsThatTheJournalHasDroppedEndNoOtherSession() {
        CacheClient client = createClient();
        Cache<Long, String> sessions = createSessions(client);
        redis.server().save();
        sessions.remove(1L);
        Map<Long, String> edits = FakeDatabase.createRows(10_001, 20_000, "edited");
        for (int round = 0; round < 9; round++) {
            sessions.putAll(edits);
        }

        restartRedis(List.of(client));

        assertOnlyTheFirstIsSignedOut(sessions);
    }

    @Test
    void whatOneNodeHasReplayedAndClearedTheOthersDoNotRepeat() {
        List<CacheClient> nodes = Stream.generate(this::createClient).limit(6).toList();
        List<Cache<Long, String>> caches =
                nodes.stream().map(node -> table.newCacheBuilder(node).build()).toList();
        table.rows.put(1L, "old");
        caches.forEach(cache -> cache.get(1L));
        redis.server().save();
        table.rows.put(1L, "new");
        caches.getFirst().invalidateAll(createIdRange(1, MORE_THAN_THE_JOURNAL));
        caches.getFirst().get(0L);
        // Acquiring a lock waits for the bus.
        nodes.forEach(node -> node.lock("barrier").call(Duration.ofSeconds(30), () -> true));

        restartRedis(nodes);

        assertThat(SessionCaches.countCalls(redis.server(), "scan"))
                .as("one pass over the replay's 1,000 records")
                .isBetween(1L, 2L);
        assertThat(SessionCaches.countCalls(redis.server(), "unlink")).isBetween(60_000L, 70_000L);
        assertThat(caches).allMatch(cache -> cache.get(1L).equals("new"));
    }

    @Test
    void nodesWhoseBacklogsOverflowedShareOneScanForAllCaches() {
        try (FaultProxy network = FaultProxy.to(redis.server())) {
            List<CacheClient> nodes = Stream.generate(
                            () -> clients.createClient(network.uri(), builder -> builder.maxPendingInvalidations(10)))
                    .limit(4)
                    .toList();
            List<Cache<Long, String>> caches = nodes.stream()
                    .flatMap(node -> Stream.of("user:profile", "team:name")
                            .map(name -> node.cache(name, Long.class, String.class)
                                    .ttl(Duration.ofHours(1))
                                    .loader(table::load)
                                    .build()))
                    .toList();
            caches.forEach(cache -> cache.get(100L));
            network.refuse();
            caches.forEach(cache -> cache.invalidateAll(createIdRange(1, 20)));
            waitUntil(() -> nodes.stream().allMatch(node -> !node.health().busUp()));

            network.heal();
            nodes.forEach(TestSupport::awaitHealthy);

            assertThat(SessionCaches.countCalls(redis.server(), "scan")).isEqualTo(1);
            assertThat(getJedis().keys("*:v1:*")).isEmpty();
        }
    }

    @Test
    void invalidationsOfSessionsAreRefusedInsteadOfTurningIntoAClear() {
        try (FaultProxy network = FaultProxy.to(redis.server())) {
            CacheClient client = clients.createClient(network.uri(), builder -> builder.maxPendingInvalidations(10));
            Cache<Long, String> sessions = createSessions(client);
            network.refuse();

            assertThat(sessions.invalidateAll(createIdRange(1, 30))).isEqualTo(Invalidation.QUEUED);
            assertThatThrownBy(() -> sessions.invalidate(31L)).isInstanceOf(UnavailableException.class);
            assertThatThrownBy(() -> sessions.update(31L, () -> fail("the write ran")))
                    .isInstanceOf(UnavailableException.class);
            network.heal();

            awaitHealthy(client);
            assertThat(getJedis().keys("web:*")).hasSize(SESSION_COUNT - 30);
        }
    }

    @Test
    void overflowedTagsEndNoSession() {
        Cache<Long, String> sessions = SessionCaches.newSessionBuilder(createClient(), Long.class, String.class)
                .keyTags(id -> List.of("user" + id))
                .localSize(0)
                .build();
        sessions.put(1L, "signed in");
        try (FaultProxy network = FaultProxy.to(redis.server())) {
            CacheClient other = clients.createClient(network.uri(), builder -> builder.maxPendingInvalidations(10));
            network.refuse();
            other.invalidateTags(
                    createIdRange(1, 30).stream().map(id -> "product" + id).toList());
            network.heal();
            awaitHealthy(other);
        }

        assertThat(sessions.getIfPresent(1L)).isEqualTo("signed in");
    }

    @Test
    void tooManySecondDeletesOfOneCacheClearOnlyThatCache() {
        CacheClient client = clients.createClient(
                redis.server().uri(),
                builder -> builder.secondDelete(Duration.ofHours(1)).meterRegistry(registry));
        Cache<String, String> profiles = client.cache("user:profile", String.class, String.class)
                .ttl(Duration.ofHours(1))
                .loader(id -> id)
                .build();
        Cache<Long, String> teams = client.cache("team:name", Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .loader(_ -> "team")
                .build();
        teams.getAll(List.of(1L, 2L));

        profiles.invalidateAll(createIdRange(1, 13_000).stream()
                .map(id -> id + "x".repeat(4000))
                .toList());
        teams.invalidate(1L);

        assertThat(countAutomaticClears()).isEqualTo(1);
        client.close(); // It sends the second deletes.
        assertThat(getJedis().keys("team:*")).containsExactly("team:name:v1:2");
    }
}
