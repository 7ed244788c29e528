package io.tiercel.patterns;

import static io.tiercel.TestThreads.runConcurrently;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.PausePoint;
import io.tiercel.TestThreads;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import io.tiercel.api.Codecs;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChunksTest extends EachTopologyTestBase {
    private static final int CHUNK_SIZE = 16 * 1024;
    private static final String ENTRY_KEY = "doc:file:v1:1";

    private final byte[] value = createRandomBytes(5 * CHUNK_SIZE - 100, 1);
    private final AtomicInteger loads = new AtomicInteger();

    /** Returns incompressible bytes. */
    static byte[] createRandomBytes(int length, long seed) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    private CacheBuilder<Long, byte[]> newFileCacheBuilder() {
        return namespace
                .createClient()
                .cache("doc:file", Long.class, byte[].class)
                .codec(Codecs.bytes())
                .ttl(Duration.ofHours(1))
                .localSize(0)
                .loader(id -> {
                    loads.incrementAndGet();
                    return value;
                });
    }

    private Cache<Long, byte[]> createCache() {
        return newFileCacheBuilder().chunkSize(CHUNK_SIZE).build();
    }

    private List<String> findChunkKeys() {
        return namespace.findKeys("*chunk*");
    }

    @Test
    void byDefaultOnlyWhatIsOver256KbAfterCompressionIsSplit() {
        Cache<Long, byte[]> cache = newFileCacheBuilder().build();
        cache.put(2L, createRandomBytes(256 * 1024, 2));
        cache.put(3L, new byte[2 << 20]);
        assertThat(findChunkKeys()).isEmpty();

        byte[] large = createRandomBytes(1 << 20, 3);
        cache.put(1L, large);

        assertThat(findChunkKeys())
                .hasSize(4)
                .allMatch(key -> namespace.getJedis().strlen(key) == 256 * 1024);
        assertThat(namespace.getJedis().strlen(namespace.getKey(ENTRY_KEY))).isLessThan(100);
        assertThat(createCache().get(1L)).isEqualTo(large);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aMissingOrCorruptChunkIsAMissAndTheValueIsStoredAgain(boolean missing) {
        Cache<Long, byte[]> cache = createCache();
        cache.get(1L);
        List<String> old = findChunkKeys();
        if (missing) {
            namespace.getJedis().del(old.get(2));
        } else {
            namespace.getJedis().setrange(old.get(2), 10, "damage");
        }

        assertThat(cache.getIfPresent(1L)).isNull();
        assertThat(cache.get(1L)).isEqualTo(value);
        assertThat(cache.get(1L)).isEqualTo(value);

        assertThat(loads).hasValue(2);
        assertThat(findChunkKeys()).hasSize(5).doesNotContainAnyElementsOf(old);
    }

    @Test
    void chunksExpireWithTheirEntry() {
        newFileCacheBuilder()
                .chunkSize(CHUNK_SIZE)
                .ttl(Duration.ofMinutes(1))
                .build()
                .get(1L);

        long entryTtlMillis = namespace.getJedis().pttl(namespace.getKey(ENTRY_KEY));

        assertThat(findChunkKeys())
                .hasSize(5)
                .allSatisfy(key -> assertThat(namespace.getJedis().pttl(key)).isBetween(30_000L, entryTtlMillis + 5));
    }

    @Test
    void replacingInvalidatingAndClearingDeleteTheChunks() {
        Cache<Long, byte[]> cache = createCache();
        cache.get(1L);
        cache.put(1L, createRandomBytes(2 * CHUNK_SIZE, 2));
        assertThat(findChunkKeys()).hasSize(2);
        cache.getFresh(1L);
        assertThat(findChunkKeys()).hasSize(5);

        cache.invalidate(1L);
        assertThat(findChunkKeys()).isEmpty();

        cache.getAll(List.of(1L, 2L));
        assertThat(findChunkKeys()).hasSize(10);
        cache.clear();
        assertThat(findChunkKeys()).isEmpty();
    }

    @Test
    void aLoadThatWasInvalidatedLeavesNoChunk() throws Exception {
        Cache<Long, byte[]> cache = createCache();
        PausePoint pausePoint = new PausePoint();
        Future<byte[]> read = TestThreads.startTask(() -> cache.get(1L, id -> {
            pausePoint.pause();
            return value;
        }));
        pausePoint.awaitPaused();

        cache.invalidate(1L);
        pausePoint.resume();

        assertThat(read.get()).isEqualTo(value);
        assertThat(findChunkKeys()).isEmpty();
    }

    @Test
    void aValueThatIsBeingReplacedIsReadAtomically() throws Exception {
        List<byte[]> versions = List.of(value, createRandomBytes(value.length, 2));
        List<Cache<Long, byte[]>> caches = List.of(createCache(), createCache());
        caches.get(0).put(1L, value);

        runConcurrently(4, thread -> {
            for (int round = 0; round < 50; round++) {
                if (thread < 2) {
                    caches.get(thread).put(1L, versions.get(thread));
                } else {
                    byte[] read = caches.get(thread % 2).getIfPresent(1L);
                    assertThat(versions).anyMatch(version -> Arrays.equals(version, read));
                }
            }
        });

        assertThat(findChunkKeys()).hasSize(5);
    }
}
