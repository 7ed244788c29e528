package io.tiercel.consistency;

import io.tiercel.CacheClient;
import io.tiercel.FakeTable;
import io.tiercel.api.Cache;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/** A child JVM that blocks inside an update of row 1 until it is killed. Its argument is the Redis URI. */
public final class BlockedUpdateProcess {
    private BlockedUpdateProcess() {}

    public static void main(String[] args) {
        CacheClient client = CacheClient.builder()
                .redis(args[0])
                .redisTimeout(Duration.ofSeconds(10))
                .build();
        Cache<Long, String> cache = new FakeTable().newCacheBuilder(client).build();
        cache.update(1L, () -> {
            System.out.println("writing");
            new CountDownLatch(1).await();
        });
    }
}
