package io.tiercel.consistency;

import io.tiercel.CacheClient;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/** A child JVM that holds the lock "report" until it is killed. Its argument is the Redis URI. */
public final class LockHolderProcess {
    private LockHolderProcess() {}

    public static void main(String[] args) throws InterruptedException {
        CacheClient client = CacheClient.builder()
                .redis(args[0])
                .redisTimeout(Duration.ofSeconds(10))
                .build();
        System.out.println(
                "token " + client.lock("report").acquire(Duration.ofMinutes(1)).fencingToken());
        new CountDownLatch(1).await();
    }
}
