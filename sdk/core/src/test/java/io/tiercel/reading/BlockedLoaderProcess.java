package io.tiercel.reading;

import static io.tiercel.TestThreads.awaitResults;
import static io.tiercel.TestThreads.startTasks;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import java.time.Duration;
import java.util.Set;

/** A child JVM whose 50 threads read row 1. Its loader waits for a line of input. Its argument is the Redis URI. */
public final class BlockedLoaderProcess {
    private BlockedLoaderProcess() {}

    public static void main(String[] args) throws Exception {
        try (CacheClient client = CacheClient.builder()
                .redis(args[0])
                .redisTimeout(Duration.ofSeconds(20))
                .build()) {
            Cache<Long, String> cache = client.cache("user:profile", Long.class, String.class)
                    .ttl(Duration.ofHours(1))
                    .loader(id -> {
                        System.out.println("state: loading");
                        return "row " + (char) System.in.read();
                    })
                    .build();
            var calls = startTasks(50, thread -> cache.get(1L));
            while (cache.stats().lockWaits() == 0 && !calls.get(0).isDone()) {
                Thread.sleep(10);
            }
            System.out.println("state: waiting");
            System.out.println("read " + Set.copyOf(awaitResults(calls)) + " with loads: "
                    + cache.stats().loads());
        }
    }
}
