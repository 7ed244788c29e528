package io.tiercel.consistency;

import io.tiercel.CacheClient;
import io.tiercel.api.Cache;
import io.tiercel.api.Invalidation;
import java.util.concurrent.CountDownLatch;

/** A child JVM that commits an update of account 1 and blocks until it is killed. Arguments: the Redis URI, the JDBC URL, user, password. */
public final class CommitterProcess {
    private CommitterProcess() {}

    public static void main(String[] args) throws InterruptedException {
        Accounts accounts = new Accounts(args[1], args[2], args[3]);
        CacheClient client = CacheClient.builder()
                .redis(args[0])
                .outbox(accounts.getDataSource())
                .build();
        Cache<Long, Long> balances = accounts.buildCache(client, "bank:balance");
        Invalidation result = client.transaction(
                accounts.getDataSource(),
                connection -> balances.update(1L, () -> Accounts.setBalance(connection, 1, 70)));
        System.out.println("committed " + result);
        new CountDownLatch(1).await();
    }
}
