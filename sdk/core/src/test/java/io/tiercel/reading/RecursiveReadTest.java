package io.tiercel.reading;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.api.Cache;
import io.tiercel.api.CacheException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** User code that runs during the load of a key, and reads that key. */
class RecursiveReadTest extends ReadingTestBase {
    private final AtomicInteger loadCount = new AtomicInteger();
    private Cache<Long, String> cache;

    @ParameterizedTest
    @CsvSource({
        "loader, getFresh, false",
        "loader, getFresh, true",
        "loader, getAll, true",
        "tags, get, false",
        "tags, getFresh, false",
        "ttlFrom, get, false",
        "ttlFrom, get, true"
    })
    void aReadOfTheKeyThatIsLoadingFailsAfterOneLoad(String callback, String method, boolean strong) {
        Consumer<String> readFrom = current -> {
            if (current.equals(callback) && loadCount.get() < 5) {
                Object _ = switch (method) {
                    case "get" -> cache.get(1L);
                    case "getAll" -> cache.getAll(List.of(1L));
                    default -> cache.getFresh(1L);
                };
            }
        };
        var builder = createClient()
                .cache("user:profile", Long.class, String.class)
                .loader(_ -> {
                    loadCount.incrementAndGet();
                    readFrom.accept("loader");
                    return "Ada";
                });
        builder.ttlFrom(_ -> {
            readFrom.accept("ttlFrom");
            return HOUR;
        });
        cache = strong
                ? builder.strong().build()
                : builder.tags((_, _) -> {
                            readFrom.accept("tags");
                            return List.of("users");
                        })
                        .build();

        assertThatThrownBy(() -> cache.get(1L))
                .isExactlyInstanceOf(CacheException.class)
                .hasStackTraceContaining("reads that same key");

        assertThat(loadCount).hasValue(1);
        assertThat(getJedis().keys("user:*")).isEmpty();
    }

    @Test
    void aTagsFunctionMayReadAnotherKey() {
        cache = newCacheBuilder(String.class)
                .loader(id -> "user " + id)
                .tags((id, _) -> List.of(id == 1 ? cache.get(2L) : "root"))
                .build();

        assertThat(cache.get(1L)).isEqualTo("user 1");
        assertThat(cache.getIfPresent(2L)).isEqualTo("user 2");
    }
}
