package io.tiercel.reading;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BadInputTest extends ReadingTestBase {
    private static void assertRefused(ThrowingCallable call, String... saying) {
        assertThatIllegalArgumentException().isThrownBy(call).withMessageContainingAll(saying);
    }

    @ParameterizedTest
    @ValueSource(strings = {"User", "user", "user:Profile", "user:profile:v1", "user:*", "user:{a}", ""})
    void anInvalidNameIsReportedWithAValidExample(String name) {
        assertRefused(() -> createClient().cache(name, Long.class, String.class), '"' + name + '"', "user:profile");
    }

    @Test
    void anInvalidOptionIsReportedWithItsRemedy() {
        CacheClient client = createClient();
        assertRefused(() -> client.cache("a:b", Long.class, String.class).build(), "no TTL", "ttl(Duration)");
        assertRefused(() -> table.newCacheBuilder(client).ttl(Duration.ZERO), "ttl", "1 ms");
        assertRefused(() -> table.newCacheBuilder(client).localSize(-1), "localSize is -1");
        assertRefused(
                () -> table.newCacheBuilder(client).localSize(1).localBytes(1).build(), "localSize", "localBytes");
        assertRefused(
                () -> client.cache("a:b", Long.class, Object.class).ttl(HOUR).build(), "Object");
        assertRefused(
                () -> client.cache("a:b", Locale.class, String.class).ttl(HOUR).build(), "Locale", "keyMapper");
        assertRefused(() -> CacheClient.builder().keyPrefix("shop*"), "keyPrefix", "shop:");
    }

    @Test
    void aNullKeyIsRefusedByEveryCall() {
        Cache<Long, String> cache = createCache();
        List<ThrowingCallable> calls = List.of(
                () -> cache.get(null),
                () -> cache.getAll(Arrays.asList(1L, null)),
                () -> cache.invalidate(null),
                () -> cache.update(null, () -> {}),
                () -> cache.put(null, "Ada"));

        calls.forEach(call ->
                assertThatNullPointerException().isThrownBy(call).withMessageContainingAll("user:profile", "key"));
    }

    @Test
    void aMissingLoaderOrADuplicateCacheIsReportedWithItsRemedy() {
        CacheClient client = createClient();
        Cache<Long, String> cache =
                client.cache("user:profile", Long.class, String.class).ttl(HOUR).build();

        assertThatIllegalStateException().isThrownBy(() -> cache.get(1L)).withMessageContaining("loader(...)");
        assertThatIllegalStateException()
                .isThrownBy(() -> table.newCacheBuilder(client).build())
                .withMessageContaining("build it once");
    }

    @Test
    void afterCloseEvenAnL1HitIsRefused() {
        CacheClient client = createClient();
        Cache<Long, String> cache = table.newCacheBuilder(client).build();
        cache.get(1L);
        client.close();
        List<ThrowingCallable> calls = List.of(
                () -> cache.get(1L),
                () -> cache.getAll(List.of(1L)),
                cache::clear,
                () -> client.lock("report"),
                () -> table.newCacheBuilder(client));

        calls.forEach(call -> assertThatIllegalStateException().isThrownBy(call).withMessageContaining("closed"));
    }
}
