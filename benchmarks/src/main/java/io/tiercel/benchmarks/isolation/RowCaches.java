package io.tiercel.benchmarks.isolation;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.CacheBuilder;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Caches of 100-byte rows, whose loader takes no time. */
final class RowCaches {
    private RowCaches() {}

    static CacheBuilder<Long, String> newBuilder(CacheClient client, String name) {
        return client.cache("bench:" + name, Long.class, String.class)
                .ttl(Duration.ofHours(1))
                .bulkLoader(ids -> ids.stream().collect(Collectors.toMap(id -> id, id -> id + "x".repeat(100))));
    }

    static Cache<Long, String> createWithoutL1(CacheClient client, String name) {
        return newBuilder(client, name).localSize(0).build();
    }

    static List<Long> createIds(long firstId, int count) {
        return LongStream.range(firstId, firstId + count).boxed().toList();
    }
}
