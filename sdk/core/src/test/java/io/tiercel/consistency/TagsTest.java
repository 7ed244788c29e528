package io.tiercel.consistency;

import static io.tiercel.TestSupport.awaitHealthy;
import static io.tiercel.TestSupport.createIdRange;
import static io.tiercel.TestSupport.waitUntil;
import static io.tiercel.TestThreads.awaitResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.tiercel.CacheClient;
import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheEntry;
import io.tiercel.api.Invalidation;
import io.tiercel.api.Tier;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TagsTest extends ConsistencyTestBase {
    private Cache<Long, String> buildTaggedCache(CacheClient client, String name) {
        return client.cache(name, Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .tags((id, value) -> List.of("row:" + id, "all rows {*}"))
                .loader(table::load)
                .build();
    }

    private Cache<Long, String> buildTaggedCache(CacheClient client) {
        return buildTaggedCache(client, "user:profile");
    }

    @Test
    void oneCallInvalidatesTheTagInEveryCacheAndNothingElse() {
        List<Cache<Long, String>> caches =
                List.of(buildTaggedCache(createClient()), buildTaggedCache(createClient(), "user:card"));
        caches.forEach(cache -> cache.getAll(List.of(1L, 2L)));
        table.rows.replaceAll((id, old) -> "new");
        CacheClient withNoCache = createClient();

        assertThat(withNoCache.invalidateTag("row:1")).isEqualTo(Invalidation.DONE);

        for (Cache<Long, String> cache : caches) {
            waitUntil(() -> cache.get(1L), "new"::equals);
            assertThat(cache.getEntry(2L).tier()).isEqualTo(Tier.L1);
        }
        withNoCache.invalidateTag("all rows {*}");
        caches.forEach(cache -> waitUntil(() -> cache.get(2L), "new"::equals));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anInFlightLoadIsNeitherJoinedNorStored(boolean withRedis) throws Exception {
        CacheClient client = withRedis ? createClient() : clients.buildClient(CacheClient.builder());
        Cache<Long, String> cache = buildTaggedCache(client);
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> stalled = TestThreads.startTask(() -> cache.get(1L));
        pausePoint.awaitPaused();
        table.rows.put(1L, "new");

        client.invalidateTag("row:1");

        assertThat(cache.get(1L)).isEqualTo("new");
        pausePoint.resume();
        assertThat(awaitResult(stalled)).isEqualTo("old");
        assertThat(cache.get(1L)).isEqualTo("new");
    }

    @Test
    void aLoadOnANodeThatMissedTheMessageIsNotStoredEither() throws Exception {
        Cache<Long, String> withoutBus = buildTaggedCache(awaitHealthy(createProxiedClient()));
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> stalled = TestThreads.startTask(() -> withoutBus.get(1L));
        pausePoint.awaitPaused();
        proxy.blackHoleSubscribers();
        table.rows.put(1L, "new");

        createClient().invalidateTag("row:1");
        pausePoint.resume();
        awaitResult(stalled);

        assertThat(withoutBus.get(1L)).isEqualTo("new");
        assertThat(buildTaggedCache(createClient()).get(1L)).isEqualTo("new");
    }

    @Test
    void aKeyTagReachesACachedAbsence() {
        CacheClient client = createClient();
        Cache<Long, String> cache =
                table.newCacheBuilder(client).keyTags(id -> List.of("users")).build();
        assertThat(cache.get(3L)).isNull();
        table.rows.put(3L, "inserted");

        client.invalidateTag("users");

        assertThat(cache.get(3L)).isEqualTo("inserted");
    }

    @Test
    void anEvictedTagInvalidatesItsEntries() {
        buildTaggedCache(createClient()).get(1L);
        table.rows.put(1L, "new");
        createClient().invalidateTag("row:1");

        assertThat(getJedis().del("tiercel#tag:row%3A1")).isEqualTo(1);

        assertThat(buildTaggedCache(createClient()).get(1L)).isEqualTo("new");
    }

    /** Runs {@code concurrentAction} during a load of key 1, and returns the next read on another node. */
    private CacheEntry<String> readAfterALoadDuring(Consumer<CacheClient> concurrentAction) throws Exception {
        Cache<Long, String> cache = buildTaggedCache(createClient());
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> stalled = TestThreads.startTask(() -> cache.get(1L));
        pausePoint.awaitPaused();
        concurrentAction.accept(createClient());
        pausePoint.resume();
        awaitResult(stalled);
        return buildTaggedCache(createClient()).getEntry(1L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tiercel#tag:*", "tiercel#tag*"})
    void anInFlightLoadIsNotStoredThoughRedisEvictsTheTagsMetadata(String evicted) throws Exception {
        CacheEntry<String> entry = readAfterALoadDuring(writer -> {
            table.rows.put(1L, "new");
            writer.invalidateTag("row:1");
            getJedis().keys(evicted).forEach(getJedis()::del);
        });

        assertThat(entry.value()).isEqualTo("new");
    }

    @Test
    void anInFlightLoadIsStoredThoughOtherTagsAreInvalidated() throws Exception {
        assertThat(readAfterALoadDuring(writer -> writer.invalidateTag("row:2")).tier())
                .isEqualTo(Tier.L2);
    }

    @Test
    void aLoadThatOutlastsTheBoundedLogOfTagsIsNotStored() throws Exception {
        CacheEntry<String> entry = readAfterALoadDuring(writer -> {
            table.rows.put(1L, "new");
            writer.invalidateTag("row:1");
            writer.invalidateTags(
                    createIdRange(2, 70_000).stream().map(id -> "row:" + id).toList());
        });

        assertThat(entry.value()).isEqualTo("new");
        assertThat(getJedis().zcard("tiercel#tag-log")).isLessThanOrEqualTo(65_537);
        assertThat(buildTaggedCache(createClient()).getEntry(1L).tier()).isEqualTo(Tier.L2);
    }

    @Test
    void trimmingOldTagsFromTheLogRejectsNoNewLoad() {
        getJedis().zadd("tiercel#tag-log", Map.of("", 1.0, "a", 2.0, "b", 3.0));

        buildTaggedCache(createClient()).get(1L);

        assertThat(getJedis().zrange("tiercel#tag-log", 0, -1)).containsExactly("");
        assertThat(buildTaggedCache(createClient()).getEntry(1L).tier()).isEqualTo(Tier.L2);
    }

    @Test
    void anEntryFromBeforeTheCacheHadTagsIsAMiss() {
        createCache().get(1L);

        assertThat(buildTaggedCache(createClient()).getEntry(1L).tier()).isEqualTo(Tier.LOADER);
    }

    @Test
    void aTagIsQueuedThroughAnOutage() {
        CacheClient writer = createProxiedClient();
        Cache<Long, String> reader = buildTaggedCache(createClient());
        reader.get(1L);
        table.rows.put(1L, "new");
        proxy.refuse();

        assertThat(writer.invalidateTag("row:1")).isEqualTo(Invalidation.QUEUED);
        proxy.heal();

        waitUntil(() -> reader.get(1L), "new"::equals);
    }

    @Test
    void anEmptyTagIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> createClient().invalidateTag(""))
                .withMessageContaining("a tag");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void getFreshReplacesItsOwnNodesCopyWhileAnotherTagIsInvalidated(boolean withRedis) throws Exception {
        CacheClient client = withRedis ? createClient() : clients.buildClient(CacheClient.builder());
        Cache<Long, String> cache = buildTaggedCache(client);
        cache.get(1L);
        table.rows.put(1L, "new");
        PausePoint pausePoint = table.pauseNextLoad();
        Future<String> fresh = TestThreads.startTask(() -> cache.getFresh(1L));
        pausePoint.awaitPaused();

        client.invalidateTag("row:2");
        pausePoint.resume();

        assertThat(awaitResult(fresh)).isEqualTo("new");
        assertThat(cache.get(1L)).isEqualTo("new");
    }
}
